#include "trace/reader.h"

#include "base/file.h"
#include "base/path.h"
#include "trace/directory.h"
#include "trace/loader.h"
#include "trace/open_waits.h"
#include "trace/process_ranks.h"
#include "trace/side_files.h"
#include "trace/upgrade_marks.h"
#include "trace/windows.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SCAN_BYTES = 64 * 1024, BATCH = 256, MOST_TAIL_BYTES = 256 << 20 };
/* Timed records are read many times, and lie among far more others. */
enum { MOST_COPIED_BYTES = 96 << 20 };

/* One recorder's file. */
struct part {
    const char *path;
    struct file_header header;
    enum header_state state;
    uint64_t size_bytes;
    struct loader loader;
    /* The watermarks of the last chunk so far, and of the last one with operations. */
    int64_t watermark_ns, calls_watermark_ns;
    uint32_t sequence;            /* of the next chunk */
    uint64_t summary_offset;      /* of the last summary so far */
    bool takes_copies;            /* summaries are being read in place of the chunks between them */
    size_t files_with_operations; /* if so */
    struct buffer tail;           /* its side file, whose offsets count on from `size_bytes` */
    struct open_waits open_waits;
};

struct chunk {
    struct chunk_header header;
    uint64_t operations_offset;
    size_t part;
    bool damaged;
    bool has_timed_records;
    bool is_summary;
    /* A copy of its timed records, without the window's, if there was room for one. */
    const uint8_t *timed_records;
    size_t timed_bytes;
};

struct reader {
    struct provider provider;
    path_list paths;
    ARRAY(struct part) parts;
    ARRAY(struct chunk) chunks;
    /* One file is open at a time, since a job may have more recorders than we may have files. */
    const struct part *open_part;
    int descriptor;
    struct buffer stored, unpacked;
    struct column_decoder *decoder;
    struct buffer timed; /* of the chunk that is being loaded */
    size_t copied_bytes;
};

/* Reads into `reader->stored`, which is shorter than `size` at the end of the file. */
static bool fetch(struct reader *reader, const struct part *part, uint64_t offset, size_t size,
                  struct error *error)
{
    if (reader->open_part != part) {
        if (reader->open_part)
            close(reader->descriptor);
        reader->descriptor = open(part->path, O_RDONLY | O_CLOEXEC);
        reader->open_part = reader->descriptor < 0 ? NULL : part;
        if (!reader->open_part)
            return error_system(error, errno, "cannot open %s", part->path);
    }
    reader->stored.size = 0;
    uint8_t *bytes = buffer_grow(&reader->stored, size + 1);
    if (!bytes)
        return error_no_memory(error);
    ssize_t got = file_read_at(reader->descriptor, bytes, size, offset);
    reader->stored.size = got < 0 ? 0 : (size_t)got;
    return got >= 0 || error_system(error, errno, "cannot read %s", part->path);
}

static bool stored_matches(const struct reader *reader, size_t size, uint64_t checksum)
{
    return reader->stored.size == size && XXH3_64bits(reader->stored.bytes, size) == checksum;
}

static bool note_damage(struct job_source *source, const struct part *part, uint64_t bytes,
                        struct error *error)
{
    struct gap_record gap = {GAP_DAMAGED, (int64_t)bytes, part->path};
    return catalog_add_gap(&source->catalog, gap) || error_no_memory(error);
}

/* The times are the file's own. */
static bool note_hole(struct job_source *source, const struct part *part, enum hole_kind kind,
                      int64_t start_ns, int64_t end_ns, struct error *error)
{
    uint32_t recording = part->loader.recording;
    int64_t shift_ns = source->catalog.recordings.items[recording].start_ns;
    struct hole hole = {recording, kind, shift_ns + MAX(start_ns, 0),
                        end_ns == HOLE_ENDLESS ? end_ns : shift_ns + end_ns};
    return holes_add(&source->catalog.holes, hole) || error_no_memory(error);
}

