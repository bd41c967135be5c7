/* Sketches: 64 bytes that estimate how much content two buffers share, wherever it lies in each.
 *
 * Nothing here allocates, locks or changes errno, so it is safe inside a traced job. */
#ifndef FEEDSCOPE_CONTENT_SKETCH_H
#define FEEDSCOPE_CONTENT_SKETCH_H

#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

enum { SKETCH_BINS = 32 };

/* MinHash values. Two sketches agree in a bin with a probability that is the Jaccard index of their
 * buffers' features. Traces store them, so the way they are made never changes. */
struct sketch {
    uint16_t bins[SKETCH_BINS];
};

/* Of the first `size` bytes of the pieces, whose fingerprint is given. A buffer with no features,
 * such as one of zeros, is like those with its fingerprint and no others. */
typedef void sketch_maker(const struct iovec *pieces, size_t size, uint64_t fingerprint,
                          struct sketch *sketch);

/* The share of their content that two buffers have in common, from 0 to 1, given that they agree in
 * `equal` of `bins` MinHash values. */
static inline double sketch_share_of(unsigned equal, unsigned bins)
{
    return 2.0 * equal / (bins + equal);
}

static inline unsigned sketch_equal_bins(const struct sketch *a, const struct sketch *b)
{
    unsigned equal = 0;
    for (size_t i = 0; i < SKETCH_BINS; i++)
        equal += a->bins[i] == b->bins[i];
    return equal;
}

static inline double sketch_share(const struct sketch *a, const struct sketch *b)
{
    return sketch_share_of(sketch_equal_bins(a, b), SKETCH_BINS);
}

/* Buffers that share 80% of their bytes lie above this, and those that share 20% below. */
#define SKETCH_SIMILAR_SHARE 0.45

#endif
