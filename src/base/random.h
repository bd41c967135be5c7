/* Seeded random numbers (SplitMix64) that are the same on every machine. Any state is a seed. */
#ifndef FEEDSCOPE_BASE_RANDOM_H
#define FEEDSCOPE_BASE_RANDOM_H

#include <stdint.h>

struct random {
    uint64_t state;
};

static inline uint64_t random_next(struct random *random)
{
    uint64_t value = random->state += 0x9e3779b97f4a7c15U;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9U;
    value = (value ^ value >> 27) * 0x94d049bb133111ebU;
    return value ^ value >> 31;
}

/* From 0 to `limit` - 1. The bias, at most limit / 2^64, is too small to see. */
static inline uint64_t random_below(struct random *random, uint64_t limit)
{
    return (uint64_t)((unsigned __int128)random_next(random) * limit >> 64);
}

/* From 0 up to, but not including, 1. */
static inline double random_unit(struct random *random)
{
    return (double)(random_next(random) >> 11) * 0x1p-53;
}

static inline double random_between(struct random *random, double low, double high)
{
    return low + (high - low) * random_unit(random);
}

/* Not seeded: different in every call, process and machine. */
uint64_t random_id(void);

#endif