/* Lost records may have named the files of any later call. */
static bool note_lost_records(struct job_source *source, const struct part *part, uint64_t bytes,
                              const struct chunk_header *next, struct error *error)
{
    return note_damage(source, part, bytes, error) &&
           note_hole(source, part, HOLE_LOST, part->watermark_ns, HOLE_ENDLESS, error) &&
           note_hole(source, part, HOLE_MARKS, part->watermark_ns,
                     MAX(next->last_ns, next->watermark_ns), error);
}

/* A loss may be reported long after it happened. */
static bool note_gap(struct job_source *source, const struct part *part,
                     const struct chunk_header *header, int64_t cause, struct error *error)
{
    int64_t told_ns = MAX(header->last_ns, header->watermark_ns);
    switch (cause) {
    case GAP_SIZE_LIMIT:
        return note_hole(source, part, HOLE_COUNTED, part->calls_watermark_ns, HOLE_ENDLESS, error);
    case GAP_WRITE_FAILED:
        return note_hole(source, part, HOLE_LOST, part->calls_watermark_ns, HOLE_ENDLESS, error);
    case GAP_DROPPED:
        return note_hole(source, part, HOLE_LOST, 0, told_ns, error);
    case GAP_MARKS_DROPPED:
        return note_hole(source, part, HOLE_MARKS, 0, told_ns, error);
    default:
        return true;
    }
}

static bool read_operations(struct provider *provider, struct job_source *source, size_t key,
                            operations_visitor *visit, void *context, struct error *error)
{
    struct reader *reader = (struct reader *)provider;
    struct chunk *chunk = &reader->chunks.items[key];
    const struct chunk_header *header = &chunk->header;
    struct part *part = &reader->parts.items[chunk->part];
    if (chunk->damaged)
        return true;
    if (!fetch(reader, part, chunk->operations_offset, header->operations_bytes, error))
        return false;
    chunk->damaged =
        !stored_matches(reader, header->operations_bytes, header->operations_checksum) ||
        !column_decoder_start(reader->decoder, header, reader->stored.bytes);
    if (chunk->damaged)
        return note_damage(source, part, header->operations_bytes, error) &&
               note_hole(source, part, HOLE_LOST, header->first_ns, header->last_ns, error);
    struct operation batch[BATCH];
    for (size_t count; (count = column_decoder_next(reader->decoder, batch, BATCH));) {
        loader_translate(&part->loader, &source->catalog, batch, count);
        if (!visit(context, batch, count, error))
            return false;
    }
    return true;
}

/* Gives a cursor over the chunk's records, which has failed if they are damaged. */
static bool unpack_records(struct reader *reader, const struct chunk *chunk, struct cursor *records,
                           struct error *error)
{
    const struct part *part = &reader->parts.items[chunk->part];
    size_t size = chunk->header.records_bytes;
    uint64_t offset = chunk->operations_offset - size;
    bool is_in_tail = offset > part->size_bytes;
    *records = (struct cursor){0};
    if (size == 0)
        return true;
    if (!is_in_tail && !fetch(reader, part, offset, size, error))
        return false;
    *records = chunk_unpack_records(
        &chunk->header,
        is_in_tail ? cursor_over(part->tail.bytes + (offset - part->size_bytes), size)
                   : cursor_over(reader->stored.bytes, reader->stored.size),
        &reader->unpacked);
    return !reader->unpacked.failed || error_no_memory(error);
}

static bool is_timed(uint64_t kind)
{
    return kind == RECORD_MARK || kind == RECORD_SAMPLE || kind == RECORD_CONTENT ||
           record_is_job_record(kind);
}

static bool load_files(struct job_source *source, struct part *part, struct cursor *in)
{
    struct file_record files[NAMES_PREFETCHED];
    size_t count = 0;
    for (struct record record; count < COUNT_OF(files) && record_next_kind(*in) == RECORD_FILE;) {
        if (record_decode(in, &record))
            files[count++] = record.file;
        else
            cursor_fail(in);
    }
    return loader_add_files(&part->loader, &source->catalog, files, count);
}

