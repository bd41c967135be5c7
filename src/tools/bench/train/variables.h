/* A model's variables as one run of floats, with what the optimizer keeps for each. */
#ifndef FEEDSCOPE_TOOLS_BENCH_TRAIN_VARIABLES_H
#define FEEDSCOPE_TOOLS_BENCH_TRAIN_VARIABLES_H

#include "base/error.h"
#include "tools/bench/pipeline/settings.h"

struct variables {
    size_t count;
    enum optimizer optimizer;
    float *values; /* `count` of them, and then as many for each of the optimizer's slots */
    /* How many the optimizer has made. It is a float to travel with the others, and stops at 2^24,
     * long after Adam's correction has ceased to depend on it. */
    float updates;
};

/* Of the values and the slots together. */
static inline size_t variables_bytes(const struct variables *variables)
{
    return optimizer_arrays(variables->optimizer) * variables->count * sizeof(float);
}

/* Gives zeros whose pages are in memory already, for the caller to free. */
bool variables_allocate(float **floats, size_t count, struct error *error);

/* Zero values, and the slots that the optimizer starts with. The caller frees them whether or not
 * this succeeds. */
bool variables_init(struct variables *variables, size_t count, enum optimizer optimizer,
                    struct error *error);
void variables_free(struct variables *variables);

/* Half the sum of the squares, which weight decay adds to the loss. */
double variables_l2_loss(const struct variables *variables);
/* Adds weight decay's part to a gradient, and multiplies the sum by `scale`. */
void variables_decay(const struct variables *variables, double weight_decay, double scale,
                     float *gradient);

#endif
