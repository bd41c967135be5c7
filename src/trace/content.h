/* What is kept of a buffer beyond its fingerprint. */
#ifndef FEEDSCOPE_TRACE_CONTENT_H
#define FEEDSCOPE_TRACE_CONTENT_H

#include "content/sketch.h"

/* Sketches compare only within a scheme. Traces store these numbers. */
enum sketch_scheme {
    SKETCH_ABSENT,
    SKETCH_FEEDSCOPE,
    SKETCH_CATBPF, /* CaT's ten hashes, each folded into one of the first ten bins */
    SKETCH_CATSTRACE,
};

enum { SIGNATURE_HASHES = 10 };

/* CaT's hashes as it wrote them, which no trace stores. */
struct content_signature {
    uint64_t fingerprint;
    uint64_t hashes[SIGNATURE_HASHES];
};

/* How much of a buffer `--content text` keeps. */
enum { CONTENT_TEXT_BYTES = 256 };

/* It holds for every operation with this fingerprint, and may be repeated. */
struct content_record {
    uint64_t fingerprint;
    int64_t scheme;
    struct sketch sketch;
    /* The buffer's start, or "". A backslash is doubled, and a byte that is not printable ASCII is
     * written as \n, \r, \t or \xHH. */
    const char *text;
};

struct content_text {
    char text[4 * CONTENT_TEXT_BYTES + 1];
};

/* The first CONTENT_TEXT_BYTES of the bytes, as a record holds them. */
void content_text_of(const void *bytes, size_t size, struct content_text *out);

#endif
