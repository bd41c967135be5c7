#include "analysis/account/thread_history.h"

#include "base/clock.h"

#include <string.h>

enum { MOST_SAMPLES = 8192, MOST_BATCHES = 65536, MOST_THREADS = 65536 };

#define LONGEST_NS (3600 * NS_PER_SECOND)

#define DROP_FIRST(array, wanted) \
    do { \
        size_t dropped = (wanted); \
        (array)->count -= dropped; \
        if (dropped > 0) \
            memmove((array)->items, (array)->items + dropped, \
                    (array)->count * sizeof *(array)->items); \
    } while (0)

struct thread_history *histories_find(struct thread_histories *histories, int64_t tid)
{
    const uint64_t *place = map_find(&histories->places, (uint64_t)tid);
    return place ? histories->list.items[*place - 1] : NULL;
}

/* Leaves `*found` NULL for a thread past the limit. */
static bool find_or_add(struct thread_histories *histories, const struct record_origin *origin,
                        struct thread_history **found)
{
    *found = histories_find(histories, origin->tid);
    if (!*found && histories->list.count < MOST_THREADS) {
        struct thread_history *thread = calloc(1, sizeof *thread);
        uint64_t *place = thread && ARRAY_RESERVE(&histories->list, histories->list.count + 1)
                              ? map_insert(&histories->places, (uint64_t)origin->tid)
                              : NULL;
        if (!place) {
            free(thread);
            return false;
        }
        *found = histories->list.items[histories->list.count++] = thread;
        *place = histories->list.count;
        thread->tid = origin->tid;
    }
    if (*found) {
        (*found)->pid = origin->pid;
        (*found)->last_ns = MAX((*found)->last_ns, origin->time_ns);
    }
    return true;
}

/* Each pair of the older samples becomes one that stands for both, which keeps every share. */
static void thin_out(struct thread_history *thread)
{
    struct past_sample *samples = thread->samples.items;
    size_t older = thread->samples.count / 4 * 2, kept = 0;
    for (size_t i = 0; i < older; i += 2) {
        struct past_sample merged = samples[i + 1];
        merged.ns += samples[i].ns;
        merged.has_run |= samples[i].has_run;
        samples[kept++] = merged;
    }
    memmove(samples + kept, samples + older, (thread->samples.count - older) * sizeof *samples);
    thread->samples.count -= older - kept;
}

static float bounded(int64_t ns)
{
    return (float)MIN(MAX(ns, 0), LONGEST_NS);
}

bool histories_add_sample(struct thread_histories *histories,
                          const struct stack_sample_record *sample, uint32_t stack)
{
    struct thread_history *thread;
    if (!find_or_add(histories, &sample->origin, &thread))
        return false;
    if (!thread)
        return true;
    if (thread->samples.count >= MOST_SAMPLES)
        thin_out(thread);
    size_t count = thread->samples.count;
    struct past_sample *past = ARRAY_PUSH(&thread->samples);
    if (!past)
        return false;
    float cpu_ns = bounded(sample->thread_cpu_ns), queue_ns = bounded(sample->queue_ns);
    bool knows_activity = sample->activity > 0 && sample->activity <= ACTIVITY_OTHER;
    *past = (struct past_sample){
        .time_ns = count ? MAX(sample->origin.time_ns, past[-1].time_ns) : sample->origin.time_ns,
        .ns = bounded(sample->interval_ns),
        .queue_share = queue_ns > 0 ? queue_ns / (queue_ns + cpu_ns) : 0,
        .stack = stack,
        .activity = knows_activity ? (uint8_t)sample->activity : ACTIVITY_UNKNOWN,
        .has_run = sample->runs > 0 || cpu_ns > 0,
        .awaits_reply = sample->flags & STACK_AWAITS_REPLY,
        .native_is_busy = bounded(sample->native_cpu_ns) * 4 >= bounded(sample->interval_ns),
    };
    return true;
}

bool histories_add_made(struct thread_histories *histories, const struct made_batch_record *made)
{
    struct thread_history *thread;
    if (!find_or_add(histories, &made->origin, &thread))
        return false;
    if (!thread)
        return true;
    DROP_FIRST(&thread->made, thread->made.count >= MOST_BATCHES ? MOST_BATCHES / 2 : 0);
    struct past_batch *batch = ARRAY_PUSH(&thread->made);
    int64_t end_ns = made->origin.time_ns;
    if (batch)
        *batch = (struct past_batch){end_ns - MIN(MAX(made->duration_ns, 0), MAX(end_ns, 0)),
                                     end_ns, made->number};
    return batch != NULL;
}

bool histories_add_received(struct thread_histories *histories,
                            const struct received_batch_record *received)
{
    struct thread_history *thread;
    if (!find_or_add(histories, &received->origin, &thread))
        return false;
    if (!thread)
        return true;
    DROP_FIRST(&thread->received, thread->received.count >= MOST_BATCHES ? MOST_BATCHES / 2 : 0);
    struct received_batch_record *kept = ARRAY_PUSH(&thread->received);
    if (kept)
        *kept = *received;
    return kept != NULL;
}

size_t history_first_after(const struct thread_history *thread, int64_t time_ns)
{
    size_t first = 0;
    for (size_t end = thread->samples.count; first < end;) {
        size_t middle = (first + end) / 2;
        if (thread->samples.items[middle].time_ns <= time_ns)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

const struct past_batch *history_batch(const struct thread_history *thread, int64_t number,
                                       int64_t by_ns)
{
    enum { MOST_AHEAD = 1024 };
    size_t after = 0;
    for (size_t end = thread->made.count; after < end;) {
        size_t middle = (after + end) / 2;
        if (thread->made.items[middle].end_ns <= by_ns)
            after = middle + 1;
        else
            end = middle;
    }
    for (size_t i = after; i > 0 && after - i < MOST_AHEAD; i--)
        if (thread->made.items[i - 1].number == number)
            return &thread->made.items[i - 1];
    return NULL;
}

static void free_thread(struct thread_history *thread)
{
    ARRAY_FREE(&thread->samples);
    ARRAY_FREE(&thread->made);
    ARRAY_FREE(&thread->received);
    free(thread);
}

static void forget_past(struct thread_history *thread, int64_t before_ns)
{
    DROP_FIRST(&thread->samples, history_first_after(thread, before_ns));
    size_t old = 0;
    while (old < thread->received.count && thread->received.items[old].origin.time_ns < before_ns)
        old++;
    DROP_FIRST(&thread->received, old);
    /* A batch may lie in a queue for any length of time. */
    enum { MOST_QUEUED = 64 };
    old = 0;
    while (old + MOST_QUEUED < thread->made.count && thread->made.items[old].end_ns < before_ns)
        old++;
    DROP_FIRST(&thread->made, old);
}

void histories_forget(struct thread_histories *histories, int64_t before_ns)
{
    size_t kept = 0;
    for (size_t i = 0; i < histories->list.count; i++) {
        struct thread_history *thread = histories->list.items[i];
        if (thread->last_ns < before_ns) {
            map_remove(&histories->places, (uint64_t)thread->tid);
            free_thread(thread);
            continue;
        }
        forget_past(thread, before_ns);
        histories->list.items[kept++] = thread;
        *map_find(&histories->places, (uint64_t)thread->tid) = kept;
    }
    histories->list.count = kept;
}

void histories_free(struct thread_histories *histories)
{
    for (size_t i = 0; i < histories->list.count; i++)
        free_thread(histories->list.items[i]);
    ARRAY_FREE(&histories->list);
    map_free(&histories->places);
}
