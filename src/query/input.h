/* Opening whatever the user named as one job, with a part of it selected. */
#ifndef FEEDSCOPE_QUERY_INPUT_H
#define FEEDSCOPE_QUERY_INPUT_H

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

/* As explanation_compute. */
bool job_input_explain(const struct job_input *input, struct explanation *explanation,
                       int64_t deadline_ns, struct error *error);

/* The same two, for a caller that makes many selections of one source. */
bool job_read(struct job_source *source, const char *const *paths, size_t count,
              struct error *error);
bool job_explain(const struct selection *selection, struct explanation *explanation,
                 struct error *error);

/* What to tell the user when the catalog `skips_details`. */
struct summaries_note {
    char text[512];
};
struct summaries_note job_summaries_note(const struct catalog *catalog);

/* Warns of filters that matched nothing, and of the job's gaps unless `told_gaps` is set. */
void job_warn(const struct selection *selection, bool told_gaps,
              void (*warn)(void *context, const char *text), void *context);

#endif
