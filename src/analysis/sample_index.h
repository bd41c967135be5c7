/* Where the samples lie in files that hold many, such as TFRecord and tar shards.
 *
 * Analysis knows no file format, so it is handed one of these. */
#ifndef FEEDSCOPE_ANALYSIS_SAMPLE_INDEX_H
#define FEEDSCOPE_ANALYSIS_SAMPLE_INDEX_H

#include "base/array.h"

#include <stdint.h>

struct sample_range {
    uint64_t offset, size_bytes;
};

typedef ARRAY(struct sample_range) sample_ranges;

enum sample_layout {
    LAYOUT_UNKNOWN, /* the file is gone, has changed size, or is of another kind */
    LAYOUT_SINGLE,  /* the file is one sample, as an image is */
    LAYOUT_RANGES,
};

/* Appends the file's samples in order of offset, reading as little of it as it can. With
 * LAYOUT_UNKNOWN nothing is appended. It gives up at `deadline_ns` on the monotonic clock. */
typedef enum sample_layout sample_indexer(const char *path, int64_t size_bytes, int64_t deadline_ns,
                                          sample_ranges *ranges);

#endif
