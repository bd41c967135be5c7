/* Decompressing a stream that arrives in pieces of any size, checksums included. */
#ifndef FEEDSCOPE_FORMATS_INFLATER_H
#define FEEDSCOPE_FORMATS_INFLATER_H

#include "formats/reading.h"

enum compression {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZLIB,
    COMPRESSION_BZIP2,
    COMPRESSION_XZ,
    COMPRESSION_ZSTD,
    COMPRESSION_COUNT
};

/* For name patterns: the suffix that a compressed file may have. */
#define COMPRESSION_SUFFIX "?(.gz|.bz2|.xz|.zst|.zstd)"

/* As many bytes as compression_guess looks at. */
enum { COMPRESSION_MAGIC_BYTES = 6 };

/* "none", "gzip", "zlib", "bzip2", "xz" or "zstd". */
const char *compression_name(enum compression compression);

/* What a file's first bytes suggest. Plain data can start like a compressed stream by chance. */
enum compression compression_guess(const uint8_t *bytes, size_t size);

/* Whether a stream that starts with these bytes has a checksum, which xz and zstd may leave out. */
bool compression_has_checksum(enum compression compression, struct span head);

struct inflater;

/* NULL when out of memory. */
struct inflater *inflater_new(enum compression compression);

/* The bytes are borrowed until inflater_next returns 0. */
void inflater_feed(struct inflater *inflater, const void *bytes, size_t size);

/* Lends the next decompressed bytes until the next call. Returns how many, 0 when it needs more
 * input, or -1 on damage. Nothing comes after that. */
ssize_t inflater_next(struct inflater *inflater, const uint8_t **bytes, struct error *error);

/* Call at the end of the file. Fails if the stream is cut off. */
bool inflater_finish(const struct inflater *inflater, struct error *error);

/* Feeds it from `source` as needed. As inflater_next, but 0 is the end of a whole stream. The
 * stream's errors start with `name`. */
ssize_t inflater_pull(struct inflater *inflater, struct source source, const char *name,
                      const uint8_t **bytes, struct error *error);

void inflater_free(struct inflater *inflater);

#endif
