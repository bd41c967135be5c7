/* Finding evaluation samples that are trained on too.
 *
 * An evaluation pass is compared with the epoch before it and the one after, and only what holds
 * for both counts. So the folds of a cross-validation are never compared with each other. */
#include "analysis/audit/audit.h"
#include "analysis/loop/stages.h"

enum { MOST_EVALUATIONS = 16, LEAST_SHARED_CONTENTS = 3 };
#define LEAST_CONTENT_SHARE 0.002

struct search {
    struct audit *audit;
    const struct audited_pass **chosen;
    struct key_set evaluation, training;
};

/* The training pass of the same process that began last before this one, or first after it. */
static const struct audited_pass *training_beside(const struct audited_passes *passes,
                                                  const struct audited_pass *evaluation, int way)
{
    const struct audited_pass *first = passes->list.items;
    for (ptrdiff_t at = evaluation - first + way; at >= 0 && (size_t)at < passes->list.count;
         at += way)
        if (audited_pass_trains(&first[at]) &&
            loop_same_process(first[at].loader, evaluation->loader))
            return &first[at];
    return NULL;
}

/* With the other ranks' passes of the same epoch. */
static bool load_training(struct search *search, const struct audited_pass *pass,
                          enum key_kind kind)
{
    const struct audited_passes *passes = &search->audit->passes;
    size_t count = 0;
    for (size_t i = 0; i < passes->list.count; i++) {
        const struct audited_pass *other = &passes->list.items[i];
        if (other == pass ||
            (pass->loader->is_training && other->loader->is_training &&
             other->loader->run == pass->loader->run && other->index == pass->index))
            search->chosen[count++] = other;
    }
    return key_set_make(&search->training, search->chosen, count, kind);
}

/* Rows that repeat within an epoch will also turn up in both splits. An endless pass repeats all of
 * its rows, so only its batches tell. */
static bool is_beyond_nature(const struct search *search, const struct audited_pass *training,
                             struct key_overlap overlap)
{
    const struct key_counts *counts = &search->training.counts;
    double natural = audit_natural_repeats(search->audit);
    const struct loop_loader *loader = training->loader;
    if (audited_loop_pass(training)->is_exhausted && !loop_stage(loader, STAGE_REPEAT, NULL) &&
        loader->setup->properties.sampler_is_weighted != 1)
        natural = MAX(natural, counts->own_repeats / counts->delivered);
    return overlap.shared >= LEAST_SHARED_CONTENTS &&
           (double)overlap.shared / (double)overlap.kept >= LEAST_CONTENT_SHARE + 5 * natural;
}

/* One object may be switched between its splits, and then an index names two samples. That shows
 * where its length changes, and each pass draws on all of it. */
static bool is_same_dataset(const struct audited_pass *training,
                            const struct audited_pass *evaluation)
{
    const struct loader_record *one = &training->loader->setup->properties;
    const struct loader_record *other = &evaluation->loader->setup->properties;
    bool is_switched = !training->record.is_subset && !evaluation->record.is_subset &&
                       one->dataset_length != other->dataset_length;
    return training->record.dataset > 0 && training->record.dataset == evaluation->record.dataset &&
           training->record.indices > 0 && !is_switched;
}

/* Leaves `found` with nothing shared unless it is so. False when out of memory. */
static bool compare(struct search *search, const struct audited_pass *training,
                    struct evaluation_overlap *found)
{
    const struct audited_pass *evaluation = found->evaluation;
    bool is_one_dataset = is_same_dataset(training, evaluation);
    found->kind = is_one_dataset ? KEY_INDEX : KEY_CONTENT;
    if (!load_training(search, training, found->kind) ||
        !key_set_make(&search->evaluation, &evaluation, 1, found->kind))
        return false;
    found->overlap = key_sets_compare(&search->evaluation, &search->training);
    found->training_samples = search->training.counts.distinct;
    if (!is_one_dataset && !is_beyond_nature(search, training, found->overlap))
        found->overlap.shared = 0;
    return true;
}

static double share_of(const struct evaluation_overlap *found)
{
    return (double)found->overlap.shared / (double)MAX(found->overlap.kept, 1);
}

static bool judge(struct search *search, const struct audited_pass *evaluation,
                  struct evaluation_overlap *found)
{
    const struct audited_pass *before = training_beside(&search->audit->passes, evaluation, -1);
    const struct audited_pass *after = training_beside(&search->audit->passes, evaluation, 1);
    struct evaluation_overlap later = *found = (struct evaluation_overlap){evaluation};
    if (before && !compare(search, before, found))
        return false;
    if (found->overlap.shared == 0 || !after)
        return true;
    bool ok = compare(search, after, &later);
    found->overlap.shared = later.overlap.shared > 0 ? found->overlap.shared : 0;
    return ok;
}

bool audit_find_overlap(struct audit *audit)
{
    struct search search = {
        audit, (const struct audited_pass **)calloc(audit->passes.list.count, sizeof(void *))};
    const struct audited_pass *first = NULL;
    const struct loop_loader *clean[MOST_EVALUATIONS];
    size_t tried = 0, clean_count = 0;
    bool ok = search.chosen != NULL;
    for (size_t i = 0; ok && i < audit->passes.list.count && tried < MOST_EVALUATIONS; i++) {
        const struct audited_pass *pass = &audit->passes.list.items[i];
        if (!pass->loader->is_apart || pass->loader->is_aside || pass->index > 2 ||
            (first && !loop_same_process(first->loader, pass->loader)))
            continue;
        first = first ?: pass;
        tried++;
        struct evaluation_overlap found;
        ok = judge(&search, pass, &found);
        if (found.overlap.kept > 0 && found.overlap.shared == 0)
            clean[clean_count++] = pass->loader;
        if (share_of(&found) > share_of(&audit->overlap))
            audit->overlap = found;
    }
    for (size_t i = 0; audit->overlap.evaluation && i < clean_count; i++)
        audit->overlap.has_clean_evaluation |= clean[i] != audit->overlap.evaluation->loader;
    key_set_free(&search.evaluation);
    key_set_free(&search.training);
    free((void *)search.chosen);
    return ok;
}
