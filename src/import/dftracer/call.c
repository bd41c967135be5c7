/* A call of the C library as an operation. */
#include "content/fingerprint.h"
#include "import/dftracer/job.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

/* DFTracer keeps no errno, and views give no name to this one. */
#define FAILED INT32_MIN
#define MOST_BYTES (INT64_C(1) << 60)

/* The names that are not those of trace/operation.h, once a "64" is off their end. */
static const struct {
    const char *name;
    enum call call;
} OTHER_NAMES[] = {
    {"openat", CALL_OPEN},          {"creat", CALL_OPEN},
    {"__open_2", CALL_OPEN},        {"__open64_2", CALL_OPEN},
    {"__xstat", CALL_STAT},         {"__lxstat", CALL_STAT},
    {"lstat", CALL_STAT},           {"__fxstat", CALL_FSTAT},
    {"remove", CALL_UNLINK},        {"freopen", CALL_FOPEN},
    {"fseeko", CALL_FSEEK},         {"rewind", CALL_FSEEK},
    {"fsetpos", CALL_FSEEK},        {"ungetc", CALL_FSEEK},
    {"fgetc", CALL_GETC},           {"fputc", CALL_PUTC},
    {"getdelim", CALL_GETLINE},     {"posix_fadvise", CALL_FADVISE},
    {"vfprintf", CALL_FPRINTF},     {"vfscanf", CALL_FSCANF},
    {"fread_unlocked", CALL_FREAD}, {"fwrite_unlocked", CALL_FWRITE},
};

static bool is_named(const char *name, size_t length, const char *known)
{
    return known && strncmp(known, name, length) == 0 && !known[length];
}

/* 0 for a call that feedscope has no operation for. */
static uint8_t call_named(const char *name)
{
    size_t length = strlen(name);
    length -= length > 2 && strcmp(name + length - 2, "64") == 0 ? 2 : 0;
    for (size_t call = 1; call <= CALL_FFLUSH; call++)
        if (is_named(name, length, CALL_KINDS[call].name))
            return (uint8_t)call;
    for (size_t i = 0; i < COUNT_OF(OTHER_NAMES); i++)
        if (is_named(name, length, OTHER_NAMES[i].name))
            return (uint8_t)OTHER_NAMES[i].call;
    return 0;
}

/* `otherwise` unless it is there and could be a count of bytes, or the -1 of a failure. */
static int64_t number_in(const struct json_value *args, const char *key, int64_t otherwise)
{
    int64_t number = 0;
    return json_as_int(json_member(args, key), &number) && number >= -1 && number <= MOST_BYTES
               ? number
               : otherwise;
}

/* Only version 1 gives descriptors. Without them, two opens of one file cannot be told apart. */
static struct dftracer_stream *find_stream(struct dftracer_job *job, const struct json_value *args,
                                           const struct operation *operation)
{
    int64_t descriptor = operation->layer == LAYER_STDIO ? -2
                         : operation->op == OP_OPEN      ? number_in(args, "ret", -1)
                                                         : number_in(args, "fd", -1);
    const int64_t key[] = {job->catalog->threads.items[operation->thread].process,
                           job->paths.items[operation->file].hash, descriptor};
    uint64_t *slot = map_insert(&job->stream_ids, fingerprinter_best()->of_bytes(key, sizeof key));
    if (slot && !*slot && ARRAY_EXTEND(&job->streams, job->streams.count + 1)) {
        *slot = job->streams.count;
        job->streams.items[*slot - 1].position = NO_OFFSET;
    }
    return slot && *slot ? &job->streams.items[*slot - 1] : NULL;
}

static void open_stream(struct dftracer_stream *stream, const struct json_value *args,
                        struct operation *operation)
{
    const char *mode = json_as_string(json_member(args, "mode"));
    operation->detail = (uint32_t)MAX(number_in(args, "flags", 0), 0);
    if (operation->result < 0)
        return;
    stream->appends = operation->detail & O_APPEND || (mode && mode[0] == 'a');
    stream->position = ++stream->opens == 1 && !stream->appends ? 0 : NO_OFFSET;
}

