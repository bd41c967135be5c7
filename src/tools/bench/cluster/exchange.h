/* A worker's side of each step: which workers take part, and how the gradient reaches the others.
 *
 * Where workers move in lockstep, one whose shard has run out goes on taking part, with no
 * gradient, until all have. */
#ifndef FEEDSCOPE_TOOLS_BENCH_CLUSTER_EXCHANGE_H
#define FEEDSCOPE_TOOLS_BENCH_CLUSTER_EXCHANGE_H

#include "tools/bench/cluster/cluster.h"
#include "tools/bench/pipeline/plan.h"
#include "tools/bench/train/variables.h"

struct exchange {
    const struct plan *plan;
    const struct cluster *cluster;
    float *gradient;
    float *received; /* the sum over the workers, or the variables from the servers */
    bool is_shared;  /* both are the cluster's, and `received` may only be read */
    bool has_batch;
    bool *have_batches; /* by worker, once the step's transfers are done */
};

/* Borrows the plan and the cluster. The caller frees it whether or not this succeeds. */
bool exchange_init(struct exchange *exchange, const struct plan *plan,
                   const struct cluster *cluster, struct error *error);
void exchange_free(struct exchange *exchange);

/* False if there is no step for this worker to take part in. */
bool exchange_begin_step(struct exchange *exchange, bool has_batch);
/* Sends a bucket of `gradient` on its way. A step sends each of the plan's, in order. */
void exchange_send(const struct exchange *exchange, size_t number);
/* Waits for `received`, and for the other workers if they move in lockstep. */
void exchange_end_step(const struct exchange *exchange);

/* Finishes a step whose gradient is exchanged, and updates the variables. */
void exchange_update(const struct exchange *exchange, struct variables *variables);

/* For rank 0, between steps: fills in the variables and the slots that servers keep, if any. */
void exchange_fetch(const struct exchange *exchange, struct variables *variables);
/* For rank 0, once no worker has more to send. */
void exchange_dismiss_servers(const struct exchange *exchange);

#endif
