/* Paths as text: joining, tidying and resolving them. */
#ifndef FEEDSCOPE_BASE_PATH_H
#define FEEDSCOPE_BASE_PATH_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* Room for a directory and a relative path of the greatest length each. */
#define PATH_JOINED_MAX (2 * PATH_MAX + 2)

/* Puts `base` before `path` unless that is absolute, and drops "." and extra slashes. ".." stays,
 * because only the file system knows where it leads. What does not fit is cut. Gives the length. */
size_t path_join(const char *base, const char *path, char joined[PATH_JOINED_MAX]);

/* Takes each ".." out of a joined path, with the name before it. Gives the new length. */
size_t path_collapse(char *joined);

/* Resolves the links in as much of a joined path as exists, and collapses the rest. */
size_t path_resolve(const char *joined, char resolved[PATH_JOINED_MAX]);

/* What follows the last slash. */
const char *path_name(const char *path);

bool text_starts_with(const char *text, const char *start);
bool text_ends_with(const char *text, const char *end);

#endif
