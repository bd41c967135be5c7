#include "cli/commands.h"
#include "cli/top_screen.h"
#include "tools/top/view.h"

#include <unistd.h>

enum { COLUMNS = 80 };

struct top_options {
    bool once, json;
};

static const struct option OPTIONS[] = {
    {"once", OPTION_FLAG, offsetof(struct top_options, once), NULL,
     "Print one snapshot, as when the output is not a terminal"},
    {"json", OPTION_FLAG, offsetof(struct top_options, json), NULL, "Print one snapshot as JSON"},
    {0},
};

static int show(const char *trace, struct top_options options)
{
    struct follower follower = {trace};
    struct error error;
    bool ok = follower_update(&follower, &error);
    if (ok && !options.once && !options.json && isatty(STDOUT_FILENO) && isatty(STDIN_FILENO)) {
        ok = top_screen_run(&follower, &error);
    } else if (ok) {
        follower_diagnose(&follower);
        if (options.json)
            top_write_json(stdout, &follower.job);
        else
            top_write_text(stdout, trace, &follower.job, COLUMNS);
    }
    follower_free(&follower);
    return ok ? STATUS_OK : command_fail(&error);
}

static int run(const struct command *command, char **arguments)
{
    struct top_options options = {0};
    const struct option_group groups[] = {{OPTIONS, &options}, {0}};
    struct parsed_arguments parsed;
    int status = STATUS_OK;
    if (!command_parse(command, groups, arguments, &parsed, &status))
        return status;
    status = parsed.operands.count == 1 ? show(parsed.operands.items[0], options)
                                        : command_misuse(command, "name one trace");
    options_free(groups, &parsed);
    return status;
}

const struct command TOP_COMMAND = {
    .name = "top",
    .usage = "[--once] [--json] TRACE",
    .purpose = "Watch a job while it runs",
    .examples = "  feedscope top train.trace\n"
                "  feedscope top train.trace --json\n",
    .run = run,
};
