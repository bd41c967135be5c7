#include "capture/stacks/sampled_thread.h"

#include "base/clock.h"
#include "capture/stacks/activity.h"

#include <errno.h>
#include <string.h>

#define LONGEST_STILL_SAMPLE_NS (200 * NS_PER_MS)
#define LIGHT_IDLENESS 0.6F
#define MOST_DELAY_NS (400 * NS_PER_MS)
#define LONG_CALL_NS NS_PER_MS
enum { DORMANT_LOOKS = 6, STACK_TRIES = 3, KEPT_FILES = 2, LEAST_LOOKS_IN_STILL_SAMPLE = 4 };

struct sampled_thread *sampled_thread_new(struct sampling *sampling,
                                          const struct thread_group *group, pid_t tid)
{
    struct sampled_thread *thread = calloc(1, sizeof *thread);
    if (!thread)
        return NULL;
    thread->watch = thread_watch_start(group->pid, tid, sampling->spare_descriptors >= KEPT_FILES);
    sampling->spare_descriptors -= thread->watch.keeps_files ? KEPT_FILES : 0;
    thread->idleness = LIGHT_IDLENESS * 0.75F;
    thread->last.origin.time_ns = thread->known_ns = group->earlier_look_ns;
    return thread;
}

/* After a file could not be read: false if the thread has ended. Otherwise the kernel refuses. */
static bool do_without(struct sampling *sampling, const struct sampled_thread *thread, bool *lacks,
                       enum stack_trouble trouble)
{
    int failure = errno;
    if (failure == ESRCH || !thread_watch_read_state(&thread->watch, &sampling->scratch))
        return false;
    struct error cause;
    error_format(&cause, failure, "%s could not be read",
                 trouble == TROUBLE_NO_CALLS ? "a thread's system call" : "schedstat");
    outbox_note_trouble(sampling->outbox, trouble, thread->watch.pid, cause.message);
    return *lacks = true;
}

/* A thread that has the GIL runs Python, unless it has worked since the last look and is at the
 * same instruction. Then the time is that one native operation's. */
static int64_t find_state(const struct thread_group *group, struct sampled_thread *thread,
                          const struct python_frame *frame,
                          const struct stack_sample_record *sample, int64_t worked_ns)
{
    struct python_frame before = thread->held_frame;
    thread->held_frame = (struct python_frame){0};
    if (sample->activity != ACTIVITY_RUNNING ||
        interpreter_gil_holder(&group->python) != thread->python.state)
        return 0;
    if (sample->stack)
        thread->held_frame = *frame;
    if (!sample->stack || before.code != frame->code || before.offset != frame->offset)
        return STATE_IN_PYTHON;
    return worked_ns >= LONG_CALL_NS ? STATE_IN_NATIVE_CALL : thread->last.state;
}

static void read_stack(struct sampling *sampling, struct thread_group *group,
                       struct sampled_thread *thread, struct stack_sample_record *sample,
                       int64_t worked_ns)
{
    const struct interpreter *python = &group->python;
    const struct stack_request request = {python, sample->origin,
                                          sample->activity == ACTIVITY_RUNNING, &thread->bottom};
    bool is_whole = false;
    for (int tries = 0; !is_whole && tries < STACK_TRIES; tries++) {
        if (tries > 0)
            job_memory_begin(&sampling->memory, group->pid, &thread->footprint);
        if (!interpreter_has_thread(python, &thread->python))
            break;
        is_whole =
            frames_read(python, thread->python.state, &sampling->frames) &&
            stack_namer_name(&sampling->namer, &request, &sampling->frames, &sampling->stack);
        if (!is_whole)
            job_memory_note_footprint(&sampling->memory, &thread->footprint);
    }
    if (!is_whole)
        sampling->stack.id = 0, sampling->stack.count = 0, sampling->stack.is_importing = false;
    sample->stack = sampling->stack.id;
    sample->state = find_state(group, thread, &sampling->frames.frames[0], sample, worked_ns);
    thread->is_importing = sampling->stack.is_importing;
    group->whole_stacks += sample->stack != 0;
    group->torn_stacks += !is_whole;
    thread->next_is_native = is_whole && !sample->stack && (sample->flags & STACK_SIDE_THREAD);
    struct python_thread newest = interpreter_newest_thread(python);
    group->needs_listing |=
        !is_whole || newest.state != group->newest.state || newest.pthread != group->newest.pthread;
    group->saw_newest = true;
    if (is_whole)
        job_memory_note_footprint(&sampling->memory, &thread->footprint);
}

