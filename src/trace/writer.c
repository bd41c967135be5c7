#include "trace/writer.h"

#include "base/clock.h"
#include "base/file.h"
#include "trace/chunk.h"
#include "trace/file_counts.h"
#include "trace/redaction.h"
#include "trace/source.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define FLUSH_INTERVAL_NS (2 * NS_PER_SECOND)
/* Windows grow with the job's age, so that a week has only about 400 of them. */
#define SHORTEST_WINDOW_NS (10 * NS_PER_SECOND)

enum {
    RECORDS_FLUSH_BYTES = 1 << 20,
    TALLY_MAX_ENTRIES = 2 << 20,
    OPERATION_BYTES_GUESS = 16, /* to size the last chunks under the limit */
    LAST_CHUNK_OPERATIONS = 64,
    WINDOWS_PER_AGE = 50,
    RESERVED_ONE_IN = 10, /* of the size limit, for summaries */
    /* Summaries take this part of the room that is left while a job's age grows by a factor of e.
     */
    SPENT_ONE_IN = 8,
    GUESSED_RECORDERS = 2,
};

struct trace_writer {
    int descriptor;
    int failure; /* the errno of the first failed write */
    uint64_t size_bytes;
    uint64_t max_bytes;
    uint32_t sequence;
    int64_t watermark_ns;
    int64_t flushed_ns;

    struct redaction redaction;
    struct buffer records;
    struct column_encoder *columns;
    size_t operation_count;
    struct buffer chunk;
    uint64_t lost_events;
    const struct buffer *last_records;

    bool is_full;
    struct file_counts counts;
    int64_t counted_events; /* that no gap tells of yet */
    int64_t counts_flushed_ns;

    struct summariser *summariser; /* or NULL */
    int64_t effort, first_window_effort;
    bool has_window;
    struct window_record window;
    struct buffer summary;  /* the window's records so far */
    uint64_t summary_bytes; /* that the last one took in the file */
};

static void free_writer(struct trace_writer *writer)
{
    redaction_free(&writer->redaction);
    buffer_free(&writer->records);
    buffer_free(&writer->chunk);
    buffer_free(&writer->summary);
    column_encoder_free(writer->columns);
    file_counts_free(&writer->counts);
    free(writer);
}

struct trace_writer *trace_writer_open(int descriptor, struct file_header header,
                                       uint64_t max_bytes, struct error *error)
{
    memcpy(header.magic, TRACE_MAGIC, sizeof header.magic);
    header.version = TRACE_VERSION;
    header.checksum = HEADER_CHECKSUM(&header);
    struct trace_writer *writer = calloc(1, sizeof *writer);
    if (!writer || !(writer->columns = column_encoder_new())) {
        error_format(error, ENOMEM, "cannot start the trace");
        close(descriptor);
        free(writer);
        return NULL;
    }
    writer->descriptor = descriptor;
    writer->max_bytes = max_bytes;
    writer->redaction.is_recording = true;
    if (file_write_all(descriptor, &header, sizeof header))
        writer->size_bytes = sizeof header;
    else
        writer->failure = errno;
    return writer;
}

void trace_writer_summarise(struct trace_writer *writer, struct summariser *summariser,
                            int64_t recorders)
{
    writer->summariser = summariser;
    writer->first_window_effort =
        QUICK_EFFORT / 4 / (recorders > 0 ? recorders : GUESSED_RECORDERS);
}

static int write_chunk(struct trace_writer *writer, const struct buffer *records)
{
    struct buffer *chunk = &writer->chunk;
    chunk->size = 0;
    chunk_put(chunk, writer->sequence, writer->watermark_ns, records, writer->columns);
    if (chunk->failed)
        return ENOMEM;
    if (file_write_all(writer->descriptor, chunk->bytes, chunk->size)) {
        writer->size_bytes += chunk->size;
        writer->sequence++;
        return 0;
    }
    /* Taking the partial chunk back also makes room for the last one, which says what happened. */
    int failure = errno;
    if (ftruncate(writer->descriptor, (off_t)writer->size_bytes) == 0)
        lseek(writer->descriptor, 0, SEEK_END);
    return failure;
}

