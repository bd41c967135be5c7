#include "analysis/account/wait_split.h"

#include "base/clock.h"

/* Background threads are judged over at least this long, so that they have some samples. */
#define LEAST_WINDOW_NS (100 * NS_PER_MS)
/* A thread that ended a wait was on a core this close to its end. */
#define WAKING_NS (20 * NS_PER_MS)
/* Samples of two threads that are this close were taken in one round. */
#define SAME_ROUND_NS NS_PER_MS

enum { MOST_GENERATIONS = 8, MOST_HELPERS = 256 };

struct split {
    struct threads_seen *seen;
    struct loader_waits *waits;
    const struct wait *wait;
    struct sampled_time cause; /* by majority vote, in which `ns` is its lead */
    bool failed;
};

/* One thread's time from `start_ns` to `end_ns`, which stands for `ns` of the wait. */
struct stretch {
    const struct thread_history *thread;
    int64_t start_ns, end_ns;
    double ns;
    enum wait_phase phase;
    enum work_place place;
    uint8_t pace; /* if it is set, the samples get their weight only at the end */
};

static void add(struct split *split, struct sampled_time time)
{
    if (time.ns <= 0)
        return;
    split->failed |= !loader_waits_add_time(split->waits, time);
    struct sampled_time *cause = &split->cause;
    if (cause->stack == time.stack && cause->kind == time.kind) {
        cause->ns += time.ns;
    } else if (cause->ns >= time.ns) {
        cause->ns -= time.ns;
    } else {
        time.ns -= cause->ns;
        *cause = time;
    }
}

static bool is_asleep_on_others(enum thread_activity activity)
{
    return activity == ACTIVITY_LOCK || activity == ACTIVITY_PIPE || activity == ACTIVITY_CHILD;
}

/* Such a thread has no work of its own. With no stack, any lock is taken for a queue's. */
static bool waits_for_others(struct split *split, const struct past_sample *sample)
{
    struct stack_meaning meaning = stack_meaning_of(&split->seen->stacks, sample->stack);
    return is_asleep_on_others(sample->activity) && (meaning.is_in_queue || !meaning.step);
}

static enum part_kind kind_of(const struct past_sample *sample, struct stack_meaning meaning,
                              enum wait_phase phase)
{
    bool is_running = sample->activity == ACTIVITY_RUNNING;
    bool is_users = meaning.line && meaning.line->owner == OWNER_JOB;
    if (meaning.is_starting || (phase >= PHASE_FIRST_START && !is_users))
        return PART_STARTUP;
    bool awaits_result = meaning.is_in_queue && is_asleep_on_others(sample->activity);
    if ((meaning.is_handover && !awaits_result) ||
        (phase == PHASE_HANDOVER && !is_users &&
         (!is_running || !meaning.step || meaning.is_machinery)))
        return PART_HANDOVER;
    if (sample->activity == ACTIVITY_LOCK && sample->awaits_reply && !sample->native_is_busy &&
        !meaning.is_in_queue)
        return PART_NETWORK;
    return part_kind_of_activity(sample->activity);
}

enum part_kind part_kind_of_activity(enum thread_activity activity)
{
    switch (activity) {
    case ACTIVITY_UNKNOWN:
        return PART_UNEXPLAINED;
    case ACTIVITY_RUNNING:
        return PART_COMPUTE;
    case ACTIVITY_FILE:
    case ACTIVITY_PAGE_FAULT:
        return PART_STORAGE;
    case ACTIVITY_NETWORK:
        return PART_NETWORK;
    default:
        return PART_BLOCKED;
    }
}

static void add_sample(struct split *split, const struct past_sample *sample,
                       struct sampled_time time)
{
    struct stack_meaning meaning = stack_meaning_of(&split->seen->stacks, sample->stack);
    time.stack = sample->stack;
    time.activity = sample->activity;
    time.kind = (uint8_t)kind_of(sample, meaning, time.phase);
    bool is_in_pipeline = split->waits->runs_stages && time.place == PLACE_OWN_THREAD &&
                          (!meaning.line || meaning.line->owner != OWNER_JOB);
    if (time.kind == PART_BLOCKED && sample->activity == ACTIVITY_LOCK) {
        bool is_native = !meaning.is_in_queue && sample->native_is_busy;
        time.native = is_native ? NATIVE_BUSY : is_in_pipeline ? NATIVE_IDLE : NATIVE_NONE;
    } else if (time.kind == PART_COMPUTE && is_in_pipeline) {
        time.native = NATIVE_INLINE;
    }
    if (sample->activity == ACTIVITY_RUNNING && time.kind != PART_STARTUP) {
        struct sampled_time queued = time;
        queued.kind = PART_CPU_QUEUE;
        queued.native = NATIVE_NONE;
        queued.ns *= sample->queue_share;
        queued.samples = sample->queue_share > 0.5F ? time.samples : 0;
        time.ns -= queued.ns;
        time.samples -= queued.samples;
        add(split, queued);
    }
    add(split, time);
}

