/* What the user asked of a benchmark. plan.h turns it into what will be done. */
#ifndef FEEDSCOPE_TOOLS_BENCH_PIPELINE_SETTINGS_H
#define FEEDSCOPE_TOOLS_BENCH_PIPELINE_SETTINGS_H

#include "tools/bench/image/resize.h"
#include "tools/bench/pipeline/emulated.h"
#include "tools/bench/pipeline/workload.h"

enum preprocessor { PREPROCESSOR_DEFAULT, PREPROCESSOR_NONE };
enum fake_input { FAKE_INPUT_NONE, FAKE_INPUT_ZEROS_AND_ONES };
/* Checkpoints store these numbers. */
enum optimizer { OPTIMIZER_SGD, OPTIMIZER_MOMENTUM, OPTIMIZER_RMSPROP, OPTIMIZER_ADAM };
enum sharding { SHARD_AUTO, SHARD_BY_FILE, SHARD_BY_RECORD, SHARD_NONE };

/* Each row: the mode; whether servers may keep its variables, so that each worker gives the mean
 * over its devices and the gradients are applied in turn, where the other modes add them all up. */
#define EVERY_VARIABLE_UPDATE(X) \
    X(UPDATE_PARAMETER_SERVER, "parameter_server", true) \
    X(UPDATE_DISTRIBUTED_REPLICATED, "distributed_replicated", true) \
    X(UPDATE_DISTRIBUTED_ALL_REDUCE, "distributed_all_reduce", false) \
    X(UPDATE_COLLECTIVE_ALL_REDUCE, "collective_all_reduce", false) \
    X(UPDATE_HOROVOD, "horovod", false) \
    X(UPDATE_REPLICATED, "replicated", false) \
    X(UPDATE_INDEPENDENT, "independent", false)

#define AS_UPDATE_CONSTANT(constant, name, in_turn) constant,
enum variable_update { EVERY_VARIABLE_UPDATE(AS_UPDATE_CONSTANT) };

struct training_settings {
    const struct model *model; /* NULL if none is run */
    enum optimizer optimizer;
    double learning_rate;
    double momentum;
    struct {
        double decay, momentum, epsilon;
    } rmsprop;
    struct {
        double beta1, beta2, epsilon;
    } adam;
    double weight_decay;
    bool print_accuracy;
    const char *train_dir;    /* or NULL */
    int64_t save_steps;       /* 0 for never */
    double save_seconds;      /* 0 for never */
    int64_t kept_checkpoints; /* 0 for all */
};

struct bench_settings {
    /* The data. */
    const char *data_dir; /* NULL for synthetic data */
    enum data_name data_name;
    bool eval;
    enum fake_input fake_input;
    int64_t classes; /* 0 for the number that goes with `data_name` */

    /* The run. */
    bool forward_only;  /* the training data is read, and nothing is learnt or saved */
    int64_t batch_size; /* for each device */
    int64_t devices;
    int64_t batches;
    double epochs; /* replaces `batches` unless it is 0 */
    int64_t warmup_batches;
    int64_t display_every;
    int64_t seed;
    double step_seconds;                   /* of the emulated accelerator; 0 for no consumer */
    const struct emulated_model *emulated; /* or NULL */
    const char *accelerator;               /* whose published time `step_seconds` is, or NULL */
    const struct workload *preset;         /* whose rules the run is judged by, or NULL */
    uint64_t gradient_bytes;               /* that the emulated accelerator exchanges */
    struct training_settings training;

    /* Several ranks. */
    enum variable_update variable_update;
    bool cross_replica_sync;
    int64_t servers;
    enum sharding sharding;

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

/* How many floats there are for each variable: itself, and the optimizer's slots. */
static inline size_t optimizer_arrays(enum optimizer optimizer)
{
    return optimizer == OPTIMIZER_SGD ? 1 : optimizer == OPTIMIZER_MOMENTUM ? 2 : 3;
}

static inline bool settings_make_gradients(const struct bench_settings *settings)
{
    return !settings->eval && !settings->forward_only;
}

#endif
