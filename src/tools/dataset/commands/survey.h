/* What `dataset inspect`, `verify` and `duplicates` share: paths in, text or JSON out. */
#ifndef FEEDSCOPE_TOOLS_DATASET_COMMANDS_SURVEY_H
#define FEEDSCOPE_TOOLS_DATASET_COMMANDS_SURVEY_H

#include "command/command.h"
#include "formats/survey/scan.h"

struct survey_settings {
    struct survey_options survey;
    word_list excluded;
    word_list columns; /* each may name several, with commas */
    bool json;
    bool quiet;
    bool check;
};

#define SURVEY_FIELD(name) offsetof(struct survey_settings, name)

/* Parses the shared options and the command's own, and returns the status that `act` gives. */
int survey_command_run(const struct command *command, char **arguments,
                       const struct option *own_options,
                       int (*act)(const struct survey_settings *settings));

#endif