static bool load_record(struct reader *reader, struct job_source *source, struct chunk *chunk,
                        struct cursor *in, struct error *error)
{
    struct part *part = &reader->parts.items[chunk->part];
    const uint8_t *start = in->next;
    struct record record;
    if (record_next_kind(*in) == RECORD_FILE)
        return load_files(source, part, in) || error_no_memory(error);
    if (!record_decode(in, &record)) {
        cursor_fail(in);
        return true;
    }
    if (is_timed(record.kind)) {
        chunk->has_timed_records = true;
        buffer_put(&reader->timed, start, (size_t)(in->next - start));
        return open_waits_take(&part->open_waits, &record) || error_no_memory(error);
    }
    return (loader_add(&part->loader, &source->catalog, &record) || error_no_memory(error)) &&
           (record.kind != RECORD_GAP ||
            note_gap(source, part, &chunk->header, record.gap.cause, error));
}

static void copy_timed_records(struct reader *reader, struct chunk *chunk)
{
    size_t size = reader->timed.size;
    uint8_t *copy = chunk->has_timed_records && !reader->timed.failed &&
                            reader->copied_bytes + size <= MOST_COPIED_BYTES
                        ? malloc(size + 1)
                        : NULL;
    if (!copy)
        return;
    if (size > 0)
        memcpy(copy, reader->timed.bytes, size);
    chunk->timed_records = copy;
    chunk->timed_bytes = size;
    reader->copied_bytes += size;
}

static bool load_records(struct reader *reader, struct job_source *source, struct chunk *chunk,
                         struct error *error)
{
    struct part *part = &reader->parts.items[chunk->part];
    struct cursor in;
    if (!unpack_records(reader, chunk, &in, error))
        return false;
    struct window_record window;
    if (window_open(&in, &window)) {
        part->summary_offset =
            chunk->operations_offset - chunk->header.records_bytes - sizeof chunk->header;
        if (window.is_copy && !part->takes_copies)
            return true;
        chunk->is_summary = chunk->has_timed_records = true;
    }
    reader->timed.size = 0;
    while (in.left > 0)
        if (!load_record(reader, source, chunk, &in, error))
            return false;
    copy_timed_records(reader, chunk);
    return !in.failed ||
           note_lost_records(source, part, chunk->header.records_bytes, &chunk->header, error);
}

static bool visit_record(const struct loader *loader, struct job_source *source,
                         struct record *record, struct mark_upgrade *upgrade, struct error *error)
{
    loader_translate_times(loader, &source->catalog, record);
    return record->kind == RECORD_MARK
               ? upgrade_mark(upgrade, loader->recording, record, error)
               : upgrade->visit(upgrade->context, loader->recording, record, error);
}

/* A recorder that finishes ends the open waits itself. */
static bool visit_open_waits(struct reader *reader, struct job_source *source,
                             struct mark_upgrade *upgrade, struct error *error)
{
    for (size_t i = 0; i < reader->parts.count; i++) {
        const struct part *part = &reader->parts.items[i];
        bool is_finished = source->catalog.recordings.items[part->loader.recording].finished;
        for (size_t j = 0; !is_finished && j < part->open_waits.list.count; j++) {
            struct record end = open_wait_end(&part->open_waits.list.items[j]);
            if (!visit_record(&part->loader, source, &end, upgrade, error))
                return false;
        }
    }
    return true;
}

