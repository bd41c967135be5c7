/* Compiled once for each vector unit, which UNIT names. All give the same sketches.
 *
 * Hashing every position well is too slow, so one multiplication ranks each position by its first
 * four bytes, and only those of the highest ranks are looked at further. Such an anchor gives two
 * features: its next 8 bytes, which short messages need, and a longer stretch, which tells apart
 * texts of one vocabulary. A feature's hash picks its bin, which keeps the highest rank and hash.
 */
#include "content/sketch.h"

#include <stdbool.h>
#include <string.h>

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define RANK_FACTOR 0x9e3779b1U
#define EACH_BYTE 0x0101010101010101U

enum {
    WORD = 8,
    BLOCK = 64,
    /* Enough to fill nearly every bin where the content is varied. */
    EXPECTED_ANCHORS = 56,
    ENOUGH_BINS = 28,
    /* A long feature ends once it weighs this much. A byte that is not zero weighs 1. */
    LONG_WEIGHT = 18,
    ZERO_RUN_WEIGHT = 5,
    /* Eight bytes that are mostly zero recur in unrelated buffers. */
    SHORT_WEIGHT = 6,
    GATHERED_BYTES = 512,
};

struct bins {
    uint64_t keys[SKETCH_BINS]; /* a rank above a hash, or 0 */
    uint32_t floor, ceiling;    /* of the ranks that are being looked for */
    unsigned filled;
};

static inline uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint32_t rank_at(const uint8_t *bytes)
{
    uint32_t core;
    memcpy(&core, bytes, sizeof core);
    return core * RANK_FACTOR;
}

