/* Compiled once for each vector unit, which UNIT names. */
#include "content/fingerprint.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint64_t of_bytes(const void *bytes, size_t size)
{
    return XXH3_64bits(bytes, size);
}

static uint64_t of_pieces(const struct iovec *pieces, size_t size)
{
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_64bits_reset(&state);
    for (; size > 0; pieces++) {
        size_t length = pieces->iov_len < size ? pieces->iov_len : size;
        XXH3_64bits_update(&state, pieces->iov_base, length);
        size -= length;
    }
    return XXH3_64bits_digest(&state);
}

#define DEFINE(unit) \
    extern sketch_maker sketch_for_##unit; \
    const struct fingerprinter XXH3_FOR_##unit = {#unit, of_bytes, of_pieces, sketch_for_##unit}
#define EXPAND_AND_DEFINE(unit) DEFINE(unit)
EXPAND_AND_DEFINE(UNIT);
