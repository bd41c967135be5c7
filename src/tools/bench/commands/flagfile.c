#include "tools/bench/commands/flagfile.h"

#include "base/lines.h"
#include "base/path.h"

#include <limits.h>
#include <string.h>

#define FLAG "--flagfile"

enum { MOST_FILES = 64 };

/* The words point into the command line and into the files. */
struct expansion {
    ARRAY(char *) words;
    struct lines files[MOST_FILES];
    size_t file_count;
};

/* Puts the file's arguments in place of `used` words from `at`. */
static bool splice_file(struct expansion *expansion, size_t at, size_t used, const char *path,
                        struct error *error)
{
    if (expansion->file_count == MOST_FILES)
        return error_set(error, "more than %d flag files are read; does %s include itself?",
                         MOST_FILES, path);
    /* A shell leaves the tilde of --flagfile=~/flags as it is. */
    char at_home[PATH_MAX];
    const char *home = getenv("HOME");
    if (home && text_starts_with(path, "~/") &&
        snprintf(at_home, sizeof at_home, "%s%s", home, path + 1) < (int)sizeof at_home)
        path = at_home;
    struct lines *file = &expansion->files[expansion->file_count++];
    if (*path && !lines_read(path, file, error))
        return error_wrap(error, FLAG);

    size_t added = 0;
    for (size_t i = 0; i < file->entries.count; i++) {
        struct line line = file->entries.items[i];
        if (line.text[0] != '#' && !text_starts_with(line.text, "//"))
            file->entries.items[added++] = line;
    }
    if (!ARRAY_RESERVE(&expansion->words, expansion->words.count + added))
        return error_no_memory(error);
    char **words = expansion->words.items + at;
    memmove((void *)(words + added), (void *)(words + used),
            (expansion->words.count - at - used) * sizeof *words);
    for (size_t i = 0; i < added; i++)
        words[i] = file->entries.items[i].text;
    expansion->words.count = expansion->words.count + added - used;
    return true;
}

static bool expand(struct expansion *expansion, char **arguments, struct error *error)
{
    size_t count = 0;
    while (arguments[count++])
        continue;
    if (!ARRAY_EXTEND(&expansion->words, count))
        return error_no_memory(error);
    memcpy((void *)expansion->words.items, (void *)arguments, count * sizeof *arguments);
    for (size_t at = 0;;) {
        char *const *word = &expansion->words.items[at];
        if (!*word || strcmp(*word, "--") == 0)
            return true;
        bool is_joined = text_starts_with(*word, FLAG "=");
        if (!is_joined && (strcmp(*word, FLAG) != 0 || !word[1]))
            at++;
        else if (!splice_file(expansion, at, is_joined ? 1 : 2,
                              is_joined ? *word + strlen(FLAG "=") : word[1], error))
            return false;
    }
}

int flagfile_run(const struct command *command, char **arguments,
                 int (*run)(const struct command *command, char **arguments))
{
    struct expansion expansion = {0};
    struct error error;
    int status = expand(&expansion, arguments, &error) ? run(command, expansion.words.items)
                                                       : command_fail(&error);
    for (size_t i = 0; i < expansion.file_count; i++)
        lines_free(&expansion.files[i]);
    ARRAY_FREE(&expansion.words);
    return status;
}
