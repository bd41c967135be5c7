/* The servers that the job talked to, from its sockets. This is all that a native client shows. */
#ifndef FEEDSCOPE_ANALYSIS_IO_ENDPOINTS_H
#define FEEDSCOPE_ANALYSIS_IO_ENDPOINTS_H

#include "analysis/select/selection.h"

struct endpoint_use {
    const char *name; /* "10.0.0.2:443" */
    uint64_t connections, exchanges;
    uint64_t bytes_sent, bytes_received;
    /* Summed over the exchanges, each from its last send to its first and its last receive. */
    int64_t first_byte_ns, reply_ns;
};

struct endpoints {
    ARRAY(struct endpoint_use) list; /* by the bytes received, the most first */
    struct names names;
};

/* Only connections that the job made count, and of the selection only its ranks. The result is
 * freed whether or not this succeeds. The deadline is as for summary_compute. */
bool endpoints_compute(struct endpoints *endpoints, const struct selection *selection,
                       int64_t deadline_ns, struct error *error);
void endpoints_free(struct endpoints *endpoints);

#endif
