/* Whole reads and writes, and eviction from the page cache. */
#ifndef FEEDSCOPE_BASE_FILE_H
#define FEEDSCOPE_BASE_FILE_H

#include "base/buffer.h"
#include "base/error.h"

#include <sys/types.h>

/* Writes everything, going on after short writes and signals. False with errno set on failure. */
bool file_write_all(int descriptor, const void *bytes, size_t size);

/* Reads `size` bytes at `offset`, or fewer at the end of the file. -1 with errno set on failure. */
ssize_t file_read_at(int descriptor, void *bytes, size_t size, uint64_t offset);

/* Appends the file's bytes to `content`, followed by a NUL that `content->size` does not count.
 * A file of more than `limit_bytes` is an error. Pipes and files under /proc and /sys work too. */
bool file_read_whole(const char *path, size_t limit_bytes, struct buffer *content,
                     struct error *error);

/* Gives `path` these bytes all at once, in a new file that only its owner can read. On failure the
 * old file stays. A link is followed, and a pipe or a device is written to and not replaced. */
bool file_replace(const char *path, const void *bytes, size_t size, struct error *error);
/* The same, but everybody can read it. */
bool file_publish(const char *path, const void *bytes, size_t size, struct error *error);

/* Makes the folders that lead to `path`. A failure shows when `path` itself is made. */
void file_make_parents(const char *path);

/* Drops one file's pages from the page cache, writing dirty ones back first. */
bool file_evict(const char *path, struct error *error);

#endif
