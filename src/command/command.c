#include "command/command.h"

#include "render/text.h"

#include <stdarg.h>
#include <string.h>

static PRINTF_LIKE(2, 0) void say(const char *label, const char *format, va_list arguments)
{
    char message[4096];
    vsnprintf(message, sizeof message, format, arguments);
    fflush(stdout);
    fprintf(stderr, "feedscope: %s", label);
    text_write(stderr, message);
    fputc('\n', stderr);
}

void command_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say("", format, arguments);
    va_end(arguments);
}

void command_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say("warning: ", format, arguments);
    va_end(arguments);
}

int command_fail(const struct error *error)
{
    command_note("error: %s", error->message);
    return STATUS_FAILED;
}

int command_misuse(const struct command *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say("error: ", format, arguments);
    va_end(arguments);
    fprintf(stderr, "Usage: feedscope %s %s\nSee 'feedscope %s --help'.\n", command->name,
            command->usage, command->name);
    return command->wraps_job ? STATUS_OWN_FAILURE : STATUS_USAGE;
}

static void write_help(const struct command *command, const struct option_group *groups,
                       void *context)
{
    (void)context;
    printf("Usage: feedscope %s %s\n\n%s.\n", command->name, command->usage, command->purpose);
    if (strstr(command->usage, "INPUT"))
        puts("INPUT is a trace, a Darshan log, a DFTracer file, a directory of those, or a CaT "
             "trace.");
    if (groups->options) {
        puts("\nOptions:");
        options_write_help(stdout, groups);
    }
    if (command->examples)
        printf("\nExamples:\n%s", command->examples);
}

/* What handles --help. A command's options exist only while it runs, so help has to run it. */
static struct helper {
    command_describer *describe;
    void *context;
} helper = {write_help};

void command_describe(const struct command *command, command_describer *describe, void *context)
{
    struct helper before = helper;
    helper = (struct helper){describe, context};
    command->run(command, (char *[]){(char[]){"--help"}, NULL});
    helper = before;
}

bool command_parse(const struct command *command, const struct option_group *groups,
                   char **arguments, struct parsed_arguments *parsed, int *status)
{
    struct error error;
    if (!options_parse(groups, arguments, command->wraps_job, parsed, &error)) {
        *status = command_misuse(command, "%s", error.message);
    } else if (parsed->wants_help) {
        helper.describe(command, groups, helper.context);
        *status = STATUS_OK;
    } else {
        return true;
    }
    options_free(groups, parsed);
    return false;
}
