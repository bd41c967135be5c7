/* The result of `feedscope timeline`. */
#ifndef FEEDSCOPE_OUTPUT_TIMELINE_OUTPUT_H
#define FEEDSCOPE_OUTPUT_TIMELINE_OUTPUT_H

#include "analysis/timeline.h"
#include "output/table.h"

/* A row for each interval. JSON has the step and what is estimated or left out as well. */
void timeline_list(struct table *table, const struct timeline *timeline);

/* A line of chart for each series that has something. */
void timeline_write_charts(FILE *out, const struct timeline *timeline);

#endif
