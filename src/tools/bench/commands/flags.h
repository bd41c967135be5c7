/* The flags that bench and tune share, in the spelling of tf_cnn_benchmarks. */
#ifndef FEEDSCOPE_TOOLS_BENCH_COMMANDS_FLAGS_H
#define FEEDSCOPE_TOOLS_BENCH_COMMANDS_FLAGS_H

#include "command/command.h"
#include "tools/bench/pipeline/plan.h"

/* What BENCH_OPTIONS fills. Start with it zeroed. */
struct bench_flags {
    struct bench_settings settings;
    const char *model;
    const char *preset;
    const char *flagfile; /* for help alone: flagfile_run has replaced it */
    enum accelerator accelerator;
    uint64_t unsupported; /* for upstream_flags_check */
    bool json;
    bool joins_ranks;
    bool is_quiet; /* another rank gives the warnings */
};

extern const struct option BENCH_OPTIONS[];

/* As command_parse, where the first group is BENCH_OPTIONS. It deals with upstream's other flags,
 * and folds the preset and the model into the settings. */
bool bench_flags_parse(const struct command *command, const struct option_group *groups,
                       char **arguments, struct parsed_arguments *parsed, int *status);

/* Warns of each flag that has no effect, because of another flag or because of the data. */
void bench_flags_warn(const struct bench_flags *flags, const struct parsed_arguments *parsed,
                      const struct fileset *fileset);

/* When the condition holds, the flags in `cancelled` have no effect. */
struct flag_rule {
    bool holds;
    const char *cause;
    const char *cancelled;
};

void flag_rules_warn(const struct flag_rule *rules, size_t count,
                     const struct parsed_arguments *parsed);

struct flag_name {
    char text[64];
};

/* Takes the next name off a list with spaces between the names. False at its end. */
bool flag_names_next(const char **list, struct flag_name *name);

#endif
