/* Files that lie among a dataset's and look like them, but that the job never opened. */
#ifndef FEEDSCOPE_ANALYSIS_NEIGHBOURS_H
#define FEEDSCOPE_ANALYSIS_NEIGHBOURS_H

#include "analysis/selection.h"

#include <limits.h>

struct neighbours {
    int64_t unopened; /* or NOT_KNOWN, if the files are gone or too many to list in a second */
    char example[PATH_MAX];
};

/* Lists the directory that holds the chosen files. A file looks like one of them if it is as deep
 * and has the same name but for digits. */
void neighbours_find(struct neighbours *neighbours, const struct selection *selection,
                     const bool *chosen);

#endif
