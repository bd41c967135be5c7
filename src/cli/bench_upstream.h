/* The flags of tf_cnn_benchmarks that bench does not act on. */
#ifndef FEEDSCOPE_CLI_BENCH_UPSTREAM_H
#define FEEDSCOPE_CLI_BENCH_UPSTREAM_H

#include "workflow/options.h"

/* Takes those that `groups` lacks out of `arguments`, with their values, and may warn of each. */
void upstream_flags_remove(char **arguments, const struct option_group *groups, bool warns);

#endif
