/* --flagfile, as Abseil reads it for tf_cnn_benchmarks: a file with one argument on each line. */
#ifndef FEEDSCOPE_TOOLS_BENCH_COMMANDS_FLAGFILE_H
#define FEEDSCOPE_TOOLS_BENCH_COMMANDS_FLAGFILE_H

#include "command/command.h"

/* Calls `run` with each --flagfile replaced by the file's lines, and returns its status. */
int flagfile_run(const struct command *command, char **arguments,
                 int (*run)(const struct command *command, char **arguments));

#endif
