/* Evicting the files that --cold names, and no others, from the page cache. */
#ifndef FEEDSCOPE_CAPTURE_COLD_H
#define FEEDSCOPE_CAPTURE_COLD_H

#include "base/error.h"

#include <stddef.h>

struct eviction {
    size_t files;
    size_t failures;
    struct error first_failure;
};

/* `path` is a file, a directory or a glob. Links are followed, as the job will follow them. Naming
 * nothing is an error; a file that cannot be evicted is only counted. Adds to `eviction`. */
bool cold_evict(const char *path, struct eviction *eviction, struct error *error);

#endif
