/* The flags of tf_cnn_benchmarks that bench does not act on. */
#ifndef FEEDSCOPE_CLI_BENCH_UPSTREAM_H
#define FEEDSCOPE_CLI_BENCH_UPSTREAM_H

#include "base/error.h"

/* Takes those that mean nothing here out of `arguments`, with their values, and warns of each.
 * Fails at one whose absence would change what the run is. */
bool upstream_flags_remove(char **arguments, struct error *error);

#endif