/* Gives the buffer for the records of the next chunk. */
static struct buffer *next_records(struct trace_writer *writer)
{
    if (writer->records.size == 0 && writer->window.previous_offset > 0)
        record_encode(
            &(struct record){RECORD_WINDOW_LINK, .window_link = {writer->window.previous_offset}},
            &writer->records);
    return &writer->records;
}

static bool has_pending(const struct trace_writer *writer)
{
    return writer->operation_count > 0 || writer->records.size > 0;
}

void trace_writer_flush(struct trace_writer *writer)
{
    if (has_pending(writer) && !writer->failure &&
        (writer->failure = write_chunk(writer, next_records(writer))))
        writer->lost_events += writer->operation_count;
    writer->records.size = 0;
    writer->operation_count = 0;
    writer->flushed_ns = writer->watermark_ns;
}

static uint64_t room_beyond(const struct trace_writer *writer, uint64_t reserved_bytes)
{
    uint64_t room = writer->max_bytes - MIN(writer->size_bytes, writer->max_bytes);
    return room - MIN(reserved_bytes, room);
}

/* How many operations the current chunk may hold. */
static size_t chunk_capacity(const struct trace_writer *writer)
{
    uint64_t reserved_bytes =
        MIN(writer->max_bytes / RESERVED_ONE_IN + file_counts_bytes(&writer->counts) +
                2 * writer->summary_bytes,
            writer->max_bytes / 2);
    size_t capacity =
        MIN(room_beyond(writer, reserved_bytes) / OPERATION_BYTES_GUESS, CHUNK_MAX_OPERATIONS);
    return capacity < LAST_CHUNK_OPERATIONS ? 0 : capacity;
}

static void put_size_gap(const struct trace_writer *writer, struct buffer *records)
{
    if (writer->counted_events > 0)
        record_encode(
            &(struct record){RECORD_GAP, .gap = {GAP_SIZE_LIMIT, writer->counted_events, ""}},
            records);
}

/* Replaces `records` with those of the open window's summary. */
static void make_summary(struct trace_writer *writer, bool closes, struct buffer *records)
{
    struct buffer *summary = &writer->summary;
    size_t kept_bytes = closes ? 0 : summary->size;
    writer->summariser->sum_up(writer->summariser, summary, writer->watermark_ns, closes);
    put_size_gap(writer, summary);
    writer->window.end_effort =
        writer->effort + EFFORT_OF_RECORD * (int64_t)file_counts_entries(&writer->counts);
    records->size = 0;
    record_encode(&(struct record){RECORD_WINDOW, .window = writer->window}, records);
    if (writer->window.is_copy) {
        buffer_put_varint(records, RECORD_OF_COPIES);
        buffer_put_varint(records, summary->size);
    }
    buffer_put(records, summary->bytes, summary->size);
    records->failed |= summary->failed || writer->summariser->failed;
    summary->size = kept_bytes;
}

/* Ends the window if there is one, and begins the next. */
static void turn_window(struct trace_writer *writer)
{
    trace_writer_flush(writer);
    uint64_t offset = writer->has_window ? writer->size_bytes : 0;
    if (writer->has_window) {
        make_summary(writer, true, &writer->records);
        writer->failure = writer->failure ?: write_chunk(writer, &writer->records);
        writer->summary_bytes = writer->size_bytes - offset;
        writer->records.size = 0;
        writer->counted_events = 0;
    } else {
        writer->summariser->sum_up(writer->summariser, NULL, writer->watermark_ns, true);
    }
    writer->has_window = true;
    writer->window =
        (struct window_record){(int64_t)offset, (int64_t)writer->size_bytes, writer->watermark_ns,
                               writer->effort, .is_copy = !writer->is_full};
}

/* Counters come after the summary that names their files, and before an empty one. A reader that
 * takes only summaries then passes over them. */
