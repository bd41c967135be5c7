/* Records: everything in a trace that is not an operation.
 *
 * A record is some 64-bit numbers followed by some texts. Either list may grow at its end in a
 * later release: a reader ignores what it does not know, and takes 0 or "" for what is absent. */
#ifndef FEEDSCOPE_TRACE_RECORD_H
#define FEEDSCOPE_TRACE_RECORD_H

#include "base/buffer.h"
#include "base/cursor.h"
#include "trace/audit_records.h"
#include "trace/content.h"
#include "trace/counters.h"
#include "trace/device_records.h"
#include "trace/live_records.h"
#include "trace/loader_records.h"
#include "trace/mark.h"
#include "trace/object_request.h"
#include "trace/profile_records.h"
#include "trace/sample.h"
#include "trace/step_records.h"
#include "trace/summary_records.h"
#include "trace/survey.h"

#define NOT_KNOWN INT64_C(-1)

struct setting_record {
    const char *key; /* may be repeated */
    const char *value;
};

/* One program in one process: an exec starts a new record with the same pid. */
struct process_record {
    int64_t id, pid, parent_pid;
    int64_t rank;       /* or NOT_KNOWN */
    int64_t rank_count; /* of its launch, or 0 */
    const char *name;
};

struct thread_record {
    int64_t id, process, tid;
};

enum file_flag {
    FILE_USED =
        1, /* a file that the job had open, as opposed to a directory or a name that it tried */
    FILE_DIRECTORY = 2,
    FILE_READ = 4,
    FILE_WRITTEN = 8,
    FILE_STORAGE_KNOWN = 16, /* its file system counts bytes fetched from storage */
    FILE_MAPPED = 32,
    FILE_SOCKET = 64,             /* trace/endpoint.h reads its path */
    FILE_PROCESS = 128,           /* `process:PID`, or `process:PROGRAM` for an exec */
    FILE_OBJECT = 256,            /* its path is a URL */
    FILE_HOST = 512,              /* `https://HOST`, for the requests that fetched no data */
    FILE_STORAGE_AT_LEAST = 1024, /* its file system may count only a part of what it fetches */
    FILE_FAULTS_POOLED = 2048,    /* its page faults are charged to a stand-in */
    FILE_STAND_IN =
        4096, /* for mapped files whose faults cannot be told apart; its path is a glob */
};

/* With an empty path, it adds to what an earlier record said. */
struct file_record {
    int64_t id, flags;
    int64_t size_bytes; /* when it was opened, or NOT_KNOWN */
    const char *path;
};

enum alias_kind {
    ALIAS_LINK,    /* the job reached the file by this path, through a symbolic link */
    ALIAS_RENAMED, /* the job gave the file this name */
};

struct alias_record {
    int64_t file, kind;
    const char *path;
};

/* Adds to earlier counters. The thread represents its whole rank. */
struct counters_record {
    int64_t file, thread, layer;
    struct counters counters;
};

/* Something that the trace lacks. trace/gap.h has the causes and what `count` counts. */
struct gap_record {
    int64_t cause, count;
    const char *subject;
};

/* What the kernel counted for a process, with the children that it waited for. */
struct process_counts {
    int64_t bytes_read, bytes_written; /* by calls, on pipes and sockets too */
    int64_t storage_bytes_read, storage_bytes_written;
    int64_t page_faults;
    int64_t peak_memory_bytes; /* resident, with mapped files; 0 if it is not known */
};

static inline void process_counts_subtract(struct process_counts *counts,
                                           const struct process_counts *part)
{
    /* The job can write anything into the pool, so these may wrap. */
    __builtin_sub_overflow(counts->bytes_read, part->bytes_read, &counts->bytes_read);
    __builtin_sub_overflow(counts->bytes_written, part->bytes_written, &counts->bytes_written);
    __builtin_sub_overflow(counts->storage_bytes_read, part->storage_bytes_read,
                           &counts->storage_bytes_read);
    __builtin_sub_overflow(counts->storage_bytes_written, part->storage_bytes_written,
                           &counts->storage_bytes_written);
    __builtin_sub_overflow(counts->page_faults, part->page_faults, &counts->page_faults);
}

