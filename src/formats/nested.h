/* Reading an archive's files together with those of the tars inside it, which count as folders:
 * n01440764.tar's a.JPEG is n01440764/a.JPEG. */
#ifndef FEEDSCOPE_FORMATS_NESTED_H
#define FEEDSCOPE_FORMATS_NESTED_H

#include "formats/members.h"

#include <limits.h>

/* Zero it, and set the first three fields. */
struct nested {
    struct member_reader *outer; /* owned */
    const char *name;
    bool descends;
    struct member_reader *inner;
    char inner_name[PATH_MAX]; /* for messages: "train.tar/n01440764.tar" */
    size_t prefix_length;
    char path[PATH_MAX];
};

/* Skips junk files such as .DS_Store. The member's name is its whole path. */
enum read_status nested_next(struct nested *nested, struct member *member, struct error *error);

/* The reader that has the current member's data. */
struct member_reader *nested_reader(const struct nested *nested);

void nested_close(struct nested *nested);

/* The length of an archive's path without ".tar", ".tar.gz", ".tgz" or the like. */
size_t nested_stem_length(const char *path);

#endif
