/* One of CaT's events as an operation. */
#include "content/fingerprint.h"
#include "import/cat/job.h"
#include "trace/endpoint.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>

#define MOST_DURATION_NS (INT64_C(1) << 58)

static const char *text_in(const struct json_value *object, const char *key, const char *otherwise)
{
    const char *text = json_as_string(json_member(object, key));
    return text && *text ? text : otherwise;
}

static const struct cat_type *type_of(const struct json_value *value)
{
    int64_t number = 0;
    if (!json_as_int(value, &number))
        number = strtol(value->text, NULL, 10);
    for (const struct cat_type *type = CAT_TYPES; type->name; type++)
        if (number ? type->number == number : strcasecmp(type->name, value->text) == 0)
            return type;
    return NULL;
}

/* The number in "1234@host", or NOT_KNOWN. */
static int64_t number_before_host(const char *thread)
{
    char *rest = NULL;
    int64_t number = strtoll(thread, &rest, 10);
    return rest > thread && *rest == '@' && number >= 0 && number <= INT32_MAX ? number : NOT_KNOWN;
}

static uint64_t *find_recording(struct cat_job *job, const char *name)
{
    struct catalog *catalog = job->catalog;
    const char *host = catalog_keep(catalog, name);
    uint64_t *slot = host ? map_insert(&job->recordings, (uintptr_t)host) : NULL;
    if (!slot || *slot)
        return slot;
    size_t count = job->hosts.count + 1;
    if (!ARRAY_EXTEND(&job->hosts, count) || !ARRAY_EXTEND(&catalog->recordings, count))
        return NULL;
    job->hosts.items[count - 1] = (struct cat_host){INT64_MAX, 0, true};
    catalog->recordings.items[count - 1].host = host;
    *slot = count;
    return slot;
}

/* CatBpf names each thread, so one pid may have several entries, as after an exec. */
static bool find_thread(struct cat_job *job, struct catalog_process process, int64_t tid,
                        uint32_t *thread)
{
    struct catalog *catalog = job->catalog;
    uint32_t name = names_intern(&catalog->texts, process.name, strlen(process.name));
    uint64_t key = catalog_key_of(&process) ^ name * UINT64_C(0x9e3779b97f4a7c15);
    uint64_t *slot = name == NAME_NONE ? NULL : map_insert(&job->processes, key);
    if (slot && !*slot && ARRAY_EXTEND(&catalog->processes, catalog->processes.count + 1)) {
        process.name = names_text(&catalog->texts, name);
        *slot = catalog->processes.count;
        catalog->processes.items[*slot - 1] = process;
    }
    if (!slot || !*slot)
        return false;
    uint32_t process_id = (uint32_t)*slot - 1;
    slot = map_insert(&job->threads, catalog_process_key(process_id, tid));
    if (slot && !*slot && ARRAY_EXTEND(&catalog->threads, catalog->threads.count + 1)) {
        *slot = catalog->threads.count;
        catalog->threads.items[*slot - 1] = (struct catalog_thread){process_id, tid};
    }
    if (slot)
        *thread = (uint32_t)*slot - 1;
    return slot && *slot;
}

