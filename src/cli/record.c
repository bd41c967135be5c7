#include "cli/commands.h"
#include "cli/recording.h"
#include "query/question.h"

static void tell(const struct finished_recording *recording)
{
    struct job_input input;
    struct error error;
    if (job_input_open(&input, &recording->trace, 1, &SELECT_QUICKLY, &error))
        query_warn(&input, false);
    else
        command_warn("%s", error.message);
    job_input_close(&input);
    recording_tell_totals(recording);
}

static int run(const struct command *command, char **arguments)
{
    return recording_run(command, arguments, (struct option_group){0}, false, tell);
}

const struct command RECORD_COMMAND = {
    .name = "record",
    .usage = "[-o TRACE] [OPTIONS] (-- COMMAND... | --pid PID)",
    .purpose = "Record a job's I/O, to look at later",
    .examples = "  feedscope record -o train.trace -- python train.py\n"
                "  feedscope record -o train.trace --include /data --content none -- ./train.sh\n"
                "  feedscope record -o train.trace --tracer ptrace --pid 4242 --duration 30\n",
    .wraps_job = true,
    .run = run,
};
