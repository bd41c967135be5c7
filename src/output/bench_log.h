/* The log of tf_cnn_benchmarks, to the letter, so that its parsers work. */
#ifndef FEEDSCOPE_OUTPUT_BENCH_LOG_H
#define FEEDSCOPE_OUTPUT_BENCH_LOG_H

#include "bench/run.h"

#include <stdio.h>

void bench_log_begin(FILE *out);
/* Before step 1. */
void bench_log_header(FILE *out, const struct plan *plan);
/* Every worker logs its own steps, unless the plan logs as one. */
void bench_log_step(FILE *out, const struct plan *plan, int64_t step, struct speed speed,
                    struct model_score score);
void bench_log_end(FILE *out, const struct plan *plan, const struct run_result *total);

#endif