static bool descends_from(struct threads_seen *seen, int64_t pid, int64_t ancestor)
{
    for (size_t i = 0; i < MOST_GENERATIONS && pid != ancestor; i++) {
        const uint64_t *parent = map_find(&seen->parents, (uint64_t)pid);
        if (!parent)
            return false;
        pid = (int64_t)*parent;
    }
    return pid == ancestor;
}

/* A thread that logs or sleeps beside the loader is not what the loop waited for. */
static bool ran_near(const struct thread_history *thread, int64_t time_ns)
{
    for (size_t i = history_first_after(thread, time_ns - WAKING_NS); i < thread->samples.count;
         i++) {
        const struct past_sample *sample = &thread->samples.items[i];
        if (sample->has_run)
            return true;
        if (sample->time_ns > time_ns + WAKING_NS)
            return false;
    }
    return thread->last_ns >= time_ns - LEAST_WINDOW_NS; /* it ended, so it must have run */
}

static double busy_ns(struct split *split, const struct thread_history *thread, int64_t start_ns,
                      int64_t end_ns)
{
    double ns = 0;
    size_t end = history_first_after(thread, end_ns);
    for (size_t i = history_first_after(thread, start_ns); i < end; i++)
        ns += waits_for_others(split, &thread->samples.items[i]) ? 0 : thread->samples.items[i].ns;
    return ns;
}

static size_t find_helpers(struct split *split, const struct stretch *stretch,
                           const struct thread_history *helpers[MOST_HELPERS])
{
    const struct thread_histories *histories = &split->seen->histories;
    int64_t start_ns = MIN(stretch->start_ns, stretch->end_ns - LEAST_WINDOW_NS);
    size_t count = 0;
    for (size_t i = 0; i < histories->list.count && count < MOST_HELPERS; i++) {
        const struct thread_history *other = histories->list.items[i];
        bool serves_another =
            other->taker_tid == split->wait->tid && other->loader != split->waits->number;
        if (other != stretch->thread && other->last_ns > start_ns && !serves_another &&
            descends_from(split->seen, other->pid, stretch->thread->pid) &&
            (split->wait->purpose == WAIT_UNFINISHED || ran_near(other, stretch->end_ns)) &&
            busy_ns(split, other, start_ns, stretch->end_ns) > 0)
            helpers[count++] = other;
    }
    return count;
}

/* A wait covers only the last of the work on its batch. With N helpers, that work began about when
 * the Nth batch before it came. */
static int64_t start_of_work(const struct split *split, const struct stretch *stretch, size_t count)
{
    const double most_waits = 10;
    const struct loader_waits *waits = split->waits;
    int64_t start_ns = stretch->start_ns;
    size_t back = MIN(MIN(count, RECENT_BATCHES), waits->batches_in_pass);
    if (stretch->phase == PHASE_FETCH && back > 0) {
        double most_ns = MIN(most_waits * stretch->ns, (double)start_ns);
        start_ns = MIN(start_ns, MAX(waits->recent_ns[(waits->batches - back) % RECENT_BATCHES],
                                     start_ns - (int64_t)most_ns));
    }
    return MIN(start_ns, stretch->end_ns - LEAST_WINDOW_NS);
}

/* Shares `ns` among the threads and child processes that were busy on the stretch's behalf, and
 * gives how much of it they explain. Time in which none of them was busy is not theirs. */
static double pass_to_helpers(struct split *split, const struct stretch *stretch, double ns)
{
    const struct thread_history *helpers[MOST_HELPERS];
    size_t count = find_helpers(split, stretch, helpers);
    int64_t start_ns = start_of_work(split, stretch, count), end_ns = stretch->end_ns;
    double all_ns = 0;
    for (size_t i = 0; i < count; i++)
        all_ns += busy_ns(split, helpers[i], start_ns, end_ns);
    if (all_ns <= 0)
        return 0;
    double window_ns = (double)(end_ns - start_ns);
    if (2 * all_ns < MIN(window_ns, (double)(end_ns - stretch->start_ns)))
        ns *= all_ns / window_ns;
    for (size_t i = 0; i < count; i++) {
        size_t end = history_first_after(helpers[i], end_ns);
        for (size_t at = history_first_after(helpers[i], start_ns); at < end; at++) {
            const struct past_sample *sample = &helpers[i]->samples.items[at];
            bool is_worker = helpers[i]->pid != split->waits->pid;
            if (!waits_for_others(split, sample))
                add_sample(split, sample,
                           (struct sampled_time){
                               .phase = (uint8_t)stretch->phase,
                               .place = is_worker ? PLACE_WORKERS : PLACE_BACKGROUND,
                               .pace = stretch->pace,
                               .ns = ns * sample->ns / all_ns,
                               .samples = sample->time_ns > stretch->start_ns,
                           });
        }
    }
    return ns;
}

