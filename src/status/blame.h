/* Whether a whole job is stalled, and by whom. Each recorder judges only its own processes. */
#ifndef FEEDSCOPE_STATUS_BLAME_H
#define FEEDSCOPE_STATUS_BLAME_H

#include "status/job_status.h"

struct blame {
    const struct trainer_status *culprit; /* NULL if there is no stall */
    /* The culprit, or if that has ended one that waits for it. Its recorder tells of the stall. */
    const struct trainer_status *witness;
    int64_t cause;
    char description[1024]; /* whole sentences, which may hold users' bytes */
    char notice[1100];      /* the same, after how long it has lasted */
};

void blame_find(struct blame *blame, const struct job_status *job);

#endif
