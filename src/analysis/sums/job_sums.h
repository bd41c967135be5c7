/* The running sums of one recorder's job, made with the same code as the final analyses. They give
 * its trace's summaries, and the figures of its status. Memory follows the numbers of files,
 * processes, passes and distinct stacks. */
#ifndef FEEDSCOPE_ANALYSIS_SUMS_JOB_SUMS_H
#define FEEDSCOPE_ANALYSIS_SUMS_JOB_SUMS_H

#include "analysis/sums/batch_sums.h"
#include "analysis/sums/call_sums.h"
#include "analysis/sums/sample_sums.h"
#include "analysis/sums/wait_sums.h"
#include "trace/summariser.h"
#include "trace/upgrade_marks.h"

struct job_sums {
    struct summariser summariser; /* first, so that it leads back here */
    /* Is shown what the sums have taken. Both may be NULL. */
    void (*saw_record)(void *context, const struct record *record);
    void (*saw_operations)(void *context, const struct operation *operations, size_t count);
    void *context;

    struct mark_upgrade upgrade;
    struct buffer *window;  /* of the record that is being taken */
    struct catalog catalog; /* has only one recording, and nothing else */
    struct loop_builder *loop;
    struct call_sums calls;
    struct batch_sums batches;
    struct sample_sums samples;
    struct wait_sums waits;
};

/* NULL when out of memory. */
struct job_sums *job_sums_new(struct path_finder paths);
void job_sums_free(struct job_sums *sums);

#endif
