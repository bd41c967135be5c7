#include "analysis/request_profile.h"

void log_histogram_add(struct log_histogram *histogram, uint64_t value)
{
    int octave = value ? 64 - __builtin_clzll(value) : 0;
    /* The five bits after the leading one. */
    size_t step = value ? (value << (64 - octave) >> 58) % STEPS_PER_OCTAVE : 0;
    histogram->count++;
    histogram->largest = MAX(histogram->largest, value);
    if (histogram->steps[octave][step].count++ == 0 ||
        value < histogram->steps[octave][step].smallest)
        histogram->steps[octave][step].smallest = value;
}

uint64_t log_histogram_octave_count(const struct log_histogram *histogram, size_t octave)
{
    uint64_t count = 0;
    for (size_t step = 0; step < STEPS_PER_OCTAVE; step++)
        count += histogram->steps[octave][step].count;
    return count;
}

uint64_t log_histogram_quantile(const struct log_histogram *histogram, double share)
{
    uint64_t seen = 0;
    for (size_t octave = 0; octave < OCTAVES; octave++) {
        for (size_t step = 0; step < STEPS_PER_OCTAVE; step++) {
            seen += histogram->steps[octave][step].count;
            if (seen > 0 && (double)seen >= share * (double)histogram->count)
                return histogram->steps[octave][step].smallest;
        }
    }
    return 0;
}

void request_profile_add(struct request_profile *profile, const struct focus *focus,
                         const struct operation *operations, size_t count)
{
    for (const struct operation *operation = operations; operation < operations + count;
         operation++) {
        enum request_kind kind = operation->op == OP_READ    ? REQUEST_READ
                                 : operation->op == OP_OPEN  ? REQUEST_OPEN
                                 : operation->op == OP_WRITE ? REQUEST_WRITE
                                                             : REQUEST_KIND_COUNT;
        if (kind == REQUEST_KIND_COUNT || operation->result < 0 ||
            (kind != REQUEST_WRITE && !focus_has(focus, operation->file)))
            continue;
        if (kind != REQUEST_OPEN)
            log_histogram_add(&profile->bytes[kind], (uint64_t)operation->result);
        log_histogram_add(&profile->duration_ns[kind],
                          (uint64_t)(operation->end_ns - operation->start_ns));
    }
}
