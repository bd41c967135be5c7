/* A job's status, as text and as JSON. */
#ifndef FEEDSCOPE_TOOLS_TOP_VIEW_H
#define FEEDSCOPE_TOOLS_TOP_VIEW_H

#include "status/job_status.h"

#include <stdio.h>

/* No line is wider than `columns`. */
void top_write_text(FILE *out, const char *trace, const struct job_status *job, size_t columns);
void top_write_json(FILE *out, const struct job_status *job);

#endif
