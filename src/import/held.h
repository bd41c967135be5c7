/* What the importers of lists of events share. Such a job is held in memory, since tracers write
 * their events out of order. */
#ifndef FEEDSCOPE_IMPORT_HELD_H
#define FEEDSCOPE_IMPORT_HELD_H

#include "trace/source.h"

/* Embed it first in the importer's own state. */
struct held_job {
    struct provider provider;
    ARRAY(struct operation) operations;
};

/* Gives the source a zeroed state of `bytes` that starts with a held_job, and returns it. The
 * source calls `free_state`, which frees the operations too. NULL when out of memory. */
void *held_job_add(struct job_source *source, size_t bytes,
                   void (*free_state)(struct provider *provider));

/* Sorts the operations, whose times are on the job's clock by now, and makes segments of them.
 * Those that start together keep their order. False when out of memory. */
bool held_job_arrange(struct held_job *job, struct job_source *source);

/* Copies the value. False when out of memory. */
bool held_add_setting(struct catalog *catalog, const char *key, const char *value);

/* Marks the recording as finished, in a way that is not known. */
void held_finish_recording(struct recording *recording);

#endif
