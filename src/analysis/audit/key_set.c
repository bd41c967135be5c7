#include "analysis/audit/key_set.h"

#include <math.h>

enum { BEGINNING_KEYS = 16, LEAST_ORDERED_KEYS = 8 };

static uint64_t key_at(const struct key_set *set, size_t index)
{
    return set->entries.items[index].stored >> KEY_WORKER_BITS;
}

static int compare_entries(const void *left, const void *right)
{
    const struct key_entry *a = left;
    const struct key_entry *b = right;
    uint64_t one = a->stored >> KEY_WORKER_BITS, other = b->stored >> KEY_WORKER_BITS;
    return (one > other) - (one < other)
               ?: (a->pass > b->pass) - (a->pass < b->pass)
                      ?: (a->stored > b->stored) - (a->stored < b->stored)
                             ?: (a->position > b->position) - (a->position < b->position);
}

/* Gives a hash of the pass's first keys. */
static uint64_t add_pass(struct key_set *set, const struct audited_pass *pass, uint32_t place,
                         enum key_kind kind)
{
    __auto_type keys = &pass->keys[kind];
    uint64_t beginning = 0;
    for (size_t i = 0, taken = 0; i < keys->count; i++) {
        uint64_t key = keys->items[i] >> KEY_WORKER_BITS;
        if (!key_is_kept(key, set->counts.level))
            continue;
        /* It does not matter which worker a sampler gave an index to. */
        set->entries.items[set->entries.count++] =
            (struct key_entry){kind == KEY_INDEX ? key << KEY_WORKER_BITS : keys->items[i], place,
                               (float)i / (float)keys->count};
        if (taken++ < BEGINNING_KEYS)
            beginning = random_next(&(struct random){beginning ^ key});
    }
    return beginning;
}

static void count_keys(struct key_set *set)
{
    struct key_counts *counts = &set->counts;
    const struct key_entry *entries = set->entries.items;
    double scale = scale_of_level(counts->level);
    counts->kept = set->entries.count;
    counts->delivered = scale * (double)counts->kept;
    for (size_t i = 0; i < set->entries.count; i++) {
        if (i == 0 || key_at(set, i) != key_at(set, i - 1)) {
            counts->distinct += scale;
            continue;
        }
        *(entries[i].pass != entries[i - 1].pass       ? &counts->by_other_passes
          : entries[i].stored != entries[i - 1].stored ? &counts->by_other_workers
                                                       : &counts->own_repeats) += scale;
        if (i == 1 || key_at(set, i) != key_at(set, i - 2)) {
            counts->repeated += scale;
            examples_add(&counts->repeated_examples, key_at(set, i));
        }
    }
}

bool key_set_make(struct key_set *set, const struct audited_pass *const *passes, size_t count,
                  enum key_kind kind)
{
    size_t most = 0;
    set->entries.count = 0;
    set->counts = (struct key_counts){.passes = count};
    for (size_t i = 0; i < count; i++) {
        if (kind == KEY_INDEX ? passes[i]->keys[kind].count == 0
                              : !audited_pass_has_contents(passes[i]))
            return true;
        most += passes[i]->keys[kind].count;
        set->counts.level = MAX(set->counts.level, passes[i]->record.levels[kind]);
    }
    struct map beginnings = {0};
    bool ok = ARRAY_RESERVE(&set->entries, most + 1);
    for (uint32_t i = 0; ok && i < count; i++)
        ok = map_insert(&beginnings, add_pass(set, passes[i], i, kind));
    set->counts.orders = beginnings.count;
    map_free(&beginnings);
    if (!ok)
        return false;
    qsort(set->entries.items, set->entries.count, sizeof *set->entries.items, compare_entries);
    count_keys(set);
    return true;
}

bool key_set_has(const struct key_set *set, uint64_t key)
{
    size_t first = 0;
    for (size_t end = set->entries.count; first < end;) {
        size_t middle = (first + end) / 2;
        if (key_at(set, middle) < key)
            first = middle + 1;
        else
            end = middle;
    }
    return first < set->entries.count && key_at(set, first) == key;
}

struct key_overlap key_sets_compare(const struct key_set *set, const struct key_set *other)
{
    struct key_overlap overlap = {MAX(set->counts.level, other->counts.level)};
    double x = 0, y = 0, xx = 0, yy = 0, xy = 0;
    for (size_t i = 0, at = 0; i < set->entries.count; i++) {
        uint64_t key = key_at(set, i);
        if ((i > 0 && key == key_at(set, i - 1)) || !key_is_kept(key, overlap.level))
            continue;
        overlap.kept++;
        while (at < other->entries.count && key_at(other, at) < key)
            at++;
        if (at == other->entries.count || key_at(other, at) != key)
            continue;
        overlap.shared++;
        examples_add(&overlap.examples, key);
        double here = set->entries.items[i].position, there = other->entries.items[at].position;
        x += here, y += there, xx += here * here, yy += there * there, xy += here * there;
    }
    double count = (double)overlap.shared, spread = (count * xx - x * x) * (count * yy - y * y);
    overlap.order_similarity = overlap.shared >= LEAST_ORDERED_KEYS && spread > 0
                                   ? MIN((count * xy - x * y) / sqrt(spread), 1)
                                   : NAN;
    return overlap;
}

void key_set_free(struct key_set *set)
{
    ARRAY_FREE(&set->entries);
}
