/* Copying and removing a folder with all that is in it. */
#ifndef FEEDSCOPE_BASE_TREE_H
#define FEEDSCOPE_BASE_TREE_H

#include "base/error.h"

/* Copies a file or a folder to the name `to`, with times of change, following links. What is
 * neither, and a folder that `skipped` names, are left out. `skipped` may be NULL. */
bool tree_copy(const char *from, const char *to, const char *skipped, struct error *error);

/* Removes as much as it can of a file or a folder. It follows no link. */
void tree_remove(const char *path);

#endif
