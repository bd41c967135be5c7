/* The options that choose a part of a job, which questions share. */
#ifndef FEEDSCOPE_QUERY_OPTIONS_H
#define FEEDSCOPE_QUERY_OPTIONS_H

#include "analysis/select/scope.h"
#include "command/options.h"

/* Fills a struct filter_options. */
extern const struct option FILTER_OPTIONS[];
/* Fills the rest of a struct selection_options. */
extern const struct option SELECTION_OPTIONS[], SUMMARIES_OPTIONS[];

/* The rows that fill a `struct scope_options`, which is the first member of what they fill. */
// clang-format off
#define SCOPE_OPTION_ROWS \
    {"op", OPTION_CHOICE, offsetof(struct scope_options, op), "OP", \
     "Take only this operation: read, write, open, ...", .choices = SCOPE_OP_NAMES}, \
    {"from", OPTION_NUMBER, offsetof(struct scope_options, from), "SECONDS", \
     "Take only calls that start at this time of the job or later", .maximum = 1e9}, \
    {"to", OPTION_NUMBER, offsetof(struct scope_options, to), "SECONDS", \
     "Take only calls that start before this time", .minimum = 1e-9, .maximum = 1e9}
// clang-format on

#define FORCE_OUTPUT_HELP "Replace the file even if feedscope did not write it"

#endif