static bool visit_timed_records(struct reader *reader, struct job_source *source,
                                struct mark_upgrade *upgrade, struct error *error)
{
    for (size_t i = 0; i < reader->chunks.count; i++) {
        const struct chunk *chunk = &reader->chunks.items[i];
        const struct loader *loader = &reader->parts.items[chunk->part].loader;
        struct cursor in = cursor_over(chunk->timed_records, chunk->timed_bytes);
        struct record record = {RECORD_WINDOW};
        if (chunk->has_timed_records && !chunk->timed_records) {
            if (!unpack_records(reader, chunk, &in, error))
                return false;
            window_open(&in, &(struct window_record){0});
        }
        if (chunk->is_summary && !visit_record(loader, source, &record, upgrade, error))
            return false;
        while (in.left > 0) {
            uint64_t kind = record_next_kind(in);
            if (!is_timed(kind) || !source_wants(source, kind))
                record_skip(&in);
            else if (!record_decode(&in, &record))
                break;
            else if (!visit_record(loader, source, &record, upgrade, error))
                return false;
        }
    }
    return visit_open_waits(reader, source, upgrade, error);
}

static bool read_timed_records(struct provider *provider, struct job_source *source,
                               timed_record_visitor *visit, void *context, struct error *error)
{
    struct mark_upgrade upgrade = {
        .visit = visit, .context = context, .request = source->profile_request};
    bool ok = visit_timed_records((struct reader *)provider, source, &upgrade, error);
    mark_upgrade_free(&upgrade);
    return ok;
}

/* Moves `*offset` to the next whole chunk, or to the end of the file. */
static bool find_chunk(struct reader *reader, const struct part *part, uint64_t *offset,
                       struct chunk_header *header, struct error *error)
{
    for (size_t window = sizeof *header; *offset < part->size_bytes; window = SCAN_BYTES) {
        if (!fetch(reader, part, *offset, window, error))
            return false;
        if (reader->stored.size < sizeof *header)
            break;
        for (size_t at = 0; at + sizeof *header <= reader->stored.size; at++, ++*offset) {
            if (memcmp(reader->stored.bytes + at, CHUNK_MAGIC, sizeof header->magic) != 0)
                continue;
            memcpy(header, reader->stored.bytes + at, sizeof *header);
            if (*offset < part->size_bytes && chunk_is_whole(header, part->size_bytes - *offset))
                return true;
        }
    }
    *offset = part->size_bytes;
    return true;
}

static bool add_chunk(struct reader *reader, struct job_source *source, struct part *part,
                      uint64_t offset, const struct chunk_header *header, struct error *error)
{
    struct recording *recording = &source->catalog.recordings.items[part->loader.recording];
    int64_t reached_ns = MAX(header->last_ns, header->watermark_ns);
    if (!recording->finished)
        recording->end_ns = MAX(recording->end_ns, recording->start_ns + reached_ns);
    struct chunk *chunk = ARRAY_PUSH(&reader->chunks);
    if (!chunk)
        return error_no_memory(error);
    *chunk = (struct chunk){*header, offset + sizeof *header + header->records_bytes,
                            (size_t)(part - reader->parts.items)};
    if (header->operation_count > 0) {
        struct segment *segment = ARRAY_PUSH(&source->segments);
        if (!segment)
            return error_no_memory(error);
        *segment = (struct segment){&reader->provider, reader->chunks.count - 1,
                                    recording->start_ns + header->first_ns};
        part->calls_watermark_ns = header->watermark_ns;
    }
    bool ok = load_records(reader, source, chunk, error);
    part->watermark_ns = header->watermark_ns;
    return ok;
}

/* Stray bytes between two chunks that follow each other take nothing away. */
static bool note_skipped(struct job_source *source, const struct part *part, uint64_t bytes,
                         const struct chunk_header *next, bool lacks_chunks, struct error *error)
{
    return next && lacks_chunks ? note_lost_records(source, part, bytes, next, error)
                                : note_damage(source, part, bytes, error);
}

