/* A running job's batches and updates, as the few records that a summary has of them. */
#ifndef FEEDSCOPE_ANALYSIS_SUMS_BATCH_SUMS_H
#define FEEDSCOPE_ANALYSIS_SUMS_BATCH_SUMS_H

#include "analysis/loop/loop.h"

struct summed_loader;
struct summed_stepper;

/* Set `loop`, which must get each record first, and zero the rest. */
struct batch_sums {
    struct loop_builder *loop;
    ARRAY(struct summed_loader) loaders;
    ARRAY(struct summed_stepper) steppers;
    struct map loader_places, stepper_places; /* plus one */
};

/* Takes any record. `window` is as in trace/summariser.h. False when out of memory. */
bool batch_sums_add(struct batch_sums *sums, const struct record *record, struct buffer *window);
void batch_sums_write(struct batch_sums *sums, struct buffer *window, bool closes);

void batch_sums_free(struct batch_sums *sums);

#endif
