/* Following a trace: its recorders' statuses, and a diagnosis of the whole job. */
#ifndef FEEDSCOPE_TOOLS_TOP_FOLLOWER_H
#define FEEDSCOPE_TOOLS_TOP_FOLLOWER_H

#include "status/job_status.h"

/* Set the trace, and zero the rest. */
struct follower {
    const char *trace;
    struct job_status job;
    int64_t next_update_ns; /* on the monotonic clock; it keeps the cost under 1% of a core */
    struct buffer diagnosis;
    int64_t next_diagnosis_ns;
    bool has_last_diagnosis;
};

/* Reads the statuses. It waits a moment for a recorder that has only just begun. */
bool follower_update(struct follower *follower, struct error *error);

/* `run` keeps a diagnosis up to date. For any other trace this makes one, if one is due. That takes
 * as long as `diagnose`. True if it did. */
bool follower_diagnose(struct follower *follower);

void follower_free(struct follower *follower);

#endif