static bool read_chunks(struct reader *reader, struct job_source *source, struct part *part,
                        uint64_t offset, uint64_t end, struct error *error)
{
    while (offset < end) {
        uint64_t expected = offset;
        struct chunk_header header = {.sequence = part->sequence};
        if (!find_chunk(reader, part, &offset, &header, error))
            return false;
        if ((offset != expected || header.sequence != part->sequence) &&
            !note_skipped(source, part, offset - expected,
                          offset < part->size_bytes ? &header : NULL,
                          header.sequence > part->sequence, error))
            return false;
        if (offset >= end)
            break;
        bool repeated = header.sequence < part->sequence;
        if (!repeated && !add_chunk(reader, source, part, offset, &header, error))
            return false;
        offset += chunk_bytes(&header);
        part->sequence = MAX(part->sequence, header.sequence + 1);
    }
    return true;
}

/* The tail's first chunk is its summary, and the others have counters. It counts only if it goes on
 * exactly where the file ends, since the two are written at different times. */
static bool read_tail(struct reader *reader, struct job_source *source, struct part *part,
                      struct error *error)
{
    struct chunk_header header;
    for (size_t at = 0; part->tail.size - at >= sizeof header; at += chunk_bytes(&header)) {
        memcpy(&header, part->tail.bytes + at, sizeof header);
        if (!chunk_is_whole(&header, part->tail.size - at) || header.operation_count > 0 ||
            (at > 0 && part->takes_copies))
            break;
        if (at == 0) {
            struct window_record window;
            struct cursor in = chunk_unpack_records(
                &header, cursor_over(part->tail.bytes + sizeof header, header.records_bytes),
                &reader->unpacked);
            if (!window_open(&in, &window) ||
                (uint64_t)window.previous_offset != part->summary_offset ||
                (window.is_copy ? !part->takes_copies
                                : (uint64_t)window.start_offset != part->size_bytes))
                break;
        }
        if (!add_chunk(reader, source, part, part->size_bytes + at, &header, error))
            return false;
    }
    return true;
}

/* Reads single records up to the window that would take too much effort, and then summaries. */
static bool read_summaries(struct reader *reader, struct job_source *source, struct part *part,
                           const struct found_window *first, const struct found_window *last,
                           struct error *error)
{
    if (!read_chunks(reader, source, part, sizeof part->header,
                     (uint64_t)first->record.start_offset, error) ||
        !note_hole(source, part, HOLE_COUNTED, MIN(first->record.start_ns, TRACE_MAX_NS),
                   HOLE_ENDLESS, error))
        return false;
    part->files_with_operations = part->loader.files.dense.count;
    source->catalog.skips_details = part->takes_copies = part->loader.skips_counters = true;
    for (const struct found_window *window = first; window <= last; window++)
        if (!add_chunk(reader, source, part, window->offset, &window->header, error))
            return false;
    part->sequence = last->header.sequence + 1;
    return !last->record.is_last ||
           read_chunks(reader, source, part, last->offset + chunk_bytes(&last->header),
                       part->size_bytes, error);
}

static bool read_within_effort(struct reader *reader, struct job_source *source, struct part *part,
                               struct error *error)
{
    window_list windows = {0};
    if (source->most_effort > 0 && part->state == HEADER_WHOLE) {
        if (!fetch(reader, part, 0, 0, error))
            return false;
        struct chunk_file file = {reader->descriptor, part->size_bytes};
        windows_find(&windows, &file);
        chunk_file_free(&file);
    }
    size_t first = 0;
    int64_t most_effort = source->most_effort / (int64_t)reader->parts.count;
    while (first < windows.count && windows.items[first].record.end_effort <= most_effort)
        first++;
    /* Counters are written late, so none can be taken once some are passed over. */
    while (first < windows.count && first > 0 && !windows.items[first - 1].record.is_copy)
        first--;
    bool ok = first < windows.count
                  ? read_summaries(reader, source, part, &windows.items[first],
                                   &windows.items[windows.count - 1], error)
                  : read_chunks(reader, source, part,
                                part->state == HEADER_WHOLE ? sizeof part->header : 0,
                                part->size_bytes, error);
    ARRAY_FREE(&windows);
    return ok;
}

