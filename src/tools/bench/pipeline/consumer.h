/* What consumes the batches: nothing, an emulated accelerator, or a model that really runs. */
#ifndef FEEDSCOPE_TOOLS_BENCH_PIPELINE_CONSUMER_H
#define FEEDSCOPE_TOOLS_BENCH_PIPELINE_CONSUMER_H

#include "tools/bench/cluster/exchange.h"
#include "tools/bench/train/train_dir.h"
#include "tools/bench/train/trainer.h"

/* A zeroed one can be freed. */
struct consumer {
    const struct plan *plan;
    const struct cluster *cluster;
    struct exchange exchange;            /* a worker's */
    struct trainer trainer;              /* for a model, and on a server */
    struct train_dir dir;                /* rank 0's, if there is one */
    struct variables emulated_variables; /* what goes there for an emulated model */
    bool is_restored;
    uint64_t step;       /* how many the model has been trained for */
    uint64_t saved_step; /* of the newest checkpoint */
    int64_t saved_ns;
};

struct step_outcome {
    int64_t exchange_ns; /* waiting for gradients and for other workers */
    int64_t checkpoint_ns;
    struct model_score score;
    struct model_score shown_score; /* the same, or all workers' where upstream logs that */
};

/* Does what may fail before a run, and needs no other rank: rank 0 reads any checkpoint here. It
 * borrows the plan and the cluster. The caller frees it whether or not this succeeds. */
bool consumer_init(struct consumer *consumer, const struct plan *plan,
                   const struct cluster *cluster, struct error *error);
void consumer_free(struct consumer *consumer);

/* Gives every rank the variables and the step of rank 0. */
void consumer_share_start(struct consumer *consumer);

/* See exchange_begin_step. If it is true, consumer_step follows. */
bool consumer_begin_step(struct consumer *consumer, bool has_batch);
/* `batch` is NULL for a worker whose shard has run out. */
bool consumer_step(struct consumer *consumer, const struct batch *batch,
                   struct step_outcome *outcome, struct error *error);

/* Waits for all workers, writes the last checkpoint and dismisses the servers. */
bool consumer_finish(struct consumer *consumer, struct error *error);

#endif
