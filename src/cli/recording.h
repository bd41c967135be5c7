/* What `run` and `record` share: their options, and ending as the job ended. */
#ifndef FEEDSCOPE_CLI_RECORDING_H
#define FEEDSCOPE_CLI_RECORDING_H

#include "capture/recorder/recorder.h"
#include "command/command.h"

struct finished_recording {
    const char *trace;
    const struct recorder_result *result;
    void *options; /* the command's own */
};

/* Records the command, calls `tell` to print the result if no other recorder will, and gives the
 * job's exit status. If a signal ended the job, the same signal ends this process. With --pid the
 * status is 0. `options` may be NULL. */
int recording_run(const struct command *command, char **arguments, struct option_group options,
                  bool refreshes_report, void (*tell)(const struct finished_recording *recording));

/* Gives the totals that the recorder kept, and the command that shows the rest. */
void recording_tell_totals(const struct finished_recording *recording);
void recording_tell_next(const char *introduction, const char *command, const char *trace);

#endif
