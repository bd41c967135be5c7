/* A gradient is sent in buckets, so that the first can be sent while the last is being computed.
 * The buckets' variables are spread round-robin over the parameter servers. */
#ifndef FEEDSCOPE_TOOLS_BENCH_CLUSTER_BUCKETS_H
#define FEEDSCOPE_TOOLS_BENCH_CLUSTER_BUCKETS_H

#include "tools/bench/pipeline/plan.h"

/* Of the messages between workers and servers. */
enum server_tag {
    TAG_DISMISS, /* from rank 0, once every worker has finished */
    TAG_FETCH,   /* from rank 0; the answer is each bucket's variables and slots, and bucket 0's
                    updates */
    TAG_BUCKET,  /* plus its number: a gradient, empty for none; the answer is the variables */
};

struct bucket {
    size_t first, count; /* variables */
    uint32_t server;     /* its rank, if there are servers */
    int tag;
};

static inline struct bucket bucket_numbered(const struct plan *plan, size_t number)
{
    size_t first = plan->variable_count * number / plan->buckets;
    return (struct bucket){
        .first = first,
        .count = plan->variable_count * (number + 1) / plan->buckets - first,
        .server = plan->place.workers + (uint32_t)(number % MAX(plan->place.servers, 1)),
        .tag = TAG_BUCKET + (int)number,
    };
}

#endif