/* One run of a program that no tracer saw, and that the kernel's counts describe. They may be too
 * high, but not too low. A run without counts is stored as a gap. */
struct untraced_record {
    int64_t cause; /* GAP_STATIC or GAP_NOT_ATTACHED */
    int64_t start_ns, end_ns;
    struct process_counts counts;
    const char *program;
};

/* The last record of a recorder that finished. */
struct end_record {
    int64_t time_ns;
    int64_t exit_code, signal; /* one is NOT_KNOWN */
    /* The kernel's totals for the job, or NOT_KNOWN. */
    int64_t kernel_bytes_read, kernel_bytes_written, kernel_storage_bytes_read;
    /* What the tracer saw of each, with filtered files, pipes and sockets. */
    int64_t seen_bytes_read, seen_bytes_written, seen_storage_bytes_read;
};

/* Number, constant, member, how many texts end it. Traces store the number. */
// clang-format off
#define EVERY_RECORD(X) \
    X(1, SETTING,  setting,  2) \
    X(2, PROCESS,  process,  1) \
    X(3, THREAD,   thread,   0) \
    X(4, FILE,     file,     1) \
    X(5, ALIAS,    alias,    1) \
    X(6, COUNTERS, counters, 0) \
    X(7, GAP,      gap,      1) \
    X(8, END,      end,      0) \
    X(9, MARK,     mark,     2) \
    X(10, SAMPLE,  sample,   1) \
    X(11, CONTENT, content,  1) \
    X(12, UNTRACED, untraced, 1) \
    X(13, LISTING, listing,  2) \
    X(14, GROUP,   group,    1) \
    X(15, SHARD,   shard,    1) \
    X(16, PLACES,  places,   0) \
    EVERY_WINDOW_RECORD(X) \
    EVERY_STATUS_RECORD(X) \
    EVERY_JOB_RECORD(X)

/* Those that begin with an origin, as trace/job_record.h describes. */
#define EVERY_JOB_RECORD(X) \
    EVERY_SUM_RECORD(X) \
    EVERY_WATCH_RECORD(X) \
    EVERY_LOADER_RECORD(X) \
    EVERY_STEP_RECORD(X) \
    EVERY_DEVICE_RECORD(X) \
    EVERY_REMOTE_RECORD(X) \
    EVERY_AUDIT_RECORD(X) \
    EVERY_PROFILE_RECORD(X)

#define X(number, constant, member, texts) RECORD_##constant = (number),
enum record_kind { RECORD_UNKNOWN = 0, EVERY_RECORD(X) };
#undef X
// clang-format on

struct record {
    enum record_kind kind;
    union {
        struct record_origin origin; /* of any job record */
#define X(number, constant, member, texts) struct member##_record member;
        EVERY_RECORD(X)
#undef X
    };
};

enum { RECORD_MOST_TEXTS = 48 };

struct record_layout {
    size_t numbers, texts;
};

/* Both counts are 0 for a kind that this release does not know. */
struct record_layout record_layout_of(uint64_t kind);

/* A record's fields by position. The index must be within the layout of its kind. */
int64_t record_number(const struct record *record, size_t index);
void record_set_number(struct record *record, size_t index, int64_t value);
const char *record_text(const struct record *record, size_t index);
void record_set_text(struct record *record, size_t index, const char *text);

bool record_is_job_record(uint64_t kind);

/* Makes a job record, with a zeroed origin, from bytes that a job sent: the numbers that follow the
 * origin, 8 bytes each, and then the texts, each ended by NUL. The texts are borrowed. False unless
 * the kind is a job record's and the bytes are exactly its fields. */
bool record_from_job(struct record *record, uint64_t kind, size_t number_count,
                     struct cursor fields);

/* A NULL text is written as "". */
void record_encode(const struct record *record, struct buffer *out);

/* Texts are borrowed from the cursor's bytes. A kind from a later release gives RECORD_UNKNOWN.
 * False if the bytes are not a record. */
bool record_decode(struct cursor *in, struct record *record);

/* For passing over a record without decoding it. */
static inline uint64_t record_next_kind(struct cursor in)
{
    return cursor_varint(&in);
}

static inline void record_skip(struct cursor *in)
{
    cursor_varint(in);
    cursor_take(in, cursor_varint(in));
}

#endif
