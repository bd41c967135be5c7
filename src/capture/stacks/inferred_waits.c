#include "capture/stacks/inferred_waits.h"

#include "base/clock.h"

#define MOST_KERNEL_NS NS_PER_SECOND
enum { MOST_KEYS = 1 << 14, MOST_REPLIES = 1024 };

/* Forgetting costs only a few samples their cause. */
static uint64_t *entry_of(struct map *map, uint64_t key)
{
    if (map->count >= MOST_KEYS)
        map_free(map);
    return map_insert(map, key);
}

static void add_reply(struct inferred_waits *waits, struct awaited_reply reply)
{
    size_t count = waits->replies.count;
    struct awaited_reply *last = count ? &waits->replies.items[count - 1] : NULL;
    if (last && last->pid == reply.pid && reply.start_ns <= last->end_ns &&
        reply.end_ns >= last->start_ns)
        *last = (struct awaited_reply){reply.pid, MIN(last->start_ns, reply.start_ns),
                                       MAX(last->end_ns, reply.end_ns)};
    else if (count < MOST_REPLIES && (last = ARRAY_PUSH(&waits->replies)))
        *last = reply;
}

void inferred_waits_add(struct inferred_waits *waits, const struct operation *operation)
{
    const struct known_thread *thread = known_thread_at(waits->known, operation->thread);
    if (!thread)
        return;
    if (operation->call == CALL_FAULTS && operation->detail > 0) {
        uint64_t *left_ns = entry_of(&waits->kernel_ns, (uint64_t)thread->tid);
        if (left_ns)
            *left_ns = MIN(*left_ns + (uint64_t)operation->detail * NS_PER_US, MOST_KERNEL_NS);
    }
    if (operation->layer != LAYER_SOCKET || map_find(&waits->python_threads, (uint64_t)thread->tid))
        return;
    if (operation->op == OP_CLOSE)
        map_remove(&waits->asked_ns, operation->file);
    if (operation_bytes_moved(operation) == 0)
        return;
    uint64_t *asked_ns =
        (operation->op == OP_SEND ? entry_of : map_find)(&waits->asked_ns, operation->file);
    if (asked_ns && operation->op == OP_RECEIVE)
        add_reply(waits, (struct awaited_reply){waits->known->processes.items[thread->process].pid,
                                                (int64_t)*asked_ns, operation->end_ns});
    if (asked_ns)
        *asked_ns = (uint64_t)operation->end_ns;
}

static void judge_running(struct inferred_waits *waits, struct stack_sample_record *sample)
{
    uint64_t *left_ns = map_find(&waits->kernel_ns, (uint64_t)sample->tid);
    if (!left_ns || !map_find(&waits->faulting_stacks, (uint64_t)sample->stack))
        return;
    /* The sample stands for its interval, of which some may have been a wait for a core. */
    double ready_ns = (double)MAX(sample->thread_cpu_ns + sample->queue_ns, 1);
    uint64_t ns =
        (uint64_t)((double)sample->interval_ns * (1 - (double)sample->queue_ns / ready_ns));
    if (2 * *left_ns <= ns)
        return;
    *left_ns -= MIN(ns, *left_ns);
    sample->activity = ACTIVITY_PAGE_FAULT;
    sample->state = 0;
}

void inferred_waits_judge(struct inferred_waits *waits, struct stack_sample_record *sample)
{
    entry_of(&waits->python_threads, (uint64_t)sample->tid);
    if (sample->activity == ACTIVITY_PAGE_FAULT && sample->stack)
        entry_of(&waits->faulting_stacks, (uint64_t)sample->stack);
    if (sample->activity == ACTIVITY_RUNNING)
        judge_running(waits, sample);
    size_t kept = 0;
    for (size_t i = 0; i < waits->replies.count; i++) {
        struct awaited_reply reply = waits->replies.items[i];
        if (reply.end_ns < sample->origin.time_ns)
            continue;
        if (sample->activity == ACTIVITY_LOCK && reply.pid == sample->origin.pid &&
            reply.start_ns <= sample->origin.time_ns)
            sample->flags |= STACK_AWAITS_REPLY;
        waits->replies.items[kept++] = reply;
    }
    waits->replies.count = kept;
}

void inferred_waits_free(struct inferred_waits *waits)
{
    map_free(&waits->kernel_ns);
    map_free(&waits->faulting_stacks);
    map_free(&waits->python_threads);
    map_free(&waits->asked_ns);
    ARRAY_FREE(&waits->replies);
}
