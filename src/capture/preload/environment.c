#include "capture/preload/environment.h"

#include "base/kernel.h"
#include "capture/preload/process.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD="

struct survey {
    size_t count;
    const char *preload; /* the last LD_PRELOAD's value, which is the one that counts */
    bool has_pool;       /* perhaps an inner recorder's, which then takes over */
    const char *library; /* within `preload`, or NULL */
    bool is_loadable;
};

static bool names(const char *entry, const char *start)
{
    return strncmp(entry, start, strlen(start)) == 0;
}

static struct survey survey(char *const *environment)
{
    struct survey found = {.preload = ""};
    for (; environment && environment[found.count]; found.count++) {
        const char *entry = environment[found.count];
        found.preload = names(entry, PRELOAD) ? entry + strlen(PRELOAD) : found.preload;
        found.has_pool |= names(entry, POOL_VARIABLE "=");
    }
    found.library = strstr(found.preload, process.pool->library);
    found.is_loadable = KERNEL(SYS_faccessat, AT_FDCWD, process.pool->library, R_OK) == 0;
    return found;
}

static size_t preload_room(const struct survey *found)
{
    return sizeof PRELOAD + strlen(found->preload) + 1 + strlen(process.pool->library);
}

static void put_preload(char *text, const struct survey *found)
{
    const char *library = process.pool->library;
    text = stpcpy(text, PRELOAD);
    if (found->library && !found->is_loadable) {
        text = mempcpy(text, found->preload, (size_t)(found->library - found->preload));
        stpcpy(text, found->library + strlen(library));
        return;
    }
    text = stpcpy(text, found->preload);
    if (!found->library && found->is_loadable)
        stpcpy(stpcpy(text, *found->preload ? ":" : ""), library);
}

static bool is_right(const struct survey *found)
{
    return found->is_loadable ? found->library && found->has_pool : !found->library;
}

size_t environment_room(char *const *environment)
{
    struct survey found = survey(environment);
    return is_right(&found) ? 0 : (found.count + 3) * sizeof(char *) + preload_room(&found);
}

char *const *environment_mend(char *const *environment, void *room)
{
    struct survey found = survey(environment);
    char **mended = room;
    char *preload = (char *)(mended + found.count + 3);
    put_preload(preload, &found);
    size_t count = 0;
    for (size_t i = 0; i < found.count; i++)
        if (!names(environment[i], PRELOAD))
            mended[count++] = environment[i];
    mended[count++] = preload;
    if (!found.has_pool)
        mended[count++] = process.setting;
    mended[count] = NULL;
    return mended;
}

/* With no `text`, only counts. */
static size_t put_quoted(char *text, size_t length, const char *before, const char *word)
{
    const char *pieces[] = {before, " '", word, "'"};
    for (size_t i = 0; i < sizeof pieces / sizeof *pieces; i++) {
        for (const char *next = pieces[i]; *next; next++) {
            bool escaped = i == 2 && *next == '\'';
            size_t size = escaped ? 4 : 1;
            if (text)
                memcpy(text + length, escaped ? "'\\''" : next, size);
            length += size;
        }
    }
    return length;
}

size_t shell_command_room(const char *command)
{
    struct survey found = survey(environ);
    if (!command || is_right(&found) || !found.is_loadable)
        return 0;
    enum { FIXED_WORDS = 64, MOST_PER_BYTE = 4 };
    return (1 + MOST_PER_BYTE) * preload_room(&found) + MOST_PER_BYTE * sizeof process.setting +
           put_quoted(NULL, 0, "", command) + FIXED_WORDS;
}

/* The first shell runs untraced, and only starts a second one that is traced. */
const char *shell_command_mend(const char *command, void *room)
{
    struct survey found = survey(environ);
    put_preload(room, &found);
    char *text = (char *)room + preload_room(&found);
    size_t length = put_quoted(text, 0, "export", room);
    if (!found.has_pool)
        length = put_quoted(text, length, "", process.setting);
    text[put_quoted(text, length, "; exec /bin/sh -c", command)] = '\0';
    return text;
}
