/* Finding the files under a folder, and telling from their names what they are. */
#ifndef FEEDSCOPE_FORMATS_WALK_H
#define FEEDSCOPE_FORMATS_WALK_H

#include "base/error.h"
#include "base/path.h"

/* `relative` is the end of `path`: the part below the root. Returning false ends the walk. */
typedef bool walk_visitor(void *context, const char *path, const char *relative,
                          struct error *error);

/* Visits every file that is not junk (see path_is_junk), in byte order of the names at each level.
 * Symbolic links are followed. One that leads nowhere is visited, so that opening it names it, and
 * one that leads back up is skipped. Pipes, sockets and devices are skipped. */
bool walk_files(const char *root, walk_visitor *visit, void *context, struct error *error);

/* The same, but a folder that `is_whole` accepts is visited as if it were a file. */
bool walk_files_and_stores(const char *root, bool (*is_whole)(const char *folder),
                           walk_visitor *visit, void *context, struct error *error);

/* Whether a part of this relative path is hidden, or is something that operating systems leave
 * behind: .DS_Store, ._*, __MACOSX, Thumbs.db and the like. */
bool path_is_junk(const char *path);

/* In any case. `suffix` includes its dot. */
bool path_has_suffix(const char *path, const char *suffix);

/* Includes image formats that feedscope cannot decode, so that those fail and are not left out. */
bool path_has_image_suffix(const char *path);

#endif
