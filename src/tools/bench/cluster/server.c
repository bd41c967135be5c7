#include "tools/bench/cluster/server.h"

#include "tools/bench/cluster/buckets.h"
#include "tools/bench/train/optimizer.h"

struct server {
    const struct plan *plan;
    const struct cluster *cluster;
    struct variables *variables;
    float *gradient;
    float *updates; /* of each bucket */
    size_t largest_bucket;
};

static struct message_envelope take_message(const struct server *server, int source, int tag)
{
    struct message_envelope message;
    server->cluster->mpi->receive(source, tag, server->gradient, server->largest_bucket);
    cluster_wait(server->cluster, &message);
    return message;
}

static void answer_fetch(const struct server *server)
{
    const struct mpi_plugin *mpi = server->cluster->mpi;
    const struct variables *variables = server->variables;
    for (size_t number = 0; number < server->plan->buckets; number++) {
        struct bucket bucket = bucket_numbered(server->plan, number);
        if (bucket.server != server->plan->place.rank)
            continue;
        for (size_t i = 0; i < optimizer_arrays(variables->optimizer); i++)
            mpi->send(0, TAG_FETCH, variables->values + i * variables->count + bucket.first,
                      bucket.count);
        if (number == 0)
            mpi->send(0, TAG_FETCH, server->updates, 1);
    }
}

static void answer_gradient(const struct server *server, struct message_envelope message)
{
    const struct plan *plan = server->plan;
    size_t number = (size_t)(message.tag - TAG_BUCKET);
    struct bucket bucket = bucket_numbered(plan, number);
    uint32_t first = (uint32_t)message.source;
    uint32_t end = plan->lockstep ? plan->place.workers : first + 1;
    for (uint32_t worker = first; worker < end; worker++) {
        if (worker > first)
            message = take_message(server, (int)worker, bucket.tag);
        optimizer_descend(server->variables, bucket.first, message.floats, server->gradient,
                          &server->updates[number], &plan->settings.training);
    }
    for (uint32_t worker = first; worker < end; worker++)
        server->cluster->mpi->send(worker, bucket.tag, server->variables->values + bucket.first,
                                   bucket.count);
}

bool server_run(const struct plan *plan, const struct cluster *cluster, struct variables *variables,
                struct error *error)
{
    struct server server = {plan, cluster, variables};
    server.largest_bucket = plan->buckets ? howmany(plan->variable_count, plan->buckets) : 0;
    if (!variables_allocate(&server.gradient, server.largest_bucket + plan->buckets, error))
        return false;
    server.updates = server.gradient + server.largest_bucket;
    for (size_t number = 0; number < plan->buckets; number++)
        server.updates[number] = variables->updates;
    /* Receiving a message also waits for the earlier answers to be sent, so no variable changes
     * while it is being sent. */
    for (;;) {
        struct message_envelope message =
            take_message(&server, plan->lockstep ? 0 : MESSAGE_ANY, MESSAGE_ANY);
        if (message.tag == TAG_DISMISS)
            break;
        if (message.tag == TAG_FETCH)
            answer_fetch(&server);
        else
            answer_gradient(&server, message);
    }
    free(server.gradient);
    return true;
}
