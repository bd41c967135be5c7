/* TensorBoard's analysis of one host's input pipeline, from its *input_pipeline.pb. */
#ifndef FEEDSCOPE_IMPORT_PROFILES_INPUT_PIPELINE_H
#define FEEDSCOPE_IMPORT_PROFILES_INPUT_PIPELINE_H

#include "base/error.h"
#include "base/names.h"

/* What a step's time goes to, besides input. The names are the fields' in input_pipeline.proto. */
// clang-format off
#define EVERY_OTHER_STEP_PART(X) \
    X(output) X(device_compute) X(device_to_device) X(collectives) X(host_compute) X(launch) \
    X(compile) X(other)
#define EVERY_INPUT_TIME(X) \
    X(demanded_read) X(read_ahead) X(preprocessing) X(enqueue) X(unclassified)
// clang-format on

/* Here and below, times are in nanoseconds. */
struct step_times {
    int64_t total, input;
#define X(name) int64_t name;
    EVERY_OTHER_STEP_PART(X)
#undef X
};

struct profiled_step {
    int64_t number;
    struct step_times ns;
};

struct input_op {
    const char *name, *category;
    uint64_t count;
    int64_t total_ns, self_ns;
    double total_share, self_share; /* of all the time in input operations */
};

/* TensorBoard's own words. Each may be NULL. */
struct input_verdict {
    const char *input, *input_statement;
    const char *launch, *launch_statement;
    const char *other, *other_statement;
    const char *next_step;
};

struct input_analysis {
    const char *path, *host, *hardware;
    bool has_parts; /* false for a TPU, whose steps are left out and have only their totals here */
    struct step_times mean, deviation;
    int64_t least_step_ns, most_step_ns;
    struct {
#define X(name) int64_t name;
        EVERY_INPUT_TIME(X)
#undef X
    } input_ns;
    struct input_verdict verdict;
    size_t step_count;
    ARRAY(struct profiled_step) steps;
    ARRAY(struct input_op) ops;
    struct names texts;
};

/* The path is borrowed. The analysis is freed whether or not this succeeds. */
bool input_analysis_read(struct input_analysis *analysis, const char *path, struct error *error);
void input_analysis_free(struct input_analysis *analysis);

#endif
