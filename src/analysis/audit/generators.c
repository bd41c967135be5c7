/* Finding a random generator that gives several workers, epochs or ranks the same numbers. */
#include "analysis/audit/audit.h"

#define ORDER_OF(left, right) (((left) > (right)) - ((left) < (right)))

static int compare_states(const struct seen_generator *a, const struct seen_generator *b)
{
    return ORDER_OF(a->loader->run, b->loader->run)
               ?: ORDER_OF(a->record.start, b->record.start)
                      ?: ORDER_OF(a->record.lineage, b->record.lineage)
                             ?: strcmp(a->record.name, b->record.name);
}

static int compare_generators(const void *left, const void *right)
{
    const struct seen_generator *a = left;
    const struct seen_generator *b = right;
    return compare_states(a, b) ?: ORDER_OF(a->loader, b->loader) ?: ORDER_OF(a->pass, b->pass);
}

/* They all have one state, and are in order of their loaders and passes. */
static struct shared_generator count_sharers(const struct seen_generator *first,
                                             const struct seen_generator *end)
{
    struct shared_generator shared = {first};
    size_t workers = 0, epochs = 0;
    for (const struct seen_generator *one = first; one < end; one++) {
        if (!one->loader->is_training || one->loader->is_apart)
            continue;
        bool is_new_rank = one == first || one->loader != one[-1].loader;
        bool is_new_epoch = is_new_rank || one->pass != one[-1].pass;
        shared.ranks += is_new_rank;
        epochs = is_new_rank ? 1 : epochs + is_new_epoch;
        workers = is_new_epoch ? 1 : workers + 1;
        shared = (struct shared_generator){one, MAX(shared.workers, workers),
                                           MAX(shared.epochs, epochs), shared.ranks};
    }
    return shared;
}

/* Ranks at least draw their numbers for different samples. */
static size_t weight_of(struct shared_generator shared)
{
    return 2 * shared.workers * shared.epochs + (shared.ranks > 1);
}

void audit_find_shared_generator(struct audit *audit)
{
    struct seen_generator *all = audit->passes.generators.items;
    size_t count = audit->passes.generators.count;
    if (count == 0)
        return;
    qsort(all, count, sizeof *all, compare_generators);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_states(&all[first], &all[end]) == 0)
            end++;
        struct shared_generator shared = count_sharers(all + first, all + end);
        if (weight_of(shared) > MAX(weight_of(audit->generator), 2))
            audit->generator = shared;
    }
}
