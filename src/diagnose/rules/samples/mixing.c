/* Findings on the order of samples, their random numbers, and their split into training and
 * evaluation. */
#include "diagnose/rules/samples/samples.h"

#include "analysis/loop/stages.h"

#include <inttypes.h>

bool samples_show_same_order(const struct facts *facts, struct finding *finding)
{
    const struct key_counts *samples = &facts->audit->lead_contents;
    const struct key_counts *pairs = &facts->audit->lead_pairs;
    if (samples->kept < 2 * LEAST_SAMPLES || pairs->kept < 2 * LEAST_SAMPLES ||
        samples->distinct < LEAST_SAMPLES || audit_natural_repeats(facts->audit) > 0.5)
        return false;
    double samples_again = 1 - samples->distinct / samples->delivered;
    double pairs_again = 1 - pairs->distinct / pairs->delivered;
    /* Few different rows make few different pairs too, but many more pairs than rows. */
    if (pairs_again < 0.2 || pairs_again < 0.8 * samples_again ||
        pairs->distinct > 1.5 * samples->distinct)
        return false;
    EVIDENCE(finding, "The same %s%s came %.3g times, each time in the same order.",
             about(samples->level), COUNT(samples->distinct, "sample"),
             samples->delivered / samples->distinct);
    return true;
}

static void add_fix_of_mixing(const struct facts *facts, struct finding *finding)
{
    const struct stage_record *shuffle = loop_stage(facts->lead, STAGE_SHUFFLE, NULL);
    const struct stage_record *batch = loop_stage(facts->lead, STAGE_BATCH, NULL);
    finding_fix_at(finding, shuffle ? shuffle->site : facts_site(facts), "");
    if (shuffle && batch && batch < shuffle)
        finding_add_to_fix(finding, "Put shuffle before batch. After it, it moves whole batches.");
    else if (facts->loader->access == ACCESS_INDEXED)
        finding_add_to_fix(finding, "%s",
                           IN_WORDS("Pass %s.", facts->words->shuffle) ?: "Shuffle the samples.");
    else
        finding_add_to_fix(finding,
                           "The data is stored class by class. Shuffle the samples once when you "
                           "write the shards, or use a shuffle buffer that holds many classes' "
                           "samples at once.");
}

bool rule_poor_shuffle(const struct facts *facts, struct finding *finding)
{
    const struct pooled_field *worst = NULL;
    double worst_share = POOR_MIX_SHARE;
    for (size_t i = 0; i < facts->audit->fields.list.count; i++) {
        const struct pooled_field *field = &facts->audit->fields.list.items[i];
        const struct audit_classes_record *mix = field->classes;
        if (!mix || field->loader->is_apart || mix->batches < LEAST_MIXED_BATCHES ||
            (double)mix->fair_distinct < 1.7 * (double)mix->batches ||
            strstr(field->sums.name, "len"))
            continue;
        double share =
            (double)(mix->distinct - mix->batches) / (double)(mix->fair_distinct - mix->batches);
        if (share < worst_share)
            worst = field, worst_share = share;
    }
    if (!worst)
        return false;
    const struct audit_classes_record *mix = worst->classes;
    EVIDENCE(finding, "A batch holds %.1f of the %s in field %.100s. A fair draw would hold %.1f.",
             (double)mix->distinct / (double)mix->batches, COUNT(mix->classes, "class"),
             worst->sums.name, (double)mix->fair_distinct / (double)mix->batches);
    /* A sampler that shuffles cannot do this by accident, and one of the user's may group samples.
     */
    bool is_chosen = facts->loader->access == ACCESS_INDEXED && facts->loader->shuffles != 0;
    bool is_ordered = audit_is_ordered(facts->audit);
    MORE_EVIDENCE(finding, "%s",
                  is_chosen    ? "The sampler may be meant to group them."
                  : is_ordered ? "The samples look like a time series, so that may be meant."
                               : "");
    finding->severity = is_chosen || is_ordered ? SEVERITY_INFO : SEVERITY_WARNING;
    add_fix_of_mixing(facts, finding);
    return true;
}

static void add_fix_of_generator(const struct facts *facts, struct shared_generator shared,
                                 struct finding *finding)
{
    const char *name = shared.example->record.name;
    bool is_global =
        !strcmp(name, "random") || !strcmp(name, "numpy.random") || !strcmp(name, "torch");
    bool is_in_worker = shared.example->record.loader == 0;
    finding_fix_at(finding, facts_site(facts), "");
    if (shared.workers == 1 && shared.epochs == 1)
        finding_add_to_fix(finding, "Add the rank to the seed, once the model has been made.");
    else if (!is_in_worker)
        finding_add_to_fix(finding, "Seed %.100s once, before training, and not in each epoch.",
                           name);
    else if (is_global)
        finding_add_to_fix(finding,
                           "Do not seed %s with a fixed number in worker_init_fn. PyTorch already "
                           "gives each worker a new seed in each epoch. If you pass a generator to "
                           "the loader, seed it only once.",
                           name);
    else
        finding_add_to_fix(finding,
                           "Each worker starts with a copy of %.100s. Give it a new seed in a "
                           "worker_init_fn, from torch.utils.data.get_worker_info().seed.",
                           name);
}

