/* The recent past of each thread of one recording: its samples, and the batches that it made and
 * received. A wait is recorded only when it ends, so this is kept until then. Its size is bounded.
 */
#ifndef FEEDSCOPE_ANALYSIS_ACCOUNT_THREAD_HISTORY_H
#define FEEDSCOPE_ANALYSIS_ACCOUNT_THREAD_HISTORY_H

#include "base/array.h"
#include "base/map.h"
#include "trace/record.h"

struct past_sample {
    int64_t time_ns;
    float ns;          /* that it stands for */
    float queue_share; /* of the time that the thread could run, the part without a core */
    uint32_t stack;
    uint8_t activity;
    bool has_run;        /* since the sample before */
    bool awaits_reply;   /* as STACK_AWAITS_REPLY */
    bool native_is_busy; /* the process's native threads were on a core */
};

struct past_batch {
    int64_t start_ns, end_ns, number;
};

struct thread_history {
    int64_t pid, tid;
    int64_t last_ns;                   /* of any record about it */
    ARRAY(struct past_sample) samples; /* in order of time */
    ARRAY(struct past_batch) made;
    ARRAY(struct received_batch_record) received;
    /* For a worker: the thread that last took a batch from it, and the loader that was for. */
    int64_t taker_tid, loader;
};

/* Zeroed, it is empty. */
struct thread_histories {
    ARRAY(struct thread_history *) list;
    struct map places; /* by tid, plus one */
};

/* These are false only when out of memory. `stack` is the sample's place in a stack table. */
bool histories_add_sample(struct thread_histories *histories,
                          const struct stack_sample_record *sample, uint32_t stack);
bool histories_add_made(struct thread_histories *histories, const struct made_batch_record *made);
bool histories_add_received(struct thread_histories *histories,
                            const struct received_batch_record *received);

/* NULL if nothing is known of the thread. It lasts until histories_forget. */
struct thread_history *histories_find(struct thread_histories *histories, int64_t tid);

/* Drops what lies before this time, and the threads that leaves empty. */
void histories_forget(struct thread_histories *histories, int64_t before_ns);

void histories_free(struct thread_histories *histories);

/* The place of the first sample after this time, which may be their count. */
size_t history_first_after(const struct thread_history *thread, int64_t time_ns);

/* The last batch with this number that was made by this time, or NULL. */
const struct past_batch *history_batch(const struct thread_history *thread, int64_t number,
                                       int64_t by_ns);

#endif
