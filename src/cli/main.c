/* Finds the command that the first words name, and runs it. */
#include "cli/commands.h"
#include "workflow/suggest.h"

#include <errno.h>
#include <string.h>

#define ADDRESS_OF(command) &(command),
static const struct command *const COMMANDS[] = {EVERY_COMMAND(ADDRESS_OF)};

static bool in_family(const struct command *command, const char *word)
{
    size_t length = strcspn(command->name, " ");
    return strlen(word) == length && memcmp(command->name, word, length) == 0;
}

/* Lists all commands, or those whose first word is `family`. */
static void write_commands(FILE *out, const char *family)
{
    fputs("Usage: feedscope COMMAND [OPTIONS]\n\nCommands:\n", out);
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        if (!family || in_family(COMMANDS[i], family))
            fprintf(out, "  %-20s%s\n", COMMANDS[i]->name, COMMANDS[i]->purpose);
    fputs("\nSee 'feedscope COMMAND --help' for options and examples.\n", out);
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

static int fail_unknown(const char *family, const char *word)
{
    char typed[128];
    snprintf(typed, sizeof typed, "%s%s%s", family ? family : "", family ? " " : "", word);
    struct suggestion suggestion = {.typed = typed, .typed_length = strlen(typed)};
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        suggestion_offer(&suggestion, COMMANDS[i]->name);
    if (suggestion.best)
        command_note("error: unknown command '%s'; did you mean '%s'?", typed, suggestion.best);
    else
        command_note("error: unknown command '%s'; see 'feedscope --help'", typed);
    return STATUS_USAGE;
}

/* With `help`, the command gets "--help" in place of the words after its name. */
static int dispatch(char **words, bool help)
{
    char *help_arguments[] = {(char[]){"--help"}, NULL};
    const char *family = NULL;
    for (size_t i = 0; words[0] && i < COUNT_OF(COMMANDS); i++) {
        const struct command *command = COMMANDS[i];
        if (!in_family(command, words[0]))
            continue;
        const char *second = strchr(command->name, ' ');
        if (!second || (words[1] && strcmp(second + 1, words[1]) == 0))
            return command->run(command, help ? help_arguments : words + (second ? 2 : 1));
        family = words[0];
    }
    const char *word = family ? words[1] : words[0];
    if (word && !asks_for_help(word))
        return fail_unknown(family, word);
    help |= word != NULL;
    write_commands(help ? stdout : stderr, family);
    return help ? STATUS_OK : STATUS_USAGE;
}

int main(int count, char **words)
{
    /* Whole lines, so that messages from several ranks do not mix mid-line. */
    setvbuf(stderr, NULL, _IOLBF, 0);
    int status = STATUS_OK;
    if (count > 1 && strcmp(words[1], "--version") == 0) {
        puts("feedscope " FEEDSCOPE_VERSION);
    } else {
        bool help = count > 1 && asks_for_help(words[1]);
        status = dispatch(words + (count > 0) + help, help);
    }
    errno = 0;
    if (fflush(stdout) != 0 || ferror(stdout)) {
        struct error error;
        error_format(&error, errno, "cannot write the output");
        return command_fail(&error);
    }
    return status;
}
