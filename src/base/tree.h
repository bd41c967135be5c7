/* Walking, copying and removing a folder with all that is in it. */
#ifndef FEEDSCOPE_BASE_TREE_H
#define FEEDSCOPE_BASE_TREE_H

#include "base/error.h"

#include <fts.h>

/* A walk that follows links, and leaves out one folder. */
struct tree_walk {
    FTS *fts;
    bool skips;
    dev_t skipped_device;
    ino_t skipped_inode;
};

/* `skipped` may be NULL. False with errno set, and then the walk is empty. */
bool tree_walk_open(struct tree_walk *walk, const char *path, const char *skipped);
/* As fts_read, but a folder comes only before what is in it. */
FTSENT *tree_walk_next(struct tree_walk *walk);
void tree_walk_close(struct tree_walk *walk);

/* Copies a file or a folder to the name `to`, with times of change, following links. What is
 * neither, and a folder that `skipped` names, are left out. `skipped` may be NULL. */
bool tree_copy(const char *from, const char *to, const char *skipped, struct error *error);

/* Removes as much as it can of a file or a folder. It follows no link. */
void tree_remove(const char *path);

#endif