/* The clocks of a thread that is new to the sampler count from its start. If that was long ago, as
 * when a native thread calls into Python, its state now has to stand for the interval. */
static struct thread_clocks first_share(struct thread_clocks all, int64_t interval_ns, bool runs)
{
    int64_t ready_ns = all.cpu_ns + all.queue_ns;
    if (ready_ns <= interval_ns)
        return all;
    double share = runs ? (double)interval_ns / (double)ready_ns : 0;
    return (struct thread_clocks){(int64_t)((double)all.cpu_ns * share),
                                  (int64_t)((double)all.queue_ns * share),
                                  (int64_t)((double)all.runs * share)};
}

static void add_clocks(struct thread_group *group, struct sampled_thread *thread,
                       struct thread_clocks now, struct stack_sample_record *sample)
{
    const struct thread_clocks *before = &thread->clocks;
    struct thread_clocks added = {now.cpu_ns - before->cpu_ns, now.queue_ns - before->queue_ns,
                                  now.runs - before->runs};
    if (!thread->was_seen)
        added = first_share(now, sample->origin.time_ns - thread->known_ns,
                            sample->activity == ACTIVITY_RUNNING);
    sample->thread_cpu_ns = MAX(added.cpu_ns, 0);
    sample->queue_ns = MAX(added.queue_ns, 0);
    sample->runs = MAX(added.runs, 0);
    group->python_cpu_ns += thread->next_is_native ? 0 : sample->thread_cpu_ns;
    thread->clocks = now;
}

static void note_idleness(struct sampled_thread *thread, bool is_idle)
{
    thread->idleness += ((float)is_idle - thread->idleness) / 8;
}

bool sampled_thread_look(struct sampling *sampling, struct thread_group *group,
                         struct sampled_thread *thread)
{
    struct thread_watch *watch = &thread->watch;
    struct thread_clocks clocks = {0};
    struct thread_call call = {CALL_NONE_ASLEEP};
    if ((!thread->lacks_clocks && !thread_watch_read_clocks(watch, &clocks) &&
         !do_without(sampling, thread, &thread->lacks_clocks, TROUBLE_NO_CLOCKS)) ||
        (!thread->lacks_calls && !thread_watch_read_call(watch, &call) &&
         !do_without(sampling, thread, &thread->lacks_calls, TROUBLE_NO_CALLS)))
        return false;
    /* A thread that is stopped, or that has ended, is in no call either. */
    char state = 'S';
    if (call.number == CALL_NONE_ASLEEP &&
        !(state = thread_watch_read_state(watch, &sampling->scratch)))
        return false;
    int64_t now_ns = clock_monotonic_ns() - sampling->origin_ns;
    if (thread->was_seen && clocks.runs > 0 && state != 'R' && call.number != CALL_NONE_RUNNING &&
        thread->last.activity != ACTIVITY_RUNNING &&
        memcmp(&clocks, &thread->clocks, sizeof clocks) == 0 &&
        memcmp(&call, &thread->call, sizeof call) == 0) {
        thread->still_looks += thread->still_looks < DORMANT_LOOKS;
        thread->known_ns = now_ns;
        note_idleness(thread, true);
        return true;
    }
    struct stack_sample_record *sample = &thread->next;
    *sample = (struct stack_sample_record){
        .origin = {now_ns, group->pid, watch->tid, group->rank},
        .tid = watch->tid,
        .flags = watch->tid == group->pid ? 0 : STACK_SIDE_THREAD,
        .activity = activity_of_state(state),
        .callee = "",
    };
    thread->next_is_native = false;
    bool has_stack = group->has_python && thread->python.state;
    job_memory_begin(&sampling->memory, group->pid, has_stack ? &thread->footprint : NULL);
    if (!thread->lacks_calls && sample->activity == ACTIVITY_UNKNOWN)
        sample->activity =
            activity_of_call(&call, &sampling->memory, group->has_python ? &group->python : NULL,
                             &sampling->scratch);
    if (has_stack)
        read_stack(sampling, group, thread, sample, clocks.cpu_ns - thread->clocks.cpu_ns);
    add_clocks(group, thread, clocks, sample);
    thread->call = call;
    note_idleness(thread, sample->activity != ACTIVITY_RUNNING &&
                              sample->stack == thread->last.stack &&
                              sample->thread_cpu_ns * 8 < now_ns - thread->known_ns);
    thread->was_dormant = sampled_thread_is_dormant(thread);
    thread->still_looks = 0;
    return thread->has_next = thread->was_seen = true;
}

