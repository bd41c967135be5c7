/* Fingerprints of content: 64-bit XXH3 with no seed, as `xxhsum -H3` prints it.
 *
 * Nothing here allocates, locks or changes errno, so it is safe inside a traced job. */
#ifndef FEEDSCOPE_CONTENT_FINGERPRINT_H
#define FEEDSCOPE_CONTENT_FINGERPRINT_H

#include "content/sketch.h"

/* XXH3 and the sketch for one vector unit. All give the same values. */
struct fingerprinter {
    const char *unit;
    uint64_t (*of_bytes)(const void *bytes, size_t size);
    /* The first `size` bytes of the pieces, which must hold at least that many. */
    uint64_t (*of_pieces)(const struct iovec *pieces, size_t size);
    sketch_maker *sketch;
};

/* The fingerprinters that this CPU can run, widest first, and NULL past the last. */
const struct fingerprinter *fingerprinter_at(size_t index);

static inline const struct fingerprinter *fingerprinter_best(void)
{
    return fingerprinter_at(0);
}

#endif
