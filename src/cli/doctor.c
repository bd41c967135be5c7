#include "cli/commands.h"

#include <sys/utsname.h>

static int run(const struct command *command, char **arguments)
{
    const struct option_group groups[] = {{0}};
    struct parsed_arguments parsed;
    int status = STATUS_OK;
    if (!command_parse(command, groups, arguments, &parsed, &status))
        return status;
    struct utsname system;
    uname(&system);
    printf("Linux %s on %s\n", system.release, system.machine);
    options_free(groups, &parsed);
    return status;
}

const struct command DOCTOR_COMMAND = {
    .name = "doctor",
    .usage = "",
    .purpose = "Say what works on this machine, and why not",
    .run = run,
};
