#include "base/path.h"

#include <stdlib.h>
#include <string.h>

/* `path` may lie in `joined`, at or after `length`. */
static size_t append_names(char *joined, size_t length, const char *path, bool collapse)
{
    while (*path) {
        size_t size = (size_t)(strchrnul(path, '/') - path);
        bool dots = path[0] == '.' && (size == 1 || (size == 2 && path[1] == '.'));
        if (dots && size == 2 && collapse) {
            const char *slash = memrchr(joined, '/', length);
            length = slash ? (size_t)(slash - joined) : 0;
        } else if (size > (dots ? 1 : 0) && length + size + 2 <= PATH_JOINED_MAX) {
            joined[length++] = '/';
            memmove(joined + length, path, size);
            length += size;
        }
        path += size + (path[size] == '/');
    }
    return length;
}

static size_t terminate(char *joined, size_t length)
{
    if (length == 0)
        joined[length++] = '/';
    joined[length] = '\0';
    return length;
}

size_t path_join(const char *base, const char *path, char joined[PATH_JOINED_MAX])
{
    size_t length = path[0] == '/' ? 0 : append_names(joined, 0, base, false);
    return terminate(joined, append_names(joined, length, path, false));
}

size_t path_collapse(char *joined)
{
    return terminate(joined, append_names(joined, 0, joined, true));
}

size_t path_resolve(const char *joined, char resolved[PATH_JOINED_MAX])
{
    char head[PATH_JOINED_MAX];
    size_t length = path_join("/", joined, head);
    char real[PATH_MAX] = "/";
    while (length > 1 && !realpath(head, real)) {
        length = (size_t)(strrchr(head, '/') - head);
        head[length] = '\0';
        strcpy(real, "/");
    }
    path_join(real, joined + length + (joined[length] == '/'), resolved);
    return path_collapse(resolved);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool text_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

bool text_ends_with(const char *text, const char *end)
{
    size_t length = strlen(text);
    return length >= strlen(end) && strcmp(text + length - strlen(end), end) == 0;
}
