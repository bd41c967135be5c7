/* A file from start to end, decompressed. Errors name the file. */
#ifndef FEEDSCOPE_FORMATS_FILE_SOURCE_H
#define FEEDSCOPE_FORMATS_FILE_SOURCE_H

#include "formats/inflater.h"

struct file_source {
    struct source source;
    uint64_t bytes_read; /* before decompression */
    const char *path;
    int descriptor;
    uint8_t *piece;
    struct inflater *inflater;
};

/* The path is borrowed, and `file` may not move. The caller closes it whether or not this succeeds.
 */
bool file_source_open(struct file_source *file, const char *path, enum compression compression,
                      struct error *error);
void file_source_close(struct file_source *file);

#endif
