#include "analysis/sums/sample_sums.h"

#include <xxhash.h>

struct metric_sum {
    struct sample_record record;
    double level_ns, measured_ns; /* for its mean */
};

static bool is_amount(int64_t metric)
{
    enum { LEVEL, AMOUNT };
#define X(number, constant, name, form) [number] = (form) == AMOUNT,
    static const bool IS_AMOUNT[METRIC_END] = {EVERY_METRIC(X)};
#undef X
    return metric > 0 && metric < METRIC_END && IS_AMOUNT[metric];
}

/* Any other level, such as memory, is told as it was at the end. */
static int64_t value_with(const struct metric_sum *sum, const struct sample_record *sample)
{
    switch (sample->metric) {
    case METRIC_GPU_BUSY_PERCENT:
    case METRIC_PROCESS_BUSY_THREADS:
        return (int64_t)(sum->level_ns / MAX(sum->measured_ns, 1) + 0.5);
    case METRIC_GPU_UNKNOWN_PROCESSES:
    case METRIC_GPU_OTHER_PROCESSES:
    case METRIC_PROCESS_COPIED_BYTES:
        return MAX(sum->record.value, sample->value);
    default:
        return is_amount(sample->metric) ? add_capped(sum->record.value, sample->value)
                                         : sample->value;
    }
}

static bool add_metric(struct sample_sums *sums, const struct sample_record *sample)
{
    uint32_t device = names_intern(&sums->devices, sample->device, strlen(sample->device));
    const int64_t key[] = {sample->metric, sample->pid, device};
    uint64_t *place = map_insert(&sums->metric_places, XXH3_64bits(key, sizeof key));
    if (device == NAME_NONE || !place || !ARRAY_EXTEND(&sums->metrics, sums->metric_places.count))
        return false;
    if (*place == 0) {
        *place = sums->metrics.count;
        sums->metrics.items[*place - 1].record =
            (struct sample_record){sample->metric,
                                   sample->end_ns - sample->interval_ns,
                                   0,
                                   sample->pid,
                                   0,
                                   names_text(&sums->devices, device)};
    }
    struct metric_sum *sum = &sums->metrics.items[*place - 1];
    sum->level_ns += (double)sample->value * (double)sample->interval_ns;
    sum->measured_ns += (double)sample->interval_ns;
    sum->record.value = value_with(sum, sample);
    sum->record.interval_ns += sample->end_ns - sum->record.end_ns;
    sum->record.end_ns = sample->end_ns;
    return true;
}

static bool add_stack(struct sample_sums *sums, struct stack_sample_record sample)
{
    /* The account has all that is needed of a worker's stacks. */
    if (map_find(&sums->workers, (uint64_t)sample.origin.pid))
        sample.stack = sample.state = 0, sample.activity = ACTIVITY_OTHER;
    const int64_t key[] = {sample.origin.pid, sample.stack,    sample.state,
                           sample.flags,      sample.activity, sample.waits_for};
    uint64_t *place = map_insert(&sums->stack_places, XXH3_64bits(key, sizeof key));
    if (!place || !ARRAY_EXTEND(&sums->stacks, sums->stack_places.count))
        return false;
    *place = *place ?: sums->stacks.count;
    struct stack_sample_record *sum = &sums->stacks.items[*place - 1];
    sample.flags |= STACK_IS_SUM;
    sample.callee = "";
    sample.interval_ns = add_capped(sum->interval_ns, sample.interval_ns);
    sample.cpu_ns = add_capped(sum->cpu_ns, sample.cpu_ns);
    sample.thread_cpu_ns = add_capped(sum->thread_cpu_ns, sample.thread_cpu_ns);
    sample.queue_ns = add_capped(sum->queue_ns, sample.queue_ns);
    sample.runs = add_capped(sum->runs, sample.runs);
    sample.native_cpu_ns = add_capped(sum->native_cpu_ns, sample.native_cpu_ns);
    *sum = sample;
    return true;
}

bool sample_sums_add(struct sample_sums *sums, const struct record *record)
{
    switch (record->kind) {
    case RECORD_SAMPLE:
        return record->sample.value < 0 || add_metric(sums, &record->sample);
    case RECORD_STACK_SAMPLE:
        return record->stack_sample.flags & STACK_OUT_OF_MEMORY ||
               add_stack(sums, record->stack_sample);
    case RECORD_MADE_BATCH:
        return record->origin.tid != record->origin.pid ||
               map_insert(&sums->workers, (uint64_t)record->origin.pid);
    default:
        return true;
    }
}

static int compare_times(const void *left, const void *right)
{
    int64_t left_ns = ((const struct stack_sample_record *)left)->origin.time_ns;
    int64_t right_ns = ((const struct stack_sample_record *)right)->origin.time_ns;
    return (left_ns > right_ns) - (left_ns < right_ns);
}

void sample_sums_write(const struct sample_sums *sums, struct buffer *window)
{
    for (size_t i = 0; i < sums->metrics.count; i++)
        record_encode(&(struct record){RECORD_SAMPLE, .sample = sums->metrics.items[i].record},
                      window);
    size_t count = sums->stacks.count;
    struct stack_sample_record *ordered = count ? malloc(count * sizeof *ordered) : NULL;
    window->failed |= count && !ordered;
    if (!ordered)
        return;
    memcpy(ordered, sums->stacks.items, count * sizeof *ordered);
    qsort(ordered, count, sizeof *ordered, compare_times);
    for (size_t i = 0; i < count; i++)
        record_encode(&(struct record){RECORD_STACK_SAMPLE, .stack_sample = ordered[i]}, window);
    free(ordered);
}

void sample_sums_free(struct sample_sums *sums)
{
    ARRAY_FREE(&sums->stacks);
    ARRAY_FREE(&sums->metrics);
    map_free(&sums->stack_places);
    map_free(&sums->metric_places);
    map_free(&sums->workers);
    names_free(&sums->devices);
}
