#include "dataset/split.h"

#include "base/array.h"

#include <ctype.h>
#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

const char *split_name(enum split split)
{
    static const char *const NAMES[] = {"train", "validation", "test", NULL};
    return NAMES[split];
}

enum split split_of_word(const char *word, size_t length)
{
    static const struct {
        const char *word;
        enum split split;
    } WORDS[] = {
        {"train", SPLIT_TRAIN},      {"training", SPLIT_TRAIN},        {"val", SPLIT_VALIDATION},
        {"valid", SPLIT_VALIDATION}, {"validation", SPLIT_VALIDATION}, {"test", SPLIT_TEST},
        {"testing", SPLIT_TEST},
    };
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (strlen(WORDS[i].word) == length && strncasecmp(word, WORDS[i].word, length) == 0)
            return WORDS[i].split;
    return SPLIT_NONE;
}

enum split split_in_name(const char *name, size_t length)
{
    enum split last = SPLIT_NONE;
    for (size_t start = 0, end = 0; end <= length; end++) {
        if (end < length && isalpha((unsigned char)name[end]))
            continue;
        enum split split = split_of_word(name + start, end - start);
        if (split != SPLIT_NONE)
            last = split;
        start = end + 1;
    }
    return last;
}

bool split_find_folder(const char *root, enum split split, char path[PATH_MAX])
{
    DIR *folder = opendir(root);
    if (!folder)
        return false;
    bool found = false;
    struct stat status;
    for (const struct dirent *entry; !found && (entry = readdir(folder));)
        found = split_of_word(entry->d_name, strlen(entry->d_name)) == split &&
                snprintf(path, PATH_MAX, "%s/%s", root, entry->d_name) < PATH_MAX &&
                stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    closedir(folder);
    return found;
}
