/* Samples wait here for a moment before they enter the trace, in time order.
 *
 * The kernel does not say which call a running thread is in. The tracer does, once the call has
 * ended, so a held sample that falls inside one becomes a sample of a file or of the network. */
#ifndef FEEDSCOPE_CAPTURE_STACKS_HELD_SAMPLES_H
#define FEEDSCOPE_CAPTURE_STACKS_HELD_SAMPLES_H

#include "capture/intake/intake.h"
#include "capture/stacks/inferred_waits.h"
#include "capture/stacks/input_waits.h"

/* Zero it, and set up `inferred`. */
struct held_samples {
    ARRAY(struct stack_sample_record) samples;
    int64_t released_ns;
    uint64_t additions;
    struct inferred_waits inferred;
    ARRAY(struct held_thread {
        int64_t tid;
        int64_t next_ns;    /* no call that ends before this has a sample in it */
        uint64_t additions; /* when that was found */
    })
    threads; /* by the intake's id */
};

/* A sample from before the last release gets that time. Its callee is not kept. */
void held_samples_add(struct held_samples *held, const struct stack_sample_record *sample);

void held_samples_add_thread(struct held_samples *held, uint32_t thread, int64_t tid);
void held_samples_match(struct held_samples *held, const struct operation *operations,
                        size_t count);

/* Writes the samples from up to that time, each with the loader that it waits for. */
void held_samples_release(struct held_samples *held, struct intake *intake,
                          struct input_waits *waits, int64_t until_ns);

void held_samples_free(struct held_samples *held);

#endif
