/* Looking at one thread: its state, its clocks and its stack, which together make a sample. */
#ifndef FEEDSCOPE_CAPTURE_STACKS_SAMPLED_THREAD_H
#define FEEDSCOPE_CAPTURE_STACKS_SAMPLED_THREAD_H

#include "capture/stacks/stack_namer.h"
#include "system/thread_watch.h"

/* What all looks share. Only the sampler's thread uses it. */
struct sampling {
    int64_t origin_ns; /* on the monotonic clock; all other times count from it */
    int64_t usual_pause_ns;
    int64_t job_cpu_ns;
    int64_t spare_descriptors;
    struct outbox *outbox;
    struct buffer scratch;
    struct job_memory memory;
    struct python_stack frames;
    struct named_stack stack;
    struct stack_namer namer;
};

/* What the looks at a process's threads share. */
struct thread_group {
    pid_t pid;
    int64_t rank;
    bool has_python; /* its stacks can be read */
    struct interpreter python;
    int64_t cpu_ns, native_cpu_ns; /* so far */
    int64_t python_cpu_ns;         /* the sum of what the sampled threads' clocks have shown */
    int64_t earlier_look_ns;       /* at the process, before this one */
    struct python_thread newest;   /* as last seen */
    bool saw_newest;               /* in this look */
    bool needs_listing;
    uint64_t whole_stacks, torn_stacks;
};

struct sampled_thread {
    struct thread_watch watch;
    struct python_thread python; /* its state is 0 if it has none */
    bool was_seen, lacks_calls, lacks_clocks;
    struct thread_call call;
    struct thread_clocks clocks;
    unsigned still_looks; /* in a row, that found that it had not run */
    float idleness;       /* a slow average of the looks that found it asleep where it was before */
    bool was_dormant;     /* until its latest look */
    bool is_importing;
    uint64_t bottom;
    struct python_frame held_frame; /* its innermost, if it had the GIL at the last look */
    /* Its last sample, and the process's clocks then. */
    struct stack_sample_record last;
    int64_t told_cpu_ns, told_native_cpu_ns;
    int64_t known_ns;                /* it stayed as in that sample until at least this time */
    struct stack_sample_record next; /* from a look, until sampled_thread_tell */
    bool has_next;
    /* A native thread may keep a thread state while it runs no Python. That time gets no sample. */
    bool last_is_native, next_is_native;
    struct footprint footprint;
};

/* Its first sample stands for the time since the group's earlier look. NULL when out of memory. */
struct sampled_thread *sampled_thread_new(struct sampling *sampling,
                                          const struct thread_group *group, pid_t tid);

/* False if the thread has ended. */
bool sampled_thread_look(struct sampling *sampling, struct thread_group *group,
                         struct sampled_thread *thread);

/* Sends a peek record if the thread has run since its last look. Its samples are not affected. */
void sampled_thread_peek(struct sampling *sampling, const struct thread_group *group,
                         struct sampled_thread *thread);

/* Whether it has slept through several looks. */
bool sampled_thread_is_dormant(const struct sampled_thread *thread);

/* Whether it is a side thread that is nearly always asleep in one place, though it often wakes for
 * a moment, as the feeder of a queue does. Few looks are enough for that. */
bool sampled_thread_is_light(const struct sampled_thread *thread);

/* Once the group's clocks are up to date: sends what the look found. While a thread does not run,
 * several looks make one sample. */
void sampled_thread_tell(struct sampling *sampling, const struct thread_group *group,
                         struct sampled_thread *thread);

/* Sends what is left, and frees the thread. */
void sampled_thread_end(struct sampling *sampling, const struct thread_group *group,
                        struct sampled_thread *thread);

#endif