/* tf.data's threads may call back into Python. Keras puts any kind of data behind tf.data. */
static bool may_have_helpers(struct split *split, const struct stretch *stretch,
                             const struct past_sample *sample)
{
    if (stretch->phase > PHASE_WORKER ||
        stack_meaning_of(&split->seen->stacks, sample->stack).is_starting)
        return false;
    return waits_for_others(split, sample) ||
           ((split->waits->runs_stages || split->waits->runs_loop) &&
            sample->activity == ACTIVITY_LOCK);
}

static void add_stretch(struct split *split, struct stretch stretch)
{
    if (stretch.ns <= 0 && !stretch.pace)
        return;
    split->waits->phase_ns[stretch.phase] += stretch.ns;
    if (!stretch.thread || stretch.end_ns <= stretch.start_ns)
        return;
    const struct past_sample *samples = stretch.thread->samples.items;
    size_t first = history_first_after(stretch.thread, stretch.start_ns);
    size_t end = history_first_after(stretch.thread, stretch.end_ns);
    double weight = stretch.pace ? 1 : stretch.ns / (double)(stretch.end_ns - stretch.start_ns);
    double idle_ns = 0;
    for (size_t i = first; i < end; i++)
        idle_ns += may_have_helpers(split, &stretch, &samples[i]) ? weight * samples[i].ns : 0;
    double kept = idle_ns > 0 ? 1 - pass_to_helpers(split, &stretch, idle_ns) / idle_ns : 1;
    for (size_t i = first; i < end; i++) {
        double share = may_have_helpers(split, &stretch, &samples[i]) ? kept : 1;
        add_sample(split, &samples[i],
                   (struct sampled_time){.phase = (uint8_t)stretch.phase,
                                         .place = (uint8_t)stretch.place,
                                         .pace = stretch.pace,
                                         .ns = weight * samples[i].ns * share,
                                         .samples = share > 0.5});
    }
}

static enum wait_phase start_phase(const struct loader_waits *waits)
{
    return waits->passes > 1 ? PHASE_RESTART : PHASE_FIRST_START;
}

static void add_own(struct split *split, int64_t start_ns, int64_t end_ns, enum wait_phase phase)
{
    const struct thread_history *own = histories_find(&split->seen->histories, split->wait->tid);
    add_stretch(split, (struct stretch){own, start_ns, end_ns, (double)(end_ns - start_ns), phase,
                                        PLACE_OWN_THREAD});
}

static bool is_making_batch(struct split *split, const struct thread_history *worker,
                            int64_t time_ns)
{
    size_t at = history_first_after(worker, time_ns - SAME_ROUND_NS);
    if (at == worker->samples.count || worker->samples.items[at].activity != ACTIVITY_RUNNING)
        return false;
    struct stack_meaning meaning =
        stack_meaning_of(&split->seen->stacks, worker->samples.items[at].stack);
    return !meaning.is_handover && !meaning.is_in_queue;
}

/* A worker goes on to its next batch while its other threads hand this one over, and they have to
 * wait for its GIL. So time that the loop sleeps through while the worker computes is the work's.
 */
static void add_handover(struct split *split, const struct thread_history *worker, uint8_t pace,
                         int64_t start_ns, int64_t end_ns)
{
    const struct thread_history *own = histories_find(&split->seen->histories, split->wait->tid);
    split->waits->phase_ns[PHASE_HANDOVER] += (double)MAX(end_ns - start_ns, 0);
    size_t end = own ? history_first_after(own, end_ns) : 0;
    for (size_t i = own ? history_first_after(own, start_ns) : 0; i < end; i++) {
        const struct past_sample *sample = &own->samples.items[i];
        bool sleeps = is_asleep_on_others(sample->activity) || sample->activity == ACTIVITY_GIL;
        if (pace && sleeps && is_making_batch(split, worker, sample->time_ns))
            split->waits->paces.items[pace].held_up_ns += sample->ns;
        else
            add_sample(split, sample,
                       (struct sampled_time){.phase = PHASE_HANDOVER,
                                             .place = PLACE_OWN_THREAD,
                                             .ns = sample->ns,
                                             .samples = 1});
    }
}

/* The wait from `start_ns` until this batch was received. The time before the worker finished it is
 * shared among ALL the work on it: the last stage is no more to blame than the first. */
