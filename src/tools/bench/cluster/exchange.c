#include "tools/bench/cluster/exchange.h"

#include "tools/bench/cluster/buckets.h"
#include "tools/bench/train/optimizer.h"

#include <string.h>

bool exchange_init(struct exchange *exchange, const struct plan *plan,
                   const struct cluster *cluster, struct error *error)
{
    *exchange = (struct exchange){.plan = plan, .cluster = cluster};
    if (!(exchange->have_batches = malloc(plan->place.workers * sizeof(bool))))
        return error_no_memory(error);
    memset(exchange->have_batches, true, plan->place.workers * sizeof(bool));
    if (cluster->shared.total) {
        exchange->gradient = shared_sum_gradient(&cluster->shared, plan->place.rank);
        exchange->received = cluster->shared.total;
        return exchange->is_shared = true;
    }
    bool travels = plan->route != ROUTE_NONE;
    return (!(travels || plan->trains) ||
            variables_allocate(&exchange->gradient, plan->variable_count, error)) &&
           (!travels || variables_allocate(&exchange->received, plan->variable_count, error));
}

void exchange_free(struct exchange *exchange)
{
    if (!exchange->is_shared) {
        free(exchange->gradient);
        free(exchange->received);
    }
    free(exchange->have_batches);
}

bool exchange_begin_step(struct exchange *exchange, bool has_batch)
{
    const struct plan *plan = exchange->plan;
    bool had_batch = exchange->has_batch;
    exchange->has_batch = has_batch;
    /* A run of a fixed number of batches ends at the same step for all workers. */
    if (!plan->lockstep || plan->settings.epochs == 0)
        return has_batch;
    exchange->cluster->mpi->gather(RANKS_WORKERS, &exchange->has_batch, exchange->have_batches,
                                   sizeof(bool));
    if (has_batch)
        return true;
    cluster_wait(exchange->cluster, NULL);
    if (had_batch && exchange->gradient)
        memset(exchange->gradient, 0, plan->variable_count * sizeof(float));
    return memchr(exchange->have_batches, true, plan->place.workers) != NULL;
}

void exchange_send(const struct exchange *exchange, size_t number)
{
    const struct mpi_plugin *mpi = exchange->cluster->mpi;
    struct bucket bucket = bucket_numbered(exchange->plan, number);
    const float *gradient = exchange->gradient + bucket.first;
    float *received = exchange->received + bucket.first;
    if (exchange->plan->route == ROUTE_SERVERS) {
        mpi->send(bucket.server, bucket.tag, gradient, exchange->has_batch ? bucket.count : 0);
        mpi->receive((int)bucket.server, bucket.tag, received, bucket.count);
    } else if (exchange->is_shared) {
        shared_sum_offer(&exchange->cluster->shared);
    } else {
        mpi->sum(gradient, received, bucket.count);
    }
}

void exchange_end_step(const struct exchange *exchange)
{
    if (exchange->plan->lockstep && exchange->plan->route == ROUTE_NONE)
        cluster_barrier(exchange->cluster, RANKS_WORKERS);
    else
        cluster_wait(exchange->cluster, NULL);
}

static void apply_in_turn(const struct exchange *exchange, struct variables *variables)
{
    const struct plan *plan = exchange->plan;
    for (uint32_t worker = 0; worker < plan->place.workers; worker++) {
        if (!exchange->have_batches[worker])
            continue;
        float *gradient = worker == plan->place.rank ? exchange->gradient : exchange->received;
        cluster_broadcast(exchange->cluster, RANKS_WORKERS, worker, gradient,
                          variables->count * sizeof(float));
        optimizer_descend(variables, 0, variables->count, gradient, &variables->updates,
                          &plan->settings.training);
    }
}

void exchange_update(const struct exchange *exchange, struct variables *variables)
{
    const struct plan *plan = exchange->plan;
    for (size_t number = 0; number < plan->buckets; number++)
        exchange_send(exchange, number);
    exchange_end_step(exchange);
    if (plan->route == ROUTE_SERVERS)
        memcpy(variables->values, exchange->received, variables->count * sizeof(float));
    else if (plan->route == ROUTE_IN_TURN)
        apply_in_turn(exchange, variables);
    else
        optimizer_descend(variables, 0, variables->count, exchange->received, &variables->updates,
                          &plan->settings.training);
}

static void tell_servers(const struct exchange *exchange, enum server_tag tag)
{
    const struct rank_place *place = &exchange->plan->place;
    for (uint32_t server = place->workers; server < place_ranks(place); server++)
        exchange->cluster->mpi->send(server, (int)tag, NULL, 0);
}

void exchange_fetch(const struct exchange *exchange, struct variables *variables)
{
    const struct mpi_plugin *mpi = exchange->cluster->mpi;
    if (exchange->plan->route != ROUTE_SERVERS)
        return;
    tell_servers(exchange, TAG_FETCH);
    for (size_t number = 0; number < exchange->plan->buckets; number++) {
        struct bucket bucket = bucket_numbered(exchange->plan, number);
        int server = (int)bucket.server;
        for (size_t i = 0; i < optimizer_arrays(variables->optimizer); i++)
            mpi->receive(server, TAG_FETCH, variables->values + i * variables->count + bucket.first,
                         bucket.count);
        if (number == 0)
            mpi->receive(server, TAG_FETCH, &variables->updates, 1);
    }
    cluster_wait(exchange->cluster, NULL);
}

void exchange_dismiss_servers(const struct exchange *exchange)
{
    tell_servers(exchange, TAG_DISMISS);
    cluster_wait(exchange->cluster, NULL);
}
