/* The optimizers of tf_cnn_benchmarks, with the arithmetic of TensorFlow 1's. */
#ifndef FEEDSCOPE_TOOLS_BENCH_TRAIN_OPTIMIZER_H
#define FEEDSCOPE_TOOLS_BENCH_TRAIN_OPTIMIZER_H

#include "tools/bench/train/variables.h"

/* One update of `count` variables from `first`, whose gradient is given. `updates` counts those
 * that these variables have had, and is raised by one unless `count` is 0. */
void optimizer_descend(struct variables *variables, size_t first, size_t count,
                       const float *gradient, float *updates,
                       const struct training_settings *settings);

#endif
