/* Two waits that the kernel's word on a thread does not show, and that operations do.
 *
 * A thread that runs inside a page fault looks like one that computes. Where faults are not timed,
 * a running sample counts as a fault if the thread has been seen asleep in one at the same place,
 * up to the time that it spent in the kernel while it had faults.
 *
 * A thread that sleeps while a native client fetches for it looks like one that waits for a lock.
 * Its sample gets a flag if a thread without Python awaited a reply at the time. */
#ifndef FEEDSCOPE_CAPTURE_STACKS_INFERRED_WAITS_H
#define FEEDSCOPE_CAPTURE_STACKS_INFERRED_WAITS_H

#include "capture/intake/known_threads.h"

struct awaited_reply {
    int64_t pid, start_ns, end_ns;
};

/* Zero it and set `known`. */
struct inferred_waits {
    struct known_threads *known;
    struct map kernel_ns; /* by tid: what is left to count as faults */
    struct map faulting_stacks;
    struct map python_threads; /* by tid */
    struct map asked_ns;       /* by socket: since when it has awaited a reply */
    ARRAY(struct awaited_reply) replies;
};

/* Takes an operation on a socket, or a fault. */
void inferred_waits_add(struct inferred_waits *waits, const struct operation *operation);

/* Samples must come in order of time, after the operations of their time. */
void inferred_waits_judge(struct inferred_waits *waits, struct stack_sample_record *sample);

void inferred_waits_free(struct inferred_waits *waits);

#endif
