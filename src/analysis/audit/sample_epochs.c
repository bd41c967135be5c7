/* Counting each epoch's samples over all its ranks. */
#include "analysis/audit/audit.h"

#include <math.h>

/* Contents that recur this well from epoch to epoch are not augmented, and so name their samples.
 */
#define STABLE_SHARE 0.9

static int by_epoch(const void *left, const void *right)
{
    const struct audited_pass *a = *(const struct audited_pass *const *)left;
    const struct audited_pass *b = *(const struct audited_pass *const *)right;
    return (a->loader->run > b->loader->run) - (a->loader->run < b->loader->run)
               ?: (a->index > b->index) - (a->index < b->index) ?: (a > b) - (a < b);
}

/* A Subset's indices are the whole dataset's, so its missing ones cannot be told from the others.
 */
static void find_missing(struct sample_epoch *epoch, const struct key_set *indices)
{
    enum { MOST_TRIED = 1 << 16 };
    int64_t length = epoch->example->loader->setup->properties.dataset_length;
    if (indices->entries.count == 0 || indices->counts.distinct >= (double)length ||
        epoch->example->record.is_subset)
        return;
    for (uint64_t index = 0;
         index < (uint64_t)MIN(length, MOST_TRIED) && epoch->missing.count < EXAMPLES; index++)
        if (key_is_kept(index, indices->counts.level) && !key_set_has(indices, index))
            examples_add(&epoch->missing, index);
}

/* `sets` has this epoch's and the last one's, for each kind of key. */
static bool add_epoch(struct audit *audit, const struct loop *loop,
                      const struct audited_pass *const *passes, size_t count,
                      struct key_set sets[KEY_PAIR][2])
{
    size_t number = audit->epochs.count;
    if (!ARRAY_EXTEND(&audit->epochs, number + 1))
        return false;
    struct sample_epoch *epoch = &audit->epochs.items[number];
    *epoch = (struct sample_epoch){passes[0]->loader->run, passes[0]->index, passes[0]};
    epoch->is_whole = count == loop->runs.items[epoch->run].trainers;
    for (size_t i = 0; i < count; i++)
        epoch->is_whole &= audited_loop_pass(passes[i])->is_exhausted;
    bool follows = number > 0 && epoch[-1].run == epoch->run && epoch[-1].index + 1 == epoch->index;
    for (size_t kind = 0; kind < KEY_PAIR; kind++) {
        struct key_set *set = &sets[kind][number % 2];
        if (!key_set_make(set, passes, count, (enum key_kind)kind))
            return false;
        epoch->counts[kind] = set->counts;
        epoch->with_previous[kind] = follows ? key_sets_compare(set, &sets[kind][(number + 1) % 2])
                                             : (struct key_overlap){.order_similarity = NAN};
    }
    find_missing(epoch, &sets[KEY_INDEX][number % 2]);
    return true;
}

bool audit_compare_epochs(struct audit *audit, const struct loop *loop)
{
    const struct audited_pass **passes =
        (const struct audited_pass **)calloc(audit->passes.list.count, sizeof *passes);
    if (!passes)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < audit->passes.list.count; i++) {
        const struct audited_pass *pass = &audit->passes.list.items[i];
        if (pass->loader->is_training && pass->loader->run != NO_RUN)
            passes[count++] = pass;
    }
    qsort((void *)passes, count, sizeof *passes, by_epoch);
    struct key_set sets[KEY_PAIR][2] = {0};
    bool ok = true;
    for (size_t first = 0, end = 0; ok && first < count; first = end) {
        while (end < count && passes[end]->loader->run == passes[first]->loader->run &&
               passes[end]->index == passes[first]->index)
            end++;
        ok = add_epoch(audit, loop, passes + first, end - first, sets);
    }
    for (size_t i = 0; i < 2 * (size_t)KEY_PAIR; i++)
        key_set_free(&sets[i / 2][i % 2]);
    free((void *)passes);
    return ok;
}

static bool has_stable_contents(const struct audit *audit)
{
    for (size_t i = 0; i < audit->epochs.count; i++) {
        const struct key_overlap *overlap = &audit->epochs.items[i].with_previous[KEY_CONTENT];
        if (overlap->kept > 0 && (double)overlap->shared >= STABLE_SHARE * (double)overlap->kept)
            return audit_natural_repeats(audit) == 0;
    }
    return false;
}

/* Ranks that draw the same indices may each have a dataset of their own. */
static bool indices_name_samples(const struct sample_epoch *samples)
{
    const struct key_counts *indices = &samples->counts[KEY_INDEX];
    return indices->kept > 0 &&
           (indices->by_other_passes == 0 || samples->counts[KEY_CONTENT].by_other_passes > 0 ||
            samples->example->loader->setup->properties.sampler_needs_epoch == 1);
}

static void amend(struct epoch *epoch, const struct sample_epoch *samples, enum key_kind kind)
{
    const struct key_counts *counts = &samples->counts[kind];
    double length = (double)samples->example->loader->setup->properties.dataset_length;
    epoch->is_from_samples = true;
    epoch->samples_read = (int64_t)MIN(counts->distinct, 0x1p62);
    epoch->repeated_share = 1 - counts->distinct / counts->delivered;
    epoch->order_similarity = samples->with_previous[kind].order_similarity;
    if (kind != KEY_INDEX)
        return;
    /* The kept keys give the share of repeats, and the exact count of deliveries does the rest. */
    if (counts->passes == 1 && samples->example->record.indices >= (int64_t)counts->kept &&
        audited_loop_pass(samples->example)->has_ended)
        epoch->samples_read =
            (int64_t)((double)samples->example->record.indices * (1 - epoch->repeated_share) + 0.5);
    if (length > 0)
        epoch->coverage = MIN((double)epoch->samples_read / length, 1);
}

void audit_amend_epochs(const struct audit *audit, struct epochs *epochs)
{
    bool is_stable = has_stable_contents(audit);
    size_t at = 0;
    for (size_t i = 0; epochs->basis == EPOCHS_MARKED && i < audit->epochs.count; i++) {
        const struct sample_epoch *samples = &audit->epochs.items[i];
        while (at < epochs->list.count && (epochs->list.items[at].run != samples->run ||
                                           epochs->list.items[at].index_in_run != samples->index))
            at++;
        if (at == epochs->list.count)
            return;
        struct epoch *epoch = &epochs->list.items[at];
        if (epoch->holes & HOLE_MARKS)
            continue;
        if (indices_name_samples(samples))
            amend(epoch, samples, KEY_INDEX);
        else if (is_stable && samples->counts[KEY_CONTENT].kept > 0)
            amend(epoch, samples, KEY_CONTENT);
    }
}
