/* A benchmark's plan and result as one JSON object. docs/bench.md lists the keys. */
#ifndef FEEDSCOPE_OUTPUT_BENCH_JSON_H
#define FEEDSCOPE_OUTPUT_BENCH_JSON_H

#include "bench/run.h"

#include <stdio.h>

/* `result` is NULL if nothing was run. */
void bench_write_json(FILE *out, const struct plan *plan, const struct run_result *result);

#endif
