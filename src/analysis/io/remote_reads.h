/* The HTTP requests that fetched the dataset, and those to the same hosts that failed. */
#ifndef FEEDSCOPE_ANALYSIS_IO_REMOTE_READS_H
#define FEEDSCOPE_ANALYSIS_IO_REMOTE_READS_H

#include "analysis/select/selection.h"

struct request_sums {
    uint64_t count, bytes;
    double ns, first_byte_ns;
};

struct host_requests {
    uint64_t connections, other_requests;
    uint64_t throttled, failed; /* with status 429 or 503; with another error, or no reply */
    double connect_ns;
};

/* Zeroed, it is empty. */
struct remote_reads {
    struct request_sums all, retried;
    uint64_t retries;
    uint64_t abandoned_bytes; /* that replies offered, and the job did not take */
    struct host_requests hosts;

    /* What a library fetched ahead of the job's reads. */
    uint64_t ahead_bytes, used_bytes;
    int64_t block_bytes, most_wasted_bytes;
    char site[512];

    ARRAY(struct host_requests) by_host;
    struct map host_places; /* by file, plus one */
};

/* Takes a selected operation of the object layer. False when out of memory. */
bool remote_reads_add(struct remote_reads *reads, const struct selection *selection,
                      const struct operation *operation);

/* After the last one. It may take a pass over the timed records. */
bool remote_reads_finish(struct remote_reads *reads, const struct selection *selection,
                         struct error *error);

void remote_reads_free(struct remote_reads *reads);

#endif
