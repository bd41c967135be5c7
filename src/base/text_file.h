/* A text file in pieces of UTF-8, however it was saved: plain or gzip, with or without a byte-order
 * mark, or as UTF-16 with one. Pipes work too. */
#ifndef FEEDSCOPE_BASE_TEXT_FILE_H
#define FEEDSCOPE_BASE_TEXT_FILE_H

#include "base/source.h"

#include <stddef.h>

struct text_file;

/* The path is borrowed. NULL on failure. */
struct text_file *text_file_open(const char *path, struct error *error);

/* The same for bytes that the caller reads and decompresses. `path` is for messages, unless
 * `source` is zeroed. */
struct text_file *text_file_open_source(const char *path, struct source source,
                                        struct error *error);

/* Lends the next piece until the next call. Its size is 0 at the end of the file. */
bool text_file_next(struct text_file *file, const char **piece, size_t *size, struct error *error);

void text_file_close(struct text_file *file);

#endif