static bool read_part(struct reader *reader, struct job_source *source, struct part *part,
                      struct error *error)
{
    struct catalog *catalog = &source->catalog;
    int64_t start_ns = MAX(part->header.origin_unix_ns - catalog->origin_unix_ns, 0);
    if (!loader_start(&part->loader, catalog, MIN(start_ns, TRACE_MAX_NS)))
        return error_no_memory(error);
    if (!read_within_effort(reader, source, part, error))
        return false;
    if (part->state == HEADER_FOREIGN && part->sequence == 0 && part->size_bytes > 0 &&
        reader->parts.count == 1)
        return error_set(error, "%s is not a feedscope trace", part->path);
    catalog->stored_bytes += part->size_bytes;
    if (catalog->recordings.items[part->loader.recording].finished)
        return true;
    char name[PATH_JOINED_MAX];
    struct error ignored;
    struct stat status;
    side_file_name(part->path, SIDE_TAIL, name);
    if (stat(name, &status) == 0 && S_ISREG(status.st_mode) &&
        file_read_whole(name, MOST_TAIL_BYTES, &part->tail, &ignored) &&
        !read_tail(reader, source, part, error))
        return false;
    return (catalog_add_gap(catalog, (struct gap_record){GAP_UNFINISHED, 0, part->path}) ||
            error_no_memory(error)) &&
           note_hole(source, part, HOLE_LOST, part->watermark_ns, HOLE_ENDLESS, error);
}

static bool add_part(struct reader *reader, const char *path, struct error *error)
{
    struct part part = {.path = path};
    struct stat status;
    if (stat(path, &status) != 0)
        return error_system(error, errno, "cannot open %s", path);
    if (!S_ISREG(status.st_mode))
        return error_set(error, "%s is not a feedscope trace: it is not a regular file", path);
    if (!trace_header_read(path, &part.header, &part.state, error))
        return false;
    part.size_bytes = (uint64_t)status.st_size;
    part.header.origin_unix_ns = MAX(part.header.origin_unix_ns, 0);
    if (part.state == HEADER_FOREIGN && !text_ends_with(path, TRACE_EXTENSION))
        return error_set(error, "%s is not a feedscope trace%s", path,
                         part.size_bytes ? "" : ": it is empty");
    if (part.header.version > TRACE_VERSION || part.header.required_features != 0)
        return error_set(error,
                         "%s needs a later feedscope: it has format version %u, features "
                         "%#x, and this release reads version %d",
                         path, part.header.version, part.header.required_features, TRACE_VERSION);
    for (size_t i = 0; part.state == HEADER_WHOLE && i < reader->parts.count; i++) {
        struct part *twin = &reader->parts.items[i];
        if (twin->header.recorder_id == part.header.recorder_id) {
            *twin = part.size_bytes > twin->size_bytes ? part : *twin;
            return true;
        }
    }
    struct part *added = ARRAY_PUSH(&reader->parts);
    if (added)
        *added = part;
    return added || error_no_memory(error);
}

static bool add_paths(struct reader *reader, const char *path, struct error *error)
{
    struct stat status;
    size_t before = reader->paths.count;
    bool exists = stat(path, &status) == 0;
    /* The job has removed the directory, and the files are in its shelter. */
    if (!exists && trace_directory_list(path, &reader->paths, error))
        return true;
    if (exists && S_ISDIR(status.st_mode)) {
        return trace_directory_list(path, &reader->paths, error) &&
               (reader->paths.count > before ||
                error_set(error,
                          "%s is not a feedscope trace: it holds no *" TRACE_EXTENSION
                          " file, and no log",
                          path));
    }
    char **copy = ARRAY_PUSH(&reader->paths);
    return (copy && (*copy = strdup(path))) || error_no_memory(error);
}