static inline uint64_t mix(uint64_t value)
{
    __uint128_t product = (__uint128_t)(value ^ 0x2d358dccaa6c78a5U) * 0x8bb84b93962eacc9U;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline unsigned weight_of(uint64_t word)
{
    const uint64_t low_bits = EACH_BYTE * 0x7f;
    uint64_t is_set = (((word & low_bits) + low_bits) | word) >> 7 & EACH_BYTE;
    return (unsigned)(is_set * EACH_BYTE >> 56);
}

static inline void add_feature(struct bins *bins, uint32_t rank, uint64_t hash)
{
    uint64_t *slot = &bins->keys[hash % SKETCH_BINS];
    uint64_t key = (uint64_t)rank << 32 | hash >> 32;
    bins->filled += *slot == 0;
    *slot = key > *slot ? key : *slot;
}

static inline const uint8_t *skip_zeros(const uint8_t *at, const uint8_t *end)
{
    while (end - at >= 4 * (ptrdiff_t)WORD &&
           !(word_at(at) | word_at(at + 8) | word_at(at + 16) | word_at(at + 24)))
        at += 4 * (ptrdiff_t)WORD;
    while (end - at >= WORD && !word_at(at))
        at += WORD;
    return at;
}

/* In sparse data the lengths of the runs of zeros are the content, so a feature reaches over. */
static inline void add_anchor(struct bins *bins, const uint8_t *at, const uint8_t *end)
{
    uint32_t rank = rank_at(at);
    uint64_t word = word_at(at);
    if (rank > bins->ceiling || (end - at >= 2 * (ptrdiff_t)WORD && word == word_at(at + WORD)))
        return;
    uint64_t hash = mix(word);
    unsigned weight = weight_of(word);
    if (weight >= SHORT_WEIGHT)
        add_feature(bins, rank, hash);
    for (const uint8_t *next = at + WORD; weight < LONG_WEIGHT; next += WORD) {
        if (end - next >= WORD && !word_at(next)) {
            next = skip_zeros(next, end);
            hash ^= (uint64_t)(next - at);
            weight += ZERO_RUN_WEIGHT;
        }
        if (end - next < WORD)
            return;
        word = word_at(next);
        hash = mix(hash + word * 0xd6e8feb86659fd93U);
        weight += weight_of(word);
    }
    add_feature(bins, rank, hash);
}

/* A bit for each position of a block whose rank reaches the floor. Bit 16 * k + i stands for
 * position 4 * i + k. */
#ifdef __AVX512F__
static inline uint64_t find_anchors(const uint8_t *block, uint32_t floor)
{
    const __m512i factor = _mm512_set1_epi32((int)RANK_FACTOR);
    const __m512i floors = _mm512_set1_epi32((int)floor);
    __m512i ranks[4];
    for (size_t k = 0; k < 4; k++)
        ranks[k] = _mm512_mullo_epi32(_mm512_loadu_si512(block + k), factor);
    __m512i highest = _mm512_max_epu32(_mm512_max_epu32(ranks[0], ranks[1]),
                                       _mm512_max_epu32(ranks[2], ranks[3]));
    if (!_mm512_cmpge_epu32_mask(highest, floors))
        return 0;
    uint64_t found = 0;
    for (size_t k = 0; k < 4; k++)
        found |= (uint64_t)_mm512_cmpge_epu32_mask(ranks[k], floors) << 16 * k;
    return found;
}
#elif defined(__AVX2__)
static inline uint64_t reaching(__m256i ranks, __m256i floors)
{
    __m256i reaches = _mm256_cmpeq_epi32(_mm256_max_epu32(ranks, floors), ranks);
    return (uint64_t)_mm256_movemask_ps(_mm256_castsi256_ps(reaches));
}

static inline uint64_t find_anchors(const uint8_t *block, uint32_t floor)
{
    const __m256i factor = _mm256_set1_epi32((int)RANK_FACTOR);
    const __m256i floors = _mm256_set1_epi32((int)floor);
    __m256i ranks[8];
    __m256i highest = _mm256_setzero_si256();
    for (size_t i = 0; i < 8; i++) {
        __m256i cores = _mm256_loadu_si256((const __m256i *)(block + i / 2 + i % 2 * 32));
        ranks[i] = _mm256_mullo_epi32(cores, factor);
        highest = _mm256_max_epu32(highest, ranks[i]);
    }
    if (!reaching(highest, floors))
        return 0;
    uint64_t found = 0;
    for (size_t i = 0; i < 8; i++)
        found |= reaching(ranks[i], floors) << 8 * i;
    return found;
}
#else
static inline uint64_t find_anchors(const uint8_t *block, uint32_t floor)
{
    typedef uint32_t lanes __attribute__((vector_size(16)));
    lanes any = {0};
    for (size_t i = 0; i < 16; i++) {
        lanes cores;
        memcpy(&cores, block + i / 4 * 16 + i % 4, sizeof cores);
        any |= (lanes)(cores * RANK_FACTOR >= floor);
    }
    uint64_t found = 0;
    for (size_t bit = 0; (any[0] | any[1] | any[2] | any[3]) && bit < BLOCK; bit++)
        found |= (uint64_t)(rank_at(block + bit % 16 * 4 + bit / 16) >= floor) << bit;
    return found;
}
#endif

/* No lower rank can change a key. */
static inline void raise_floor(struct bins *bins)
{
    uint64_t lowest = UINT64_MAX;
    for (size_t i = 0; i < SKETCH_BINS; i++)
        lowest = bins->keys[i] < lowest ? bins->keys[i] : lowest;
    if (lowest >> 32 > bins->floor)
        bins->floor = (uint32_t)(lowest >> 32);
}

static void scan(struct bins *bins, const uint8_t *at, size_t size)
{
    const uint8_t *end = at + size;
    for (unsigned unheeded = 0; end - at >= BLOCK + 2 * WORD; at += BLOCK) {
        uint64_t found = find_anchors(at, bins->floor);
        /* No position in a run of one repeated word is an anchor. */
        if (!found || (word_at(at) == word_at(at + WORD) && !memcmp(at, at + WORD, BLOCK + WORD)))
            continue;
        for (; found; found &= found - 1, unheeded++) {
            size_t bit = (size_t)__builtin_ctzll(found);
            add_anchor(bins, at + bit % 16 * 4 + bit / 16, end);
        }
        if (unheeded >= SKETCH_BINS && bins->filled == SKETCH_BINS) {
            raise_floor(bins);
            unheeded = 0;
        }
    }
    for (; end - at >= WORD; at++)
        if (rank_at(at) >= bins->floor)
            add_anchor(bins, at, end);
}

/* Features that would span two pieces are left out. */
static void scan_pieces(struct bins *bins, const struct iovec *pieces, size_t size)
{
    for (; size > 0; pieces++) {
        size_t length = pieces->iov_len < size ? pieces->iov_len : size;
        if (length > 0)
            scan(bins, pieces->iov_base, length);
        size -= length;
    }
}

/* An empty bin borrows from the first filled one in an order of its own, so that two buffers that
 * share that feature agree here too. */
static uint64_t key_for(const struct bins *bins, size_t bin)
{
    uint64_t key = bins->keys[bin];
    for (uint64_t attempt = bin << 32; !key; attempt++)
        key = bins->keys[mix(mix(attempt)) % SKETCH_BINS];
    return key;
}

#define NAME(unit) sketch_for_##unit
#define EXPAND_AND_NAME(unit) NAME(unit)
sketch_maker EXPAND_AND_NAME(UNIT);

void EXPAND_AND_NAME(UNIT)(const struct iovec *pieces, size_t size, uint64_t fingerprint,
                           struct sketch *sketch)
{
    uint8_t gathered[GATHERED_BYTES];
    struct iovec whole = {gathered, size};
    if (size > 0 && size <= sizeof gathered && pieces->iov_len < size) {
        for (size_t at = 0; at < size; pieces++) {
            size_t length = pieces->iov_len < size - at ? pieces->iov_len : size - at;
            if (length > 0)
                memcpy(gathered + at, pieces->iov_base, length);
            at += length;
        }
        pieces = &whole;
    }

    /* The less varied the content, the lower the floor must go. Zeros rank 0, below every floor. */
    struct bins bins = {.ceiling = UINT32_MAX};
    for (uint64_t reach = EXPECTED_ANCHORS; bins.ceiling > 0 && bins.filled < ENOUGH_BINS;) {
        uint32_t floor = bins.floor = reach < size ? (uint32_t)(((size - reach) << 32) / size) : 1;
        scan_pieces(&bins, pieces, size);
        bins.ceiling = floor - 1;
        reach *= bins.filled >= SKETCH_BINS / 2 ? 2 : bins.filled >= 4 ? 8 : 64;
    }
    for (size_t i = 0; i < SKETCH_BINS; i++)
        sketch->bins[i] = (uint16_t)mix((bins.filled ? key_for(&bins, i) : fingerprint) +
                                        i * 0x9e3779b97f4a7c15U);
}
