/* What a benchmark will do: the settings, with every default and every interplay between them
 * resolved against the data and the machine. The pipeline follows it, and --explain shows it. */
#ifndef FEEDSCOPE_TOOLS_BENCH_PIPELINE_PLAN_H
#define FEEDSCOPE_TOOLS_BENCH_PIPELINE_PLAN_H

#include "tools/bench/cluster/place.h"
#include "tools/bench/pipeline/fileset.h"
#include "tools/bench/pipeline/settings.h"

/* What is known of the data before the run. */
struct data_facts {
    const struct fileset *fileset; /* NULL for synthetic data */
    uint64_t sample_bytes;         /* the mean, or 0 if it was not measured */
    uint64_t epoch_samples;        /* 0 if they were not counted */
    uint64_t available_bytes;      /* of memory */
    uint32_t cores;
    struct rank_place place;
    enum sharding sharding; /* how the fileset was cut from the whole; never SHARD_AUTO */
    uint32_t all_files;     /* in the whole */
    uint64_t names_hash;    /* of those, if they were shared out */
};

/* How a step's gradient reaches the other ranks. */
enum gradient_route {
    ROUTE_NONE,
    ROUTE_ALL_REDUCE,
    ROUTE_IN_TURN, /* each worker's to all: except with SGD, their sum would have another effect */
    ROUTE_SERVERS,
};

extern const char *const VARIABLE_UPDATE_NAMES[];
extern const char *const SHARDING_NAMES[];

enum { TEST_MODEL_INPUTS = 16 };

enum buffer_kind {
    BUFFER_READS,
    BUFFER_QUEUES,
    BUFFER_CACHE,
    BUFFER_SHUFFLE,
    BUFFER_BATCHES,
    BUFFER_MODEL,
    BUFFER_KIND_COUNT
};
extern const char *const BUFFER_NAMES[BUFFER_KIND_COUNT];

struct plan {
    struct bench_settings settings;
    const struct fileset *fileset;
    uint64_t sample_bytes;
    uint64_t epoch_samples;

    struct rank_place place;
    enum sharding sharding;
    uint32_t all_files;
    uint64_t host_data_bytes; /* what the workers of this host read between them */
    uint64_t first_step;      /* steps already taken, when training resumes */
    int64_t data_seed;        /* differs between workers, and when training resumes */

    bool trains;
    bool saves;            /* checkpoints, of a real model or an emulated one */
    size_t variable_count; /* of the model, real or emulated */
    size_t replicas;       /* of the variables in a worker: devices that share them have one */
    enum gradient_route route;
    size_t buckets;
    bool lockstep; /* no worker starts a step before all have ended the last */

    uint32_t cycle_length;
    uint32_t readers;     /* and open files: the cycle, and those opened ahead */
    uint64_t queue_bytes; /* a reader waits once this much is ready */
    bool sloppy;
    bool cache;
    bool repeat_one_sample;
    size_t shuffle_samples;       /* 1 for no shuffling */
    size_t shuffle_start_samples; /* how many it holds when an epoch's first comes out */

    uint32_t threads;    /* that preprocess; 0 for no preprocessing */
    uint32_t image_size; /* 0 if the batches hold no images */
    size_t image_floats;
    uint32_t classes;
    size_t step_samples;
    size_t batch_slots; /* the consumer's step, and those prepared ahead */

    /* Estimates. Without `sample_bytes` they leave out the samples, and so are a floor. */
    uint64_t buffer_bytes[BUFFER_KIND_COUNT];
    uint64_t memory_bytes;
    uint64_t memory_limit_bytes;
    uint64_t sample_limit_bytes; /* the part of the limit that raw samples may take */
};

/* Whether the plan needs `epoch_samples`. Most runs count the first epoch as they read it. */
bool plan_needs_count(const struct bench_settings *settings);

void plan_resolve(const struct bench_settings *settings, const struct data_facts *facts,
                  struct plan *plan);

void plan_resume(struct plan *plan, uint64_t first_step);

/* Whether rank 0 logs for all workers, as upstream's one session does in one mode. */
static inline bool plan_logs_as_one(const struct plan *plan)
{
    return plan->route == ROUTE_ALL_REDUCE &&
           plan->settings.variable_update == UPDATE_DISTRIBUTED_ALL_REDUCE;
}

/* See EVERY_VARIABLE_UPDATE. */
bool variable_update_is_in_turn(enum variable_update mode);

/* Fails if the buffers cannot fit, naming the largest and the flag that shrinks it. */
bool plan_check_memory(const struct plan *plan, struct error *error);

/* How many samples the run takes, its warm-up included. Only a run of epochs needs their size. */
uint64_t plan_sample_limit(const struct plan *plan, uint64_t epoch_samples);

#endif
