/* A job's status as scalars in an event file of TensorBoard's. */
#ifndef FEEDSCOPE_STATUS_TENSORBOARD_H
#define FEEDSCOPE_STATUS_TENSORBOARD_H

#include "base/path.h"
#include "status/job_status.h"

/* Zeroed, it has no file yet. */
struct tensorboard_file {
    char path[PATH_JOINED_MAX];
    int64_t last_step;
};

/* Appends the last minute's figures, at the job's step, unless that has not advanced. */
bool tensorboard_append(struct tensorboard_file *file, const char *directory,
                        const struct job_status *job, struct error *error);

#endif
