/* What the user asked of a benchmark. plan.h turns it into what will be done. */
#ifndef FEEDSCOPE_BENCH_SETTINGS_H
#define FEEDSCOPE_BENCH_SETTINGS_H

#include "bench/resize.h"
#include "bench/workload.h"

enum data_name { DATA_IMAGENET, DATA_CIFAR10 };
enum preprocessor { PREPROCESSOR_DEFAULT, PREPROCESSOR_NONE };

struct bench_settings {
    /* The data. */
    const char *data_dir; /* NULL for synthetic data */
    enum data_name data_name;
    bool eval;

    /* The run. */
    int64_t batch_size; /* for each device */
    int64_t devices;
    int64_t batches;
    double epochs; /* replaces `batches` unless it is 0 */
    int64_t warmup_batches;
    int64_t display_every;
    int64_t seed;
    double step_seconds;           /* of the emulated accelerator; 0 for no consumer */
    const struct workload *preset; /* whose rules the run is judged by, or NULL */

    /* Reading. */
    bool use_datasets;
    int64_t cycle_length;
    int64_t files_ahead;
    bool sloppy;
    uint64_t read_bytes;
    bool direct_io;
    bool cold;
    bool always_cold;

    /* Buffers. */
    bool use_cache;
    bool repeat_one_sample;
    int64_t shuffle_samples;
    bool use_prefetch;
    int64_t prefetch_batches;
    uint64_t memory_limit_bytes; /* 0 for what the machine has free */

    /* Preprocessing. */
    enum preprocessor preprocessor;
    int64_t threads;    /* 0 for one a core */
    int64_t image_size; /* 0 for the size that goes with `data_name` */
    enum resize_method resize_method;
    bool distortions;
};

#endif