static bool read_place(struct cat_job *job, const struct json_value *event,
                       struct operation *operation, struct error *error)
{
    const struct json_value *data = json_member(event, "data");
    const struct json_value *extras = json_member(data, CAT_EXTRAS);
    const char *thread = text_in(event, "thread", "");
    const char *at = strchr(thread, '@');
    int64_t tid = number_before_host(thread), stamp = NOT_KNOWN, duration_ns = NOT_KNOWN;
    struct catalog_process process = {0, tid, NOT_KNOWN, NOT_KNOWN, text_in(data, "comm", "")};
    if (!cat_number(event, "timestamp", 0, INT64_MAX - MOST_DURATION_NS, &stamp, error) ||
        !cat_number(event, "pid", 0, INT32_MAX, &process.pid, error) ||
        !cat_number(extras, "parent", 0, INT32_MAX, &process.parent_pid, error) ||
        !cat_number(extras, "rank", 0, INT32_MAX - 2, &process.rank, error) ||
        !cat_number(extras, "duration", 0, MOST_DURATION_NS, &duration_ns, error))
        return false;
    if (stamp == NOT_KNOWN)
        return error_set(error, "the event has no \"timestamp\"");
    const uint64_t *recording = find_recording(job, text_in(data, "host", at ? at + 1 : thread));
    if (!recording)
        return error_no_memory(error);
    process.recording = (uint32_t)*recording - 1;
    struct cat_host *host = &job->hosts.items[process.recording];
    host->first_stamp = MIN(host->first_stamp, stamp);
    host->last_stamp = MAX(host->last_stamp, stamp);
    host->may_be_strace &= tid == process.pid && at && !extras && !json_member(data, "comm");
    operation->start_ns = stamp;
    operation->end_ns = stamp + MAX(duration_ns, 0);
    operation->flags |= duration_ns == NOT_KNOWN ? OPERATION_UNTIMED : 0;
    return find_thread(job, process, tid, &operation->thread) || error_no_memory(error);
}

static bool name_file(struct cat_job *job, struct operation *operation, const char *path,
                      uint32_t flags, struct error *error)
{
    operation->file = catalog_add_file(job->catalog, path);
    if (operation->file == NO_FILE)
        return error_no_memory(error);
    job->catalog->files.items[operation->file].flags |= flags;
    return true;
}

static bool read_file(struct cat_job *job, const struct json_value *event,
                      struct operation *operation, struct error *error)
{
    const struct json_value *exact = json_member(event, "filename_hex");
    char path[PATH_MAX];
    bool is_exact = exact && exact->length / 2 < sizeof path &&
                    cat_unhex(exact, (uint8_t *)path, exact->length / 2) && exact->length > 0 &&
                    path[0];
    path[is_exact ? exact->length / 2 : 0] = '\0';
    uint32_t flags = operation->op == OP_READ    ? FILE_READ
                     : operation->op == OP_WRITE ? FILE_WRITTEN
                                                 : 0;
    return name_file(job, operation, is_exact ? path : text_in(event, "filename", "(unknown)"),
                     FILE_USED | flags, error) &&
           (operation->op == OP_OPEN
                ? cat_number(event, "fd", 0, INT64_MAX, &operation->result, error)
                : cat_number(event, "offset", NO_OFFSET, INT64_MAX / 2, &operation->offset, error));
}

static bool read_end(const struct json_value *event, const char *key, const char *port_key,
                     struct endpoint *endpoint, struct error *error)
{
    int64_t port = 0;
    const char *given = text_in(event, key, "::");
    given = strcmp(given, "<nil>") == 0 ? "::" : given; /* how Go prints no address */
    char address[INET6_ADDRSTRLEN + 1];
    const char *bare = given + (given[0] == '[');
    *(char *)mempcpy(address, bare, MIN(strcspn(bare, "]%"), sizeof address - 1)) = '\0';
    return cat_number(event, port_key, 0, UINT16_MAX, &port, error) &&
           (endpoint_parse(address, (uint16_t)port, endpoint) ||
            error_set(error, "\"%s\" must be an IP address, not %.60s", key, given));
}

static bool read_socket(struct cat_job *job, const struct json_value *event,
                        struct operation *operation, struct error *error)
{
    bool is_udp = strncasecmp(text_in(event, "socket_type", ""), "UDP", 3) == 0;
    bool from_peer = cat_comes_from_peer(operation->op);
    struct socket_ends ends = {.protocol = is_udp ? IPPROTO_UDP : IPPROTO_TCP};
    if (!read_end(event, "src", "src_port", from_peer ? &ends.peer : &ends.own, error) ||
        !read_end(event, "dst", "dst_port", from_peer ? &ends.own : &ends.peer, error))
        return false;
    uint64_t *known = map_insert(&job->sockets, fingerprinter_best()->of_bytes(&ends, sizeof ends));
    if (!known)
        return error_no_memory(error);
    operation->file = (uint32_t)*known - 1;
    if (!*known && !name_file(job, operation, socket_ends_format(&ends).text, FILE_SOCKET, error))
        return false;
    *known = (uint64_t)operation->file + 1;
    return true;
}