bool rule_same_augmentation(const struct facts *facts, struct finding *finding)
{
    struct shared_generator shared = facts->audit->generator;
    if (!shared.example)
        return false;
    bool is_only_ranks = shared.workers == 1 && shared.epochs == 1;
    /* A library's stream shuffles its shards alike in all workers, so that they can share them out.
     */
    bool may_be_meant = is_only_ranks || (facts->loader->access == ACCESS_STREAM &&
                                          facts->loader->shuffles == 1 && shared.epochs == 1);
    finding->severity = may_be_meant ? SEVERITY_INFO : SEVERITY_WARNING;
    const struct {
        size_t count;
        const char *noun;
    } sharers[] = {{shared.workers, "worker"}, {shared.epochs, "epoch"}, {shared.ranks, "rank"}};
    EVIDENCE(finding, "The random generator %.200s began in the same state",
             shared.example->record.name);
    for (size_t i = 0, told = 0; i < COUNT_OF(sharers); i++)
        if (sharers[i].count > 1)
            MORE_EVIDENCE(finding, "%sin %s,", told++ ? "and " : "",
                          COUNT(sharers[i].count, sharers[i].noun));
    MORE_EVIDENCE(finding, "so they draw the same numbers.");
    add_fix_of_generator(facts, shared, finding);
    return true;
}

/* The shuffle that a take or a skip follows, if it gives a new order each time. */
static const struct stage_record *shuffle_before(const struct loop_loader *loader,
                                                 enum stage_kind cut)
{
    const struct stage_record *shuffle = loop_stage(loader, STAGE_SHUFFLE, NULL);
    const struct stage_record *split = shuffle ? loop_stage(loader, cut, shuffle) : NULL;
    const struct stage_record *cache = split ? loop_stage(loader, STAGE_CACHE, shuffle) : NULL;
    return split && shuffle->reshuffles == 1 && !(cache && cache < split) ? shuffle : NULL;
}

static const struct stage_record *find_split_after_shuffle(const struct facts *facts)
{
    for (size_t i = 0; facts->lead && i < facts->loop->loaders.count; i++) {
        const struct loop_loader *other = &facts->loop->loaders.items[i];
        for (int way = 0; other->is_apart && other != facts->lead && way < 2; way++) {
            const struct stage_record *own =
                shuffle_before(facts->lead, way ? STAGE_TAKE : STAGE_SKIP);
            const struct stage_record *its = shuffle_before(other, way ? STAGE_SKIP : STAGE_TAKE);
            if (own && its && *own->site && strcmp(own->site, its->site) == 0)
                return own;
        }
    }
    return NULL;
}

bool samples_show_overlap(const struct facts *facts, struct finding *finding)
{
    const struct evaluation_overlap *found = &facts->audit->overlap;
    const struct stage_record *shuffle = find_split_after_shuffle(facts);
    if (!found->evaluation && !shuffle)
        return false;
    double scale = scale_of_level(found->overlap.level),
           shared = scale * (double)found->overlap.shared;
    if (found->evaluation)
        EVIDENCE(finding,
                 "Of the %s that are evaluated on, %s%s are trained on too, going by their %s.",
                 COUNT(scale * (double)found->overlap.kept, "sample"), about(found->overlap.level),
                 NUMBER(shared), found->kind == KEY_INDEX ? "indices" : "contents");
    if (found->evaluation && found->kind == KEY_INDEX)
        finding_add_examples(finding, "In both", found->overlap.examples);
    if (shuffle) {
        finding->severity = SEVERITY_ERROR;
        MORE_EVIDENCE(finding,
                      "take and skip split the data after a shuffle that is drawn anew for "
                      "every pass, so the two parts mix.");
        finding_fix_at(finding, shuffle->site,
                       "Split first, and shuffle only the training part: data.take(n).shuffle(n) "
                       "and data.skip(n).");
        return true;
    }
    /* Scoring the training set, or a part of it beside a real validation set, is done on purpose.
     */
    bool is_part = found->overlap.shared * 10 >= found->overlap.kept * 9;
    bool may_be_meant =
        is_part && (found->has_clean_evaluation || shared >= 0.9 * found->training_samples);
    finding->severity = may_be_meant ? SEVERITY_INFO : SEVERITY_WARNING;
    finding_fix_at(
        finding, found->evaluation->loader->setup->properties.site,
        found->kind == KEY_INDEX
            ? "Split the indices once, with one seed for all ranks, and give each loader "
              "only its own part. Until then evaluation scores are too good."
            : "Remove the copies from one split, and split before any oversampling. "
              "Until then evaluation scores are too good.");
    return true;
}
