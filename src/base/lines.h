/* Lists with one entry a line, as people really save them. */
#ifndef FEEDSCOPE_BASE_LINES_H
#define FEEDSCOPE_BASE_LINES_H

#include "base/array.h"
#include "base/buffer.h"
#include "base/error.h"

#define LINES_LIMIT_BYTES ((size_t)256 << 20)

struct line {
    char *text;
    size_t number; /* from 1, counting blank lines */
};

struct lines {
    ARRAY(struct line) entries;
    struct buffer storage;
};

/* Reads the lines that are not blank, without the white space around them. Lines may end in LF,
 * CRLF or CR. A byte-order mark is dropped, and UTF-16 is converted to UTF-8. The caller frees
 * `lines` whether or not this succeeds. */
bool lines_read(const char *path, struct lines *lines, struct error *error);
void lines_free(struct lines *lines);

#endif
