/* The workloads of MLPerf Storage (June 2025). emulated.h has their models. */
#ifndef FEEDSCOPE_TOOLS_BENCH_PIPELINE_WORKLOAD_H
#define FEEDSCOPE_TOOLS_BENCH_PIPELINE_WORKLOAD_H

#include "formats/format.h"

/* What MLPerf asks of a valid run. */
enum { MLPERF_DATA_OVER_MEMORY = 5, MLPERF_STEPS_AN_EPOCH = 500 };

struct workload {
    const char *name;
    enum dataset_format format;
    uint32_t files;
    uint32_t samples_a_file;
    uint64_t sample_bytes;
    uint64_t sample_deviation_bytes;
    uint32_t batch_size;
    uint32_t read_threads;
    double passing_utilisation;
};

#define WORKLOAD_CHOICES "resnet50|unet3d|cosmoflow"

/* NULL if there is none of that name. */
const struct workload *workload_named(const char *name);

#endif