static void flush_counts(struct trace_writer *writer)
{
    if (file_counts_entries(&writer->counts) == 0)
        return;
    if (writer->has_window)
        turn_window(writer);
    else
        put_size_gap(writer, next_records(writer));
    writer->counted_events = 0;
    for (size_t next = 0; file_counts_encode(&writer->counts, &next, next_records(writer));)
        trace_writer_flush(writer);
    writer->records.size = 0; /* a link, with nothing after it */
    writer->lost_events += writer->failure ? writer->counts.events : 0;
    writer->effort += EFFORT_OF_RECORD * (int64_t)file_counts_entries(&writer->counts);
    file_counts_clear(&writer->counts);
    writer->counts_flushed_ns = writer->watermark_ns;
    uint64_t usual_bytes = writer->summary_bytes;
    if (writer->has_window)
        turn_window(writer);
    writer->summary_bytes = usual_bytes;
}

/* Call it between two chunks. */
static void check_room(struct trace_writer *writer)
{
    if (writer->is_full || chunk_capacity(writer) > 0)
        return;
    writer->is_full = true;
    writer->counts_flushed_ns = writer->watermark_ns;
    if (writer->summariser)
        turn_window(writer);
}

static struct buffer *open_summary(struct trace_writer *writer)
{
    return writer->has_window ? &writer->summary : NULL;
}

/* Ends a chunk or a window that must not grow any more. */
static void keep_small(struct trace_writer *writer)
{
    if (writer->records.size >= RECORDS_FLUSH_BYTES) {
        trace_writer_flush(writer);
        check_room(writer);
    }
    if (writer->summariser && (writer->has_window ? writer->summary.size >= RECORDS_FLUSH_BYTES ||
                                                        writer->summariser->is_large
                                                  : writer->effort >= writer->first_window_effort))
        turn_window(writer);
}

void trace_writer_add_record(struct trace_writer *writer, const struct record *record)
{
    struct record masked = *record;
    if (!writer->failure && !(file_counts_note(&writer->counts, record) &&
                              redaction_apply(&writer->redaction, &masked)))
        writer->failure = ENOMEM;
    /* Even after a failure, since the job is still watched through it. */
    if (writer->summariser)
        writer->summariser->record(writer->summariser, &masked,
                                   writer->failure ? NULL : open_summary(writer));
    if (writer->failure || record->kind == RECORD_PEEK)
        return;
    bool is_summed = record_is_summed(record);
    if (writer->has_window && !is_summed)
        record_encode(&masked, &writer->summary);
    if (!writer->is_full || (!writer->summariser && record->kind != RECORD_CONTENT)) {
        record_encode(&masked, next_records(writer));
        writer->effort += is_summed ? EFFORT_OF_RECORD : 0;
    }
    keep_small(writer);
}

static size_t count_operations(struct trace_writer *writer, const struct operation *operations,
                               size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!file_counts_add(&writer->counts, &operations[i])) {
            writer->failure = ENOMEM;
            return i;
        }
        writer->counted_events++;
    }
    return count;
}

void trace_writer_add_operations(struct trace_writer *writer, const struct operation *operations,
                                 size_t count)
{
    struct summariser *summariser = writer->summariser;
    while (count > 0 && !writer->failure) {
        if (!writer->is_full && writer->operation_count >= chunk_capacity(writer)) {
            trace_writer_flush(writer);
            check_room(writer);
            continue;
        }
        size_t taken = writer->is_full
                           ? count_operations(writer, operations, count)
                           : MIN(count, chunk_capacity(writer) - writer->operation_count);
        if (!writer->is_full) {
            column_encoder_add(writer->columns, operations, taken);
            writer->operation_count += taken;
            writer->effort += (int64_t)taken;
        }
        if (summariser)
            summariser->operations(summariser, operations, taken, open_summary(writer));
        if (writer->counts.tally.entries.count >= TALLY_MAX_ENTRIES)
            flush_counts(writer);
        keep_small(writer);
        operations += taken;
        count -= taken;
    }
    if (summariser && count > 0)
        summariser->operations(summariser, operations, count, NULL);
    writer->lost_events += count;
}

/* Whether a full file can spare `bytes` for what happened since `since_ns`. It must keep room for
 * the counters and the last summary, however long the job goes on. */
static bool can_afford(const struct trace_writer *writer, uint64_t bytes, int64_t since_ns)
{
    double room =
        (double)room_beyond(writer, file_counts_bytes(&writer->counts) + 2 * writer->summary_bytes);
    return (double)(bytes * SPENT_ONE_IN) * (double)writer->watermark_ns <
           room * (double)(writer->watermark_ns - since_ns);
}