/* The user may be looking for a later job, which found this name taken and used another. */
static bool warn_of_later_jobs(struct catalog *catalog, const char *path, struct error *error)
{
    path_list traces = {0};
    bool ok = trace_directory_list_beside(path, catalog->origin_unix_ns, &traces, error);
    if (ok && traces.count > 0) {
        char text[2 * PATH_MAX];
        char others[48] = "";
        if (traces.count > 1)
            snprintf(others, sizeof others, " (and %zu more beside it)", traces.count - 1);
        snprintf(text, sizeof text, "%s holds an earlier job; a later one is recorded in %s%s",
                 path, traces.items[traces.count - 1], others);
        const char *value = catalog_keep(catalog, text);
        struct catalog_setting *setting = value ? ARRAY_PUSH(&catalog->settings) : NULL;
        if (setting)
            *setting = (struct catalog_setting){0, "warning", value};
        ok = setting || error_no_memory(error);
    }
    path_list_free(&traces);
    return ok;
}

static int compare_sums(const void *left, const void *right)
{
    const struct call_sum_record *a = left;
    const struct call_sum_record *b = right;
    return a->start_ns != b->start_ns ? (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns)
                                      : (a->thread > b->thread) - (a->thread < b->thread);
}

static void free_reader(struct provider *provider)
{
    struct reader *reader = (struct reader *)provider;
    if (reader->open_part)
        close(reader->descriptor);
    for (size_t i = 0; i < reader->parts.count; i++) {
        loader_free(&reader->parts.items[i].loader);
        buffer_free(&reader->parts.items[i].tail);
        ARRAY_FREE(&reader->parts.items[i].open_waits.list);
    }
    for (size_t i = 0; i < reader->chunks.count; i++)
        free((void *)reader->chunks.items[i].timed_records);
    buffer_free(&reader->timed);
    path_list_free(&reader->paths);
    ARRAY_FREE(&reader->parts);
    ARRAY_FREE(&reader->chunks);
    buffer_free(&reader->stored);
    buffer_free(&reader->unpacked);
    column_decoder_free(reader->decoder);
    free(reader);
}

bool trace_read(struct job_source *source, const char *const *paths, size_t count,
                struct error *error)
{
    struct reader *reader = NULL;
    if (!ARRAY_RESERVE(&source->providers, source->providers.count + 1) ||
        !(reader = calloc(1, sizeof *reader)))
        return error_no_memory(error);
    reader->provider = (struct provider){read_operations, read_timed_records, free_reader};
    source->providers.items[source->providers.count++] = &reader->provider;
    if (!(reader->decoder = column_decoder_new()))
        return error_no_memory(error);

    for (size_t i = 0; i < count; i++)
        if (!add_paths(reader, paths[i], error))
            return false;
    for (size_t i = 0; i < reader->paths.count; i++)
        if (!add_part(reader, reader->paths.items[i], error))
            return false;
    int64_t *origin_ns = &source->catalog.origin_unix_ns;
    for (size_t i = 0; i < reader->parts.count; i++) {
        int64_t part_ns = reader->parts.items[i].header.origin_unix_ns;
        if (part_ns > 0 && (*origin_ns == 0 || part_ns < *origin_ns))
            *origin_ns = part_ns;
    }
    for (size_t i = 0; i < reader->parts.count; i++) {
        struct part *part = &reader->parts.items[i];
        if (!read_part(reader, source, part, error))
            return false;
        if (part->takes_copies)
            loader_keep_files(&part->loader, part->files_with_operations);
    }
    for (size_t i = 0; i < count; i++)
        if (!warn_of_later_jobs(&source->catalog, paths[i], error))
            return false;
    __auto_type sums = &source->catalog.call_sums;
    if (sums->count > 0)
        qsort(sums->items, sums->count, sizeof *sums->items, compare_sums);
    return process_ranks_settle(&source->catalog) || error_no_memory(error);
}
