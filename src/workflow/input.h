/* Opening whatever the user named as one job, with a part of it selected. */
#ifndef FEEDSCOPE_WORKFLOW_INPUT_H
#define FEEDSCOPE_WORKFLOW_INPUT_H

#include "diagnose/explanation.h"

/* It points into itself, so it stays where it was opened. */
struct job_input {
    struct job_source source;
    struct selection selection;
};

/* The input is closed whether or not this succeeds. */
bool job_input_open(struct job_input *input, const char *const *paths, size_t count,
                    const struct selection_options *options, struct error *error);
void job_input_close(struct job_input *input);

/* As explanation_compute, with the samples' places taken from the dataset's files while they are
 * there. */
bool job_input_explain(const struct job_input *input, struct explanation *explanation,
                       int64_t deadline_ns, struct error *error);

#endif
