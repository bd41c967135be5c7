/* The monitors' samples, a row for each. */
#ifndef FEEDSCOPE_OUTPUT_MONITOR_SAMPLES_H
#define FEEDSCOPE_OUTPUT_MONITOR_SAMPLES_H

#include "output/table.h"
#include "trace/source.h"

bool monitor_samples_list(struct table *table, struct job_source *source, struct error *error);

#endif
