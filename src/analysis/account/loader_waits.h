/* All the waits on one loader of one process, and the samples that explain them.
 *
 * Marks cut each wait into phases, whose lengths are measured. Samples then say how each phase was
 * spent. A short wait may have no sample at all, so samples are added up over all the waits, and
 * only at the end scaled to their phase's length. */
#ifndef FEEDSCOPE_ANALYSIS_ACCOUNT_LOADER_WAITS_H
#define FEEDSCOPE_ANALYSIS_ACCOUNT_LOADER_WAITS_H

#include "analysis/account/part_kind.h"
#include "base/array.h"
#include "base/map.h"

/* Traces store the numbers of these two enums. */
enum wait_phase {
    PHASE_FETCH,       /* no mark says who made the batch */
    PHASE_WORKER,      /* a worker had not finished it */
    PHASE_HANDOVER,    /* the worker had finished it */
    PHASE_FIRST_START, /* workers were starting or stopping, in the first pass */
    PHASE_RESTART,     /* or in a later one */
    WAIT_PHASES
};

/* Work in a library's native code, which no Python stack describes. */
enum native_work {
    NATIVE_NONE,
    NATIVE_BUSY,   /* the thread waited for native threads, which were on a core */
    NATIVE_IDLE,   /* it waited for a pipeline whose threads were not */
    NATIVE_INLINE, /* it ran the pipeline itself */
};

struct sampled_time {
    uint32_t stack;
    uint8_t phase, kind, place, native;
    uint8_t activity;
    uint8_t pace; /* for a worker's batch, a place in `paces`; otherwise 0 */
    double ns;
    uint64_t samples;
};

/* Batches that took about equally long to make: within a power of two. */
struct batch_group {
    uint64_t count;
    double work_ns;
    /* Of those that were waited for long. Where workers pause together, only the first one's is. */
    uint64_t long_waits;
    double long_wait_ns;
    double longest_wait_ns;
    struct sampled_time cause; /* the most common in that wait; its `ns` is 0 if there is none */
};

/* Workers' batches that took equally long to make, within half a power of two. They count as alike,
 * so the samples of all of them explain the wait for any. When workers keep in step, only one of
 * them is ever waited for, and its samples alone would be few. */
struct batch_pace {
    double work_ns, wait_ns;
    double held_up_ns; /* the sampled part of their hand-overs that the worker's next batch took */
};

enum { BATCH_GROUPS = 63, RECENT_BATCHES = 64 };

struct loader_waits {
    uint32_t recording;
    int64_t pid, number;
    bool runs_stages, runs_loop, has_workers;

    double phase_ns[WAIT_PHASES];
    ARRAY(struct sampled_time) times;
    struct map time_places; /* plus one */
    ARRAY(struct batch_pace) paces;
    ARRAY(double) stage_ns;     /* by the stage's place */
    double stageless_ns;        /* the pipeline's work that is no one stage's */
    struct batch_group *groups; /* BATCH_GROUPS of them, or NULL */
    bool knows_batch_work;      /* from the workers' marks, and not from the time between batches */
    double unfinished_ns;       /* of a wait that never ended */

    uint64_t passes, batches, batches_in_pass;
    int64_t recent_ns[RECENT_BATCHES];            /* when batches came, by their count */
    int64_t empty_workers_in_pass, empty_workers; /* that ended with no batch; the most in a pass */
};

/* Adds `time` to the entry with the same stack, phase, kind and so on. False when out of memory. */
bool loader_waits_add_time(struct loader_waits *waits, struct sampled_time time);

/* Notes a worker's batch, and gives its pace, or 0 when out of memory. */
uint8_t loader_waits_add_pace(struct loader_waits *waits, int64_t work_ns, double wait_ns);

/* The wait that these samples stand for, before they are scaled to their phase. `held_up_scale` is
 * that of the hand-over's samples. */
double loader_waits_time_of(const struct loader_waits *waits, const struct sampled_time *time,
                            double held_up_scale);

/* Notes a batch that took `work_ns` to make. False when out of memory. */
bool loader_waits_add_batch(struct loader_waits *waits, int64_t work_ns, double wait_ns,
                            struct sampled_time cause);

/* These add sums that were made elsewhere, and are false when out of memory. */
bool loader_waits_join_pace(struct loader_waits *waits, uint8_t place, struct batch_pace pace);
bool loader_waits_join_group(struct loader_waits *waits, size_t place, struct batch_group group);
/* `other` is about the same loader. */
bool loader_waits_join(struct loader_waits *waits, const struct loader_waits *other);

bool loader_waits_has_sums(const struct loader_waits *waits);

/* Sets the sums to zero, and keeps what is needed to split the next wait. */
void loader_waits_clear(struct loader_waits *waits);

void loader_waits_free(struct loader_waits *waits);

#endif