void sampled_thread_peek(struct sampling *sampling, const struct thread_group *group,
                         struct sampled_thread *thread)
{
    struct thread_group group_copy = *group;
    struct sampled_thread copy = *thread;
    if (sampled_thread_look(sampling, &group_copy, &copy) && copy.has_next && !copy.next_is_native)
        outbox_add(sampling->outbox,
                   &(struct record){RECORD_PEEK, .peek = {copy.next.origin, copy.next.stack,
                                                          copy.next.activity}});
    thread->watch = copy.watch; /* It may have opened files. */
}

bool sampled_thread_is_dormant(const struct sampled_thread *thread)
{
    return thread->still_looks >= DORMANT_LOOKS;
}

bool sampled_thread_is_light(const struct sampled_thread *thread)
{
    return thread->watch.tid != thread->watch.pid && thread->idleness > LIGHT_IDLENESS;
}

/* `until_ns` is the time that the group's clocks have reached. */
static void send(struct sampling *sampling, const struct thread_group *group,
                 struct sampled_thread *thread, struct stack_sample_record sample, int64_t until_ns)
{
    sample.origin.rank = group->rank;
    sample.interval_ns = sample.origin.time_ns - thread->last.origin.time_ns;
    double share =
        (double)sample.interval_ns / (double)MAX(until_ns - thread->last.origin.time_ns, 1);
    sample.cpu_ns = (int64_t)((double)(group->cpu_ns - thread->told_cpu_ns) * share);
    sample.native_cpu_ns =
        (int64_t)((double)(group->native_cpu_ns - thread->told_native_cpu_ns) * share);
    thread->told_cpu_ns += sample.cpu_ns;
    thread->told_native_cpu_ns += sample.native_cpu_ns;
    thread->last = sample;
    thread->known_ns = sample.origin.time_ns;
    /* With long pauses, a sample can end at the look before. It must not trail the marks so far. */
    sample.origin.time_ns = MAX(sample.origin.time_ns, until_ns - MOST_DELAY_NS);
    if (!thread->last_is_native)
        outbox_add(sampling->outbox, &(struct record){RECORD_STACK_SAMPLE, .stack_sample = sample});
}

static void send_still_time(struct sampling *sampling, const struct thread_group *group,
                            struct sampled_thread *thread, int64_t until_ns)
{
    struct stack_sample_record sample = thread->last;
    if (thread->known_ns <= sample.origin.time_ns)
        return;
    sample.origin.time_ns = thread->known_ns;
    sample.thread_cpu_ns = sample.queue_ns = sample.runs = 0;
    send(sampling, group, thread, sample, until_ns);
}

/* A dormant thread that has woken may have been passed over in the last few looks. Giving all that
 * time to its new state would favour that state. If it runs, its clocks say since when; otherwise
 * the middle is the best estimate. */
static int64_t time_of_waking(const struct thread_group *group, const struct sampled_thread *thread)
{
    const struct stack_sample_record *next = &thread->next;
    int64_t passed_over_ns = group->earlier_look_ns - thread->known_ns;
    if (passed_over_ns <= 0 || !thread->was_dormant)
        return thread->known_ns;
    int64_t latest_ns = next->origin.time_ns - next->thread_cpu_ns - next->queue_ns;
    int64_t asleep_ns = next->activity == ACTIVITY_RUNNING ? passed_over_ns : passed_over_ns / 2;
    return MAX(MIN(thread->known_ns + asleep_ns, latest_ns), thread->known_ns);
}

void sampled_thread_tell(struct sampling *sampling, const struct thread_group *group,
                         struct sampled_thread *thread)
{
    if (thread->has_next) {
        thread->has_next = false;
        thread->known_ns = time_of_waking(group, thread);
        send_still_time(sampling, group, thread, thread->next.origin.time_ns);
        thread->last_is_native = thread->next_is_native;
        send(sampling, group, thread, thread->next, thread->next.origin.time_ns);
    } else if (thread->known_ns - thread->last.origin.time_ns >=
               MAX(LONGEST_STILL_SAMPLE_NS,
                   LEAST_LOOKS_IN_STILL_SAMPLE * sampling->usual_pause_ns)) {
        send_still_time(sampling, group, thread, thread->known_ns);
    }
}

void sampled_thread_end(struct sampling *sampling, const struct thread_group *group,
                        struct sampled_thread *thread)
{
    if (thread->has_next)
        sampled_thread_tell(sampling, group, thread);
    if (thread->was_seen)
        send_still_time(sampling, group, thread, thread->known_ns);
    sampling->spare_descriptors += thread->watch.keeps_files ? KEPT_FILES : 0;
    thread_watch_stop(&thread->watch);
    free(thread);
}
