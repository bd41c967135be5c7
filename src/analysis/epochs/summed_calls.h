/* Giving the epochs the calls that a trace has only as sums. */
#ifndef FEEDSCOPE_ANALYSIS_EPOCHS_SUMMED_CALLS_H
#define FEEDSCOPE_ANALYSIS_EPOCHS_SUMMED_CALLS_H

#include "analysis/epochs/assign_marked.h"
#include "analysis/epochs/checkpoint_stalls.h"

/* Set the first three. */
struct summed_calls {
    struct assignment *assignment;
    struct epochs *epochs;
    struct checkpoint_stalls *saves;
    size_t next;
    size_t latest_epoch;
};

/* Whether sums can be told apart by epoch. That takes marks, and no filter on paths. */
bool summed_calls_have_epochs(const struct assignment *assignment);

/* Adds those that began by then. Call it before each operation is placed, and at the end. False
 * when out of memory. */
bool summed_calls_add(struct summed_calls *calls, int64_t until_ns);

#endif
