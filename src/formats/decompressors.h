/* libbz2, liblzma and libzstd behind one interface, for inflater.c. Each decodes one stream. */
#ifndef FEEDSCOPE_FORMATS_DECOMPRESSORS_H
#define FEEDSCOPE_FORMATS_DECOMPRESSORS_H

#include "formats/reading.h"

/* A step takes from `in` and gives to `out`, and lowers the two sizes by as much. */
struct decompression_step {
    const uint8_t *in;
    uint32_t in_bytes;
    uint8_t *out;
    uint32_t out_bytes;
    bool has_ended;
};

struct decompressor {
    /* NULL when out of memory. */
    void *(*begin)(void);
    /* Gives what is wrong with the stream, or NULL. */
    const char *(*step)(void *state, struct decompression_step *step);
    void (*end)(void *state);
};

extern const struct decompressor BZIP2_DECOMPRESSOR, XZ_DECOMPRESSOR, ZSTD_DECOMPRESSOR;

#endif
