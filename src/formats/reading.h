/* What the readers of all dataset formats share. */
#ifndef FEEDSCOPE_FORMATS_READING_H
#define FEEDSCOPE_FORMATS_READING_H

#include "base/source.h"

/* The largest record, tar member or array that a reader holds in memory. */
#define SAMPLE_LIMIT_BYTES ((uint64_t)1 << 30)

/* How a file starts that `git clone` left in place of the data. */
#define GIT_LFS_POINTER "version https://git-lfs"

enum read_status { READ_ITEM, READ_END, READ_FAILED };

/* Makes `return read_failure(error_set(...))` one statement. */
static inline enum read_status read_failure(bool failed __attribute__((unused)))
{
    return READ_FAILED;
}

/* Borrowed bytes. */
struct span {
    const uint8_t *bytes;
    size_t size;
};

#endif
