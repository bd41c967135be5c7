/* What a recorder notes while it watches its job: waits that go on, stalls, and its status.
 *
 * The status is not part of the trace's course. A recorder replaces it every second, in a file of
 * its own (trace/side_files.h), and only the last one is stored. Numbers may be NOT_KNOWN. */
#ifndef FEEDSCOPE_TRACE_LIVE_RECORDS_H
#define FEEDSCOPE_TRACE_LIVE_RECORDS_H

#include "trace/job_record.h"

/* A process makes batches for the origin's from now on. */
struct worker_start_record {
    struct record_origin origin;
    int64_t pid;
    int64_t number; /* as its loader counts, from 0 */
};

/* The origin's thread has been waiting for a batch since the origin's time. If nothing more comes
 * of that loader, and the recorder never finished, the wait lasted to the end. */
struct open_wait_record {
    struct record_origin origin;
    int64_t loader;
};

/* What the origin's thread was doing between two of its samples, which in an old job are far apart.
 * It stands for no time, and is never stored. */
struct peek_record {
    struct record_origin origin;
    int64_t stack, activity;
};

/* Traces store these numbers. */
enum stall_cause {
    STALL_BLOCKED = 1,
    STALL_FORKED_LOCK,
    STALL_IN_READ,
    STALL_IN_REQUEST,
    STALL_DIED,
    STALL_NO_MEMORY,
    STALL_NOT_HANDED_OVER,
    STALL_COMPUTING,
    STALL_IN_COLLECTIVE,
    STALL_STOPPED,
    STALL_RANK_ENDED,
    STALL_CAUSES
};

/* The origin's process has had no batch since the origin's time. A later record of the same
 * process and time replaces this one. */
struct stall_record {
    struct record_origin origin;
    int64_t length_ns; /* so far */
    int64_t has_ended; /* a batch came after all */
    int64_t is_wait;   /* the process was waiting for a batch, and not elsewhere */
    int64_t cause;
    const char *description; /* whole sentences */
    const char *site;
};

enum status_span { SPAN_MINUTE, SPAN_RUN, STATUS_SPANS };

/* Times are the means over a recorder's training processes, and bytes their sums. */
struct status_figures {
    int64_t length_ns; /* of the loop */
    int64_t steps, wait_ns;
    int64_t kind_ns[8]; /* of the wait, by enum part_kind */
    int64_t bytes_ns;   /* the time in which the next were counted */
    int64_t bytes_read, storage_bytes, cached_bytes, network_bytes;
};

/* The first record of a status. */
struct status_record {
    int64_t unix_ns, age_ns;
    int64_t has_ended;
    int64_t rank; /* the recorder's own */
    int64_t trainers;
    struct status_figures figures[STATUS_SPANS];
    const char *host;
};

/* One of the largest parts of the wait, or with the kind NOT_KNOWN all the others. */
struct status_part_record {
    int64_t span, kind, ns;
    const char *function, *site, *description;
};

/* How a training process stands. Of those that are stalled, the later is blamed first. */
enum trainer_state {
    TRAINER_GOES_ON,
    TRAINER_IS_BUSY, /* a batch is overdue, but CPU time or bytes advance */
    TRAINER_IN_COLLECTIVE,
    TRAINER_IS_STUCK,   /* elsewhere in its loop */
    TRAINER_IS_STARVED, /* it is waiting for a batch */
    TRAINER_HAS_ENDED,
};

/* A training process. Its workers follow it. */
struct status_trainer_record {
    int64_t pid, rank;
    int64_t steps[STATUS_SPANS], length_ns[STATUS_SPANS], wait_ns[STATUS_SPANS];
    int64_t since_batch_ns;
    int64_t state, cause; /* enum trainer_state, and for a stall enum stall_cause */
    const char *doing, *site;
    const char *stall, *stall_site; /* as in a stall record, or "" */
};

struct status_worker_record {
    int64_t pid, tid, number;
    int64_t batches;
    const char *doing, *site;
};

/* The first record of the latest diagnosis of a job that runs. */
struct status_verdict_record {
    int64_t unix_ns;
    int64_t wait_ns, cost_ns, cost_is_upper_bound;
    const char *verdict, *headline;
};

struct status_finding_record {
    int64_t lost_ns;
    const char *id, *severity, *title, *evidence, *fix;
};

/* As EVERY_RECORD in trace/record.h. */
// clang-format off
#define EVERY_WATCH_RECORD(X) \
    X(80, WORKER_START, worker_start, 0) \
    X(81, OPEN_WAIT,    open_wait,    0) \
    X(82, STALL,        stall,        2) \
    X(89, PEEK,         peek,         0)

#define EVERY_STATUS_RECORD(X) \
    X(83, STATUS,         status,         1) \
    X(84, STATUS_PART,    status_part,    3) \
    X(85, STATUS_TRAINER, status_trainer, 4) \
    X(86, STATUS_WORKER,  status_worker,  2) \
    X(87, STATUS_VERDICT, status_verdict, 2) \
    X(88, STATUS_FINDING, status_finding, 5)
// clang-format on

#endif
