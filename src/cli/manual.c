#include "cli/manual.h"

#include "cli/commands.h"

/* Text that roff shows as it is, so that it can be pasted into a shell. */
static void write_text(const char *text)
{
    for (const char *at = text; *at; at++) {
        if (*at == '.' && (at == text || at[-1] == '\n'))
            fputs("\\&.", stdout);
        else if (*at == '\\')
            fputs("\\e", stdout);
        else if (*at == '-')
            fputs("\\-", stdout);
        else if (*at == '\'')
            fputs("\\(aq", stdout);
        else
            putchar(*at);
    }
}

static void write_option(const struct option *option)
{
    char usage[OPTION_USAGE_BYTES];
    option_usage(option, usage);
    fputs(".TP\n\\fB", stdout);
    write_text(usage);
    fputs("\\fR\n", stdout);
    write_text(option->help);
    if (option->initial) {
        fputs(" (default: ", stdout);
        write_text(option->initial);
        putchar(')');
    }
    putchar('\n');
}

static void write_command(const struct command *command, const struct option_group *groups,
                          void *context)
{
    (void)context;
    fputs(".SS feedscope ", stdout);
    write_text(command->name);
    putchar(' ');
    write_text(command->usage);
    putchar('\n');
    write_text(command->purpose);
    puts(".");
    for (; groups->options; groups++)
        for (const struct option *option = groups->options; option->name; option++)
            write_option(option);
    puts(".PP\nExamples:\n.EX");
    write_text(command->examples);
    puts(".EE");
}

void manual_write_commands(void)
{
    puts(".SH COMMANDS");
    for (size_t i = 0; COMMANDS[i]; i++)
        command_describe(COMMANDS[i], write_command, NULL);
}
