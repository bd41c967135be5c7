/* The keys of some passes, sorted, and what they show. Counts are scaled up from the kept keys, so
 * they are exact only at level 0. */
#ifndef FEEDSCOPE_ANALYSIS_AUDIT_KEY_SET_H
#define FEEDSCOPE_ANALYSIS_AUDIT_KEY_SET_H

#include "analysis/audit/audited_passes.h"

enum { EXAMPLES = 3 };

struct examples {
    size_t count;
    int64_t indices[EXAMPLES];
};

struct key_entry {
    uint64_t stored;
    uint32_t pass;  /* its place among those that were given */
    float position; /* in that pass, from 0 to 1 */
};

struct key_counts {
    int64_t level;
    size_t kept; /* how many keys the rest is based on; 0 if nothing is known */
    double delivered, distinct;
    double repeated; /* the distinct ones that came more than once */
    /* Each further delivery is one of these. */
    double own_repeats, by_other_workers, by_other_passes;
    size_t passes, orders; /* how many of the passes began differently */
    struct examples repeated_examples;
};

/* Zeroed, it is empty. */
struct key_set {
    ARRAY(struct key_entry) entries;
    struct key_counts counts;
};

/* Replaces what the set held. It stays empty if one of the passes lacks such keys. False when out
 * of memory. */
bool key_set_make(struct key_set *set, const struct audited_pass *const *passes, size_t count,
                  enum key_kind kind);

bool key_set_has(const struct key_set *set, uint64_t key);

struct key_overlap {
    int64_t level;
    size_t kept, shared;     /* distinct keys of the first set at the common level; those in both */
    double order_similarity; /* of their positions, or NaN */
    struct examples examples;
};

struct key_overlap key_sets_compare(const struct key_set *set, const struct key_set *other);

void key_set_free(struct key_set *set);

static inline void examples_add(struct examples *examples, uint64_t key)
{
    if (examples->count < EXAMPLES)
        examples->indices[examples->count++] = (int64_t)key;
}

static inline double scale_of_level(int64_t level)
{
    return (double)(UINT64_C(1) << level);
}

#endif