static void seek_stream(struct dftracer_stream *stream, const char *name,
                        const struct json_value *args, struct operation *operation)
{
    int64_t whence = number_in(args, "whence", -1), distance = 0, reached = NO_OFFSET;
    json_as_int(json_member(args, "offset"), &distance);
    operation->detail = (uint32_t)MAX(whence, 0);
    if (operation->result < 0)
        return;
    if (operation->call == CALL_LSEEK)
        reached = number_in(args, "ret", NO_OFFSET);
    else if (strcmp(name, "rewind") == 0)
        reached = 0;
    else if (distance < -MOST_BYTES || distance > MOST_BYTES)
        reached = NO_OFFSET;
    else if (whence == SEEK_SET || (whence == SEEK_CUR && stream->position >= 0))
        reached = MAX(distance + (whence == SEEK_CUR ? stream->position : 0), NO_OFFSET);
    operation->offset = reached;
    stream->position = stream->opens == 1 && !stream->appends ? reached : NO_OFFSET;
}

/* False if the event does not say how much was moved. */
static bool transfer(struct dftracer_stream *stream, const struct json_value *args,
                     struct operation *operation)
{
    enum call call = operation->call;
    bool has_items = call == CALL_FREAD || call == CALL_FWRITE;
    bool has_bytes = call <= CALL_PWRITEV || call == CALL_GETLINE;
    int64_t item_bytes = has_items ? number_in(args, "size", -1) : 1;
    int64_t returned = number_in(args, "ret", -2), count = number_in(args, "count", returned);
    int64_t most_items = MOST_BYTES / MAX(item_bytes, 1);
    if (!(has_items || has_bytes) || returned < -1 || item_bytes < 0 || returned > most_items ||
        count > most_items) {
        stream->position = NO_OFFSET;
        return false;
    }
    operation->result = returned < 0 ? FAILED : returned * item_bytes;
    operation->bytes_asked = (uint64_t)(MAX(count, 0) * item_bytes);
    if (call == CALL_PREAD || call == CALL_PWRITE || call == CALL_PREADV || call == CALL_PWRITEV) {
        operation->offset = number_in(args, "offset", NO_OFFSET);
        return true;
    }
    operation->offset = stream->position;
    /* A stream that ends inside an item has moved further than its result says. */
    if ((item_bytes > 1 && returned < count) || stream->position > MOST_BYTES)
        stream->position = NO_OFFSET;
    else if (stream->position >= 0)
        stream->position += MAX(operation->result, 0);
    return true;
}

/* False if the operation is to be left out. */
static bool follow(struct dftracer_stream *stream, const char *name, const struct json_value *args,
                   struct operation *operation)
{
    operation->result = number_in(args, "ret", 0);
    operation->result = operation->result < 0 ? FAILED : operation->result;
    switch (operation->op) {
    case OP_OPEN:
        open_stream(stream, args, operation);
        return true;
    case OP_CLOSE:
        *stream = (struct dftracer_stream){MAX(stream->opens, 1) - 1, NO_OFFSET, stream->appends};
        return true;
    case OP_SEEK:
        seek_stream(stream, name, args, operation);
        return true;
    case OP_MAP:
        operation->offset = number_in(args, "offset", NO_OFFSET);
        operation->bytes_asked = (uint64_t)MAX(number_in(args, "length", 0), 0);
        return true;
    default:
        return !operation_transfers(operation) || transfer(stream, args, operation);
    }
}

bool dftracer_add_call(struct dftracer_job *job, const char *name, const struct json_value *args,
                       struct operation operation, struct error *error)
{
    const struct json_value *hash = json_member(args, "fhash");
    const struct json_value *target = json_member(args, "newpath_hash");
    uint32_t process = job->catalog->threads.items[operation.thread].process;
    if (hash && strcmp(name, "chdir") == 0 && number_in(args, "ret", 0) == 0)
        return dftracer_find_path(job, process, hash, &job->processes.items[process].directory) ||
               error_no_memory(error);
    if (!(operation.call = call_named(name)))
        return true;
    operation.op = CALL_KINDS[operation.call].op;
    operation.layer = CALL_KINDS[operation.call].layer;
    if (!hash) {
        job->omitted[OMITTED_BARE] += !args || operation_transfers(&operation);
        return true;
    }
    struct dftracer_stream *stream = NULL;
    if (!dftracer_find_path(job, process, hash, &operation.file) ||
        (operation.op == OP_RENAME && target &&
         !dftracer_find_path(job, process, target, &operation.target)) ||
        !(stream = find_stream(job, args, &operation)))
        return error_no_memory(error);
    if (!follow(stream, name, args, &operation)) {
        job->omitted[OMITTED_SIZELESS]++;
        return true;
    }
    struct operation *added = ARRAY_PUSH(&job->held.operations);
    if (!added)
        return error_no_memory(error);
    *added = operation;
    return true;
}
