#include "capture/stacks/held_samples.h"

#include <string.h>

/* The place of the first sample from that time on. */
static size_t place_of(const struct held_samples *held, int64_t time_ns)
{
    size_t low = 0, high = held->samples.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (held->samples.items[middle].origin.time_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void held_samples_add(struct held_samples *held, const struct stack_sample_record *sample)
{
    int64_t time_ns = MAX(sample->origin.time_ns, held->released_ns);
    size_t place = place_of(held, time_ns + 1), later = held->samples.count - place;
    if (!ARRAY_EXTEND(&held->samples, held->samples.count + 1))
        return;
    struct stack_sample_record *slot = &held->samples.items[place];
    memmove(slot + 1, slot, later * sizeof *slot);
    *slot = *sample;
    slot->origin.time_ns = time_ns;
    slot->callee = "";
    held->additions++;
}

void held_samples_add_thread(struct held_samples *held, uint32_t thread, int64_t tid)
{
    if (ARRAY_EXTEND(&held->threads, (size_t)thread + 1))
        held->threads.items[thread].tid = tid;
}

static void match(struct held_samples *held, struct held_thread *thread,
                  const struct operation *operation)
{
    thread->additions = held->additions;
    thread->next_ns = INT64_MAX;
    for (size_t i = place_of(held, operation->start_ns); i < held->samples.count; i++) {
        struct stack_sample_record *sample = &held->samples.items[i];
        if (sample->tid != thread->tid || sample->activity != ACTIVITY_RUNNING)
            continue;
        if (sample->origin.time_ns > operation->end_ns) {
            thread->next_ns = sample->origin.time_ns;
            return;
        }
        if (operation->layer != LAYER_PROCESS) {
            sample->activity = operation->layer == LAYER_SOCKET ? ACTIVITY_NETWORK
                               : operation->op == OP_FAULT      ? ACTIVITY_PAGE_FAULT
                                                                : ACTIVITY_FILE;
            sample->state = 0;
        }
    }
}

void held_samples_match(struct held_samples *held, const struct operation *operations, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bool is_fault = operations[i].op == OP_FAULT; /* these come later than the calls */
        if (is_fault || operations[i].layer == LAYER_SOCKET)
            inferred_waits_add(&held->inferred, &operations[i]);
        /* A thread may do other work while one of its requests is under way. */
        if (operations[i].thread >= held->threads.count || operations[i].layer == LAYER_OBJECT)
            continue;
        struct held_thread *thread = &held->threads.items[operations[i].thread];
        if (operations[i].end_ns >= thread->next_ns || thread->additions != held->additions ||
            is_fault)
            match(held, thread, &operations[i]);
    }
}

void held_samples_release(struct held_samples *held, struct intake *intake,
                          struct input_waits *waits, int64_t until_ns)
{
    size_t count = place_of(held, until_ns);
    if (count == 0)
        return;
    struct stack_sample_record *samples = held->samples.items;
    for (size_t i = 0; i < count; i++) {
        struct mark_record start;
        inferred_waits_judge(&held->inferred, &samples[i]);
        if (input_waits_judge(waits, &samples[i], &start))
            trace_writer_add_record(intake->writer, &(struct record){RECORD_MARK, .mark = start});
        trace_writer_add_record(intake->writer,
                                &(struct record){RECORD_STACK_SAMPLE, .stack_sample = samples[i]});
    }
    held->released_ns = samples[count - 1].origin.time_ns;
    held->samples.count -= count;
    memmove(samples, samples + count, held->samples.count * sizeof *samples);
}

void held_samples_free(struct held_samples *held)
{
    ARRAY_FREE(&held->samples);
    ARRAY_FREE(&held->threads);
    inferred_waits_free(&held->inferred);
}
