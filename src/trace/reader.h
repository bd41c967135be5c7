/* The validating reader of traces.
 *
 * It takes every whole chunk of a file that is cut off or damaged, and notes the rest as gaps. */
#ifndef FEEDSCOPE_TRACE_READER_H
#define FEEDSCOPE_TRACE_READER_H

#include "trace/source.h"

/* Adds traces to a source, as one job on one clock. Each path is a trace directory or one
 * recorder's file. A recorder that is named twice is read once. */
bool trace_read(struct job_source *source, const char *const *paths, size_t count,
                struct error *error);

#endif
