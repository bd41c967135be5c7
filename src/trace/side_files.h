/* The hidden files that lie beside a recorder's file while it records, and after it was killed.
 * Unlike that file they are replaced again and again, so they do not grow. Each is a series of
 * chunks. */
#ifndef FEEDSCOPE_TRACE_SIDE_FILES_H
#define FEEDSCOPE_TRACE_SIDE_FILES_H

#include "base/error.h"
#include "base/path.h"
#include "trace/record.h"

enum side_file {
    SIDE_STATUS,    /* the records of trace/live_records.h */
    SIDE_TAIL,      /* the summary of the window that is still open, and the counters so far */
    SIDE_DIAGNOSIS, /* a verdict and findings on the whole job */
    SIDE_FILES
};

/* `path` is that of the recorder's file. */
void side_file_name(const char *path, enum side_file kind, char name[PATH_JOINED_MAX]);

void side_files_remove(const char *path);

/* Writes encoded records over the file's, and makes the file only if `makes` is set. That spares a
 * file server a new file each second. Closing it lets other hosts see the bytes. */
bool side_file_write(const char *path, enum side_file kind, const struct buffer *records,
                     bool makes);

/* Replaces `records` with what side_file_write was last given. False if there is nothing. */
bool side_file_read(const char *path, enum side_file kind, struct buffer *records);

/* A recorder's latest status: that in its side file or, once it has finished, in its own. */
bool side_file_read_status(const char *path, struct buffer *records);

#endif