static bool is_window_due(const struct trace_writer *writer)
{
    int64_t length_ns = writer->watermark_ns - writer->window.start_ns;
    return writer->has_window && !writer->failure &&
           length_ns >= MAX(writer->watermark_ns / WINDOWS_PER_AGE, SHORTEST_WINDOW_NS) &&
           (!writer->is_full || can_afford(writer, writer->summary_bytes, writer->window.start_ns));
}

void trace_writer_advance(struct trace_writer *writer, int64_t watermark_ns)
{
    writer->watermark_ns = watermark_ns;
    if (is_window_due(writer)) {
        if (writer->is_full && watermark_ns >= 2 * writer->counts_flushed_ns &&
            can_afford(writer, file_counts_bytes(&writer->counts), writer->counts_flushed_ns))
            flush_counts(writer);
        else
            turn_window(writer);
        check_room(writer);
    }
    if (has_pending(writer) && watermark_ns - writer->flushed_ns >= FLUSH_INTERVAL_NS) {
        trace_writer_flush(writer);
        check_room(writer);
    }
}

void trace_writer_make_tail(struct trace_writer *writer, struct buffer *tail)
{
    struct buffer records = {0};
    tail->size = 0;
    if (!writer->has_window || writer->failure)
        return;
    make_summary(writer, false, &records);
    chunk_put(tail, 0, writer->watermark_ns, &records, NULL);
    records.size = 0;
    for (size_t next = 0; file_counts_encode(&writer->counts, &next, &records); records.size = 0)
        chunk_put(tail, 0, writer->watermark_ns, &records, NULL);
    buffer_free(&records);
}

void trace_writer_end_with(struct trace_writer *writer, const struct buffer *records)
{
    writer->last_records = records;
}

bool trace_writer_close(struct trace_writer *writer, const struct end_record *end,
                        struct error *error)
{
    if (writer->operation_count > 0)
        trace_writer_flush(writer);
    if (writer->has_window)
        writer->watermark_ns = MAX(writer->watermark_ns, end->time_ns);
    flush_counts(writer);
    if (writer->has_window && !writer->failure) {
        writer->window.is_last = true;
        turn_window(writer);
    }
    int failure = writer->failure;
    if (failure) {
        /* After a link to nowhere, a reader takes no summaries and so does not miss this chunk. */
        struct gap_record gap = {GAP_WRITE_FAILED, (int64_t)writer->lost_events, strerror(failure)};
        buffer_free(&writer->records);
        record_encode(&(struct record){RECORD_WINDOW_LINK}, &writer->records);
        record_encode(&(struct record){RECORD_GAP, .gap = gap}, &writer->records);
    } else if (writer->last_records) {
        buffer_put(next_records(writer), writer->last_records->bytes, writer->last_records->size);
    }
    record_encode(&(struct record){RECORD_END, .end = *end}, next_records(writer));
    int last_failure = writer->size_bytes > 0 ? write_chunk(writer, &writer->records) : 0;
    if (close(writer->descriptor) != 0 && !last_failure)
        last_failure = errno;
    free_writer(writer);
    failure = failure ? failure : last_failure;
    return !failure || error_system(error, failure, "the trace could not be written in full");
}

bool trace_append_records(const char *path, const struct buffer *records)
{
    int descriptor = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (descriptor < 0)
        return false;
    off_t size = lseek(descriptor, 0, SEEK_END);
    struct chunk_file file = {descriptor, (uint64_t)MAX(size, 0)};
    uint64_t offset = file.size_bytes;
    struct chunk_header last;
    bool ok = chunk_file_step_back(&file, &offset) &&
              !chunk_file_records(&file, offset, &last).failed &&
              offset + chunk_bytes(&last) == file.size_bytes;
    if (ok) {
        struct trace_writer writer = {.descriptor = descriptor,
                                      .size_bytes = file.size_bytes,
                                      .sequence = last.sequence + 1,
                                      .watermark_ns = last.watermark_ns};
        ok = write_chunk(&writer, records) == 0;
        buffer_free(&writer.chunk);
    }
    chunk_file_free(&file);
    return close(descriptor) == 0 && ok;
}
