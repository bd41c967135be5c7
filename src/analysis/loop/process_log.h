/* What each process did apart from taking batches: its updates of a model, and what its stack
 * samples show. */
#ifndef FEEDSCOPE_ANALYSIS_LOOP_PROCESS_LOG_H
#define FEEDSCOPE_ANALYSIS_LOOP_PROCESS_LOG_H

#include "base/array.h"
#include "base/map.h"
#include "trace/record.h"

/* The samples with a stack that the training thread had after its first update. */
struct sample_coverage {
    int64_t count, ns;
};

struct process_log {
    int64_t first_record_ns;
    /* Its main thread's time in loops of the job's code, before its batches and after them. */
    int64_t looped_before_ns, looped_after_ns;
    int64_t last_seen_ns; /* its last sample, or its last with a stack if it has any */
    int64_t first_batch_ns, last_batch_ns;
    bool has_stacks, has_batches;

    int64_t steps; /* as its updates show them: several optimizers may share one */
    int64_t first_update_ns, last_update_ns, update_tid;
    bool is_tentative;
    struct sample_coverage coverage, coverage_at_update;

    int64_t input_loader; /* the number of the loader that stands for its input statements, or 0 */
    int64_t input_outcome;
    const char *input_reason;
};

struct process_logs {
    ARRAY(struct process_log) list;
    struct map places;           /* by process key: a place in the list, plus one */
    struct map updater_steps;    /* the last step that each updater had a part in */
    struct map updating_threads; /* by the key of a recording and a tid */
    struct map looping;          /* the frames and stacks that are within a loop of the job's */
};

/* Each is valid until the next process is added. NULL if out of memory, or if there is none. */
struct process_log *process_logs_add(struct process_logs *logs, uint32_t recording,
                                     const struct record_origin *origin);
struct process_log *process_logs_find(struct process_logs *logs, uint32_t recording, int64_t pid);

/* Takes an update, a frame, a stack, a stack sample or a progress record. False when out of memory.
 */
bool process_logs_take(struct process_logs *logs, struct process_log *log, uint32_t recording,
                       const struct record *record);

/* What a summary has in place of the updates and samples so far. */
struct progress_record process_log_progress(const struct process_log *log,
                                            struct record_origin origin);

/* Says that the process has a loader, so that its tentative updates no longer count. */
void process_log_take_batch(struct process_log *log, int64_t asked_ns);

bool process_logs_thread_updates(struct process_logs *logs, uint32_t recording, int64_t tid);

void process_logs_free(struct process_logs *logs);

#endif
