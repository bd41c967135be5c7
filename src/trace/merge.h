/* A source's operations in order of their start. Those that start together keep their stored order.
 *
 * A segment is loaded only when time reaches it, so memory follows how many segments overlap. */
#ifndef FEEDSCOPE_TRACE_MERGE_H
#define FEEDSCOPE_TRACE_MERGE_H

#include "trace/source.h"

struct merge;

/* The source must outlive the merge. NULL when out of memory. */
struct merge *merge_new(struct job_source *source);

/* Gives the next operation, valid until the next call, or NULL at the end. */
bool merge_next(struct merge *merge, const struct operation **operation, struct error *error);

void merge_free(struct merge *merge);

#endif