static bool read_process(struct cat_job *job, const struct json_value *event,
                         struct operation *operation, struct error *error)
{
    const struct catalog_process *process = catalog_process_of(job->catalog, operation->thread);
    int64_t pid = process->pid;
    if (operation->op == OP_FORK || operation->op == OP_WAIT) {
        pid = number_before_host(text_in(event, "child", ""));
        if (pid == NOT_KNOWN && !cat_number(event, "child", 0, INT32_MAX, &pid, error))
            return false;
        operation->result = MAX(pid, 0);
    }
    char path[PATH_MAX];
    if (operation->op == OP_EXEC)
        snprintf(path, sizeof path, "process:%s", text_in(event, "filename", process->name));
    else
        snprintf(path, sizeof path, "process:%" PRId64, pid);
    return name_file(job, operation, path, FILE_PROCESS, error);
}

/* CatBpf leaves out a socket's result when it is 0. In older traces only the size is there. */
static bool read_transfer(struct cat_job *job, const struct json_value *event,
                          struct operation *operation, struct error *error)
{
    const struct json_value *data = json_member(event, "data");
    bool may_be_empty = operation->layer == LAYER_SOCKET && json_member(data, "comm") &&
                        !json_member(data, "signature") && !json_member(data, "msg");
    int64_t size = NOT_KNOWN;
    if (!cat_number(event, "size", INT32_MIN, INT64_MAX, &size, error))
        return false;
    operation->result = may_be_empty ? 0 : MAX(size, 0);
    if (!cat_number(event, "returned_value", INT32_MIN, INT64_MAX / 4, &operation->result, error))
        return false;
    operation->bytes_asked = size < 0 ? operation_bytes_moved(operation) : (uint64_t)size;
    int64_t *extent = &job->catalog->files.items[operation->file].extent_bytes;
    if (operation->result > 0 && operation->offset >= 0)
        *extent = MAX(*extent, operation->offset + operation->result);
    return operation->result <= 0 || cat_add_content(job, event, operation, error);
}

static void choose_call(struct operation *operation, enum call usual, const char *name)
{
    operation->call = (uint8_t)usual;
    operation->op = CALL_KINDS[usual].op;
    for (size_t i = 0; name && i <= UINT8_MAX; i++)
        if (CALL_KINDS[i].name && CALL_KINDS[i].op == operation->op &&
            layer_has_files(CALL_KINDS[i].layer) && strcmp(CALL_KINDS[i].name, name) == 0)
            operation->call = (uint8_t)i;
    operation->layer = CALL_KINDS[operation->call].layer;
}

bool cat_add_event(void *context, const struct json_value *event, struct error *error)
{
    struct cat_job *job = context;
    const struct json_value *named = json_member(event, "type");
    if (event->type != JSON_OBJECT)
        return error_set(error, "an event must be an object, not %s", json_describe(event));
    if (!named || (named->type != JSON_STRING && named->type != JSON_NUMBER))
        return error_set(error, "the event has no \"type\"");
    const struct cat_type *type = type_of(named);
    if (!type) {
        job->unknown_events++;
        return true;
    }
    const struct json_value *extras = json_member(json_member(event, "data"), CAT_EXTRAS);
    struct operation operation = {.offset = NO_OFFSET, .target = NO_FILE};
    choose_call(&operation, type->call, text_in(extras, "call", NULL));
    if (!read_place(job, event, &operation, error) ||
        !(operation.layer == LAYER_SOCKET    ? read_socket
          : operation.layer == LAYER_PROCESS ? read_process
                                             : read_file)(job, event, &operation, error) ||
        !(operation_transfers(&operation)
              ? read_transfer(job, event, &operation, error)
              : cat_number(extras, "result", INT32_MIN, INT32_MAX, &operation.result, error)))
        return false;
    if (!ARRAY_EXTEND(&job->held.operations, job->held.operations.count + 1))
        return error_no_memory(error);
    job->held.operations.items[job->held.operations.count - 1] = operation;
    return true;
}
