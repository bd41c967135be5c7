/* A trace on disk: a directory with one file for each recorder. */
#ifndef FEEDSCOPE_TRACE_DIRECTORY_H
#define FEEDSCOPE_TRACE_DIRECTORY_H

#include "base/array.h"
#include "base/error.h"
#include "trace/format.h"

#include <limits.h>

/* The page that `run` writes beside the recorders' files. */
#define TRACE_REPORT_NAME "report.html"

typedef ARRAY(char *) path_list;

/* Appends the paths of the recorders' files in the directory, sorted by name. */
bool trace_directory_list(const char *directory, path_list *paths, struct error *error);
void path_list_free(path_list *paths);

enum header_state { HEADER_WHOLE, HEADER_DAMAGED, HEADER_FOREIGN };

/* Reads the header of a recorder's file. One that is not whole is zeroed. */
bool trace_header_read(const char *path, struct file_header *header, enum header_state *state,
                       struct error *error);

/* What a recorder's file is named by. */
struct trace_identity {
    uint64_t recorder_id, job_id;
    int32_t rank;          /* the recorder's own, or -1 */
    bool is_first_of_rank; /* another file of this job and rank is then an earlier run's */
};

bool trace_directory_has_rank(const char *directory, const struct trace_identity *identity);

/* A recorder's new file. */
struct trace_place {
    const char *directory;
    char path[PATH_MAX];
    bool made_directory;
    struct trace_identity identity;
};

/* Makes the directory if need be and an empty file in it, both for their owner only, and gives the
 * file's descriptor or -1. A directory that holds anything but this job's trace is refused unless
 * `force` is set. Nothing is removed yet. */
int trace_place_create(struct trace_place *place, const char *directory, const char *host,
                       const struct trace_identity *identity, bool force, struct error *error);

/* Removes the files of other jobs' recorders and, if there were any, their report. Nothing else. */
void trace_place_evict_others(const struct trace_place *place);

/* Removes what trace_place_create made. */
void trace_place_abandon(const struct trace_place *place);

#endif
