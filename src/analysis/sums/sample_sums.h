/* A window's stack samples and monitors' samples, with one record for all that are alike. */
#ifndef FEEDSCOPE_ANALYSIS_SUMS_SAMPLE_SUMS_H
#define FEEDSCOPE_ANALYSIS_SUMS_SAMPLE_SUMS_H

#include "base/map.h"
#include "base/names.h"
#include "trace/record.h"

struct metric_sum;

/* Zeroed, it is empty. */
struct sample_sums {
    ARRAY(struct stack_sample_record) stacks;
    ARRAY(struct metric_sum) metrics;
    struct map stack_places, metric_places; /* by a hash of what they have in common, plus one */
    struct map workers;                     /* by pid */
    struct names devices;
};

/* Takes any record. False when out of memory. */
bool sample_sums_add(struct sample_sums *sums, const struct record *record);
void sample_sums_write(const struct sample_sums *sums, struct buffer *window);

/* Leaves it empty. */
void sample_sums_free(struct sample_sums *sums);

#endif
