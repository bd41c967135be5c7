/* The log of tf_cnn_benchmarks, to the letter, so that its parsers work. */
#ifndef FEEDSCOPE_OUTPUT_BENCH_LOG_H
#define FEEDSCOPE_OUTPUT_BENCH_LOG_H

#include "bench/speed.h"

#include <stdio.h>

void bench_log_begin(FILE *out);
/* The header comes with step 1. */
void bench_log_step(FILE *out, int64_t step, struct speed speed, double loss);
void bench_log_total(FILE *out, double samples_per_second);

#endif
