#include "import/dftracer/search.h"

#include "base/text_file.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static bool has_own_name(const char *path)
{
    return text_ends_with(path, ".pfw") || text_ends_with(path, ".pfw.gz");
}

/* Its first event is in a category of its own. A process that was killed may leave an empty file,
 * so the name counts too. */
static bool is_own_file(const char *path)
{
    enum { FIRST_EVENT_BYTES = 128 };
    static const char MARK[] = "\"cat\":\"dftracer\"";
    if (has_own_name(path))
        return true;
    struct error ignored;
    struct text_file *file = text_file_open(path, &ignored);
    const char *piece = NULL;
    size_t size = 0;
    bool found = file && text_file_next(file, &piece, &size, &ignored) && size > 0 &&
                 strchr("[{", piece[0]) &&
                 memmem(piece, MIN(size, FIRST_EVENT_BYTES), MARK, strlen(MARK));
    text_file_close(file);
    return found;
}

static int is_listed(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && has_own_name(entry->d_name);
}

bool dftracer_list_files(const char *path, path_list *files, struct error *error)
{
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_listed, alphasort);
    if (count < 0 && errno != ENOTDIR)
        return error_system(error, errno, "cannot read %s", path);
    char **added = NULL;
    bool ok = count >= 0 || ((added = ARRAY_PUSH(files)) && (*added = strdup(path)));
    for (int i = 0; i < count; i++) {
        char joined[PATH_JOINED_MAX];
        snprintf(joined, sizeof joined, "%s%s%s", path, text_ends_with(path, "/") ? "" : "/",
                 entries[i]->d_name);
        ok = ok && (added = ARRAY_PUSH(files)) && (*added = strdup(joined));
        free(entries[i]);
    }
    free((void *)entries);
    return ok || error_no_memory(error);
}

bool dftracer_recognises(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    if (!S_ISDIR(status.st_mode))
        return S_ISREG(status.st_mode) && is_own_file(path);
    path_list found = {0};
    struct error ignored;
    bool has_files = trace_directory_list(path, &found, &ignored) && found.count == 0 &&
                     dftracer_list_files(path, &found, &ignored) && found.count > 0;
    path_list_free(&found);
    return has_files;
}