static void add_awaited_batch(struct split *split, int64_t start_ns,
                              const struct received_batch_record *received)
{
    struct loader_waits *waits = split->waits;
    int64_t end_ns = received->origin.time_ns;
    struct thread_history *worker = histories_find(&split->seen->histories, received->worker_tid);
    const struct past_batch *made = worker ? history_batch(worker, received->number, end_ns) : NULL;
    waits->empty_workers_in_pass += received->is_end == 1 && received->number == 0;
    waits->empty_workers = MAX(waits->empty_workers, waits->empty_workers_in_pass);
    if (!made) {
        add_own(split, start_ns, end_ns, PHASE_FETCH);
        return;
    }
    worker->taker_tid = split->wait->tid;
    worker->loader = waits->number;
    enum work_place place = worker->pid == waits->pid ? PLACE_BACKGROUND : PLACE_WORKERS;
    int64_t begun_ns = MAX(made->start_ns, start_ns), done_ns = MAX(made->end_ns, start_ns);
    split->cause = (struct sampled_time){0};
    add_stretch(split,
                (struct stretch){worker, start_ns, begun_ns, (double)(begun_ns - start_ns),
                                 made->number == 0 ? start_phase(waits) : PHASE_WORKER, place});
    uint8_t pace =
        loader_waits_add_pace(waits, made->end_ns - made->start_ns, (double)(done_ns - begun_ns));
    split->failed |= pace == 0;
    add_stretch(split, (struct stretch){worker, made->start_ns, made->end_ns,
                                        (double)(done_ns - begun_ns), PHASE_WORKER, place, pace});
    waits->knows_batch_work = true;
    if (made->number > 0)
        split->failed |= !loader_waits_add_batch(waits, made->end_ns - made->start_ns,
                                                 (double)(done_ns - begun_ns), split->cause);
    /* A worker that has no more may be stopped before the loop is told. */
    if (received->is_end == 1)
        add_own(split, done_ns, end_ns, start_phase(waits));
    else
        add_handover(split, worker, pace, done_ns, end_ns);
}

static size_t first_received_after(const struct thread_history *thread, int64_t time_ns)
{
    size_t first = 0;
    for (size_t end = thread->received.count; first < end;) {
        size_t middle = (first + end) / 2;
        if (thread->received.items[middle].origin.time_ns <= time_ns)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* Gives the time up to which workers' batches explain the wait. */
static int64_t add_awaited_batches(struct split *split)
{
    const struct wait *wait = split->wait;
    const struct thread_history *own = histories_find(&split->seen->histories, wait->tid);
    int64_t reached_ns = wait->start_ns;
    for (size_t i = own ? first_received_after(own, reached_ns) : 0; own && i < own->received.count;
         i++) {
        const struct received_batch_record *received = &own->received.items[i];
        if (received->origin.time_ns > wait->end_ns || received->origin.time_ns < reached_ns)
            break;
        add_awaited_batch(split, reached_ns, received);
        reached_ns = received->origin.time_ns;
    }
    return reached_ns;
}

static enum wait_phase phase_of_rest(const struct split *split, bool has_received)
{
    enum wait_purpose purpose = split->wait->purpose;
    bool is_at_edge = purpose == WAIT_FOR_PASS ||
                      (purpose == WAIT_FOR_END && (has_received || split->waits->knows_batch_work));
    /* Even with no workers, the first iterator pages in the library's code. */
    bool is_very_first = purpose == WAIT_FOR_PASS && split->waits->passes == 1;
    if (is_very_first || (is_at_edge && split->waits->has_workers))
        return start_phase(split->waits);
    return has_received && purpose != WAIT_UNFINISHED ? PHASE_HANDOVER : PHASE_FETCH;
}

bool wait_split(struct threads_seen *seen, struct loader_waits *waits, const struct wait *wait)
{
    struct split split = {seen, waits, wait};
    if (wait->purpose == WAIT_FOR_PASS) {
        waits->passes++;
        waits->batches_in_pass = 0;
        waits->empty_workers_in_pass = 0;
    }
    int64_t reached_ns = add_awaited_batches(&split);
    split.cause = (struct sampled_time){0};
    add_own(&split, reached_ns, wait->end_ns, phase_of_rest(&split, reached_ns > wait->start_ns));

    double rest_ns = (double)(wait->end_ns - reached_ns);
    int64_t last_ns = waits->recent_ns[(waits->batches - 1) % RECENT_BATCHES];
    if (wait->purpose == WAIT_UNFINISHED) {
        waits->unfinished_ns += rest_ns;
        split.failed |=
            !loader_waits_add_batch(waits, wait->end_ns - reached_ns, rest_ns, split.cause);
    } else if (!waits->knows_batch_work && waits->batches_in_pass > 0) {
        split.failed |=
            !loader_waits_add_batch(waits, wait->end_ns - last_ns, rest_ns, split.cause);
    }
    if (wait->purpose == WAIT_FOR_BATCH) {
        waits->recent_ns[waits->batches++ % RECENT_BATCHES] = wait->end_ns;
        waits->batches_in_pass++;
    }
    return !split.failed;
}
