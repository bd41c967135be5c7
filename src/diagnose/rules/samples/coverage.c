/* Findings on samples that an epoch delivers more than once, or never. */
#include "diagnose/rules/samples/samples.h"

#include <inttypes.h>
#include <math.h>

void finding_add_examples(struct finding *finding, const char *label, struct examples examples)
{
    char list[EXAMPLES * 24] = "";
    for (size_t i = 0, used = 0; i < examples.count; i++)
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%" PRId64, i ? ", " : "",
                                 examples.indices[i]);
    if (examples.count > 0)
        MORE_EVIDENCE(finding, "%s: %s %s.", label, examples.count > 1 ? "indices" : "index", list);
}

bool facts_knows_sampler(const struct facts *facts)
{
    return facts->loader->shuffles != NOT_KNOWN && facts->loader->sampler_length > 0 &&
           facts->loader->sampler_is_weighted != 1;
}

/* Samplers pad the ranks' parts to one length, and may drop a last batch from each. */
static double allowed_difference(const struct facts *facts, const struct key_counts *counts)
{
    double noise =
        counts->level > 0 ? 4 * sqrt((double)counts->kept) * scale_of_level(counts->level) : 0;
    return (double)counts->passes * (double)MAX(facts->loader->batch_size, 1) + noise;
}

/* The first one with the most keys. */
static const struct sample_epoch *fullest_epoch(const struct facts *facts, enum key_kind kind)
{
    const struct sample_epoch *fullest = NULL;
    for (size_t i = 0; i < facts->audit->epochs.count; i++) {
        const struct sample_epoch *epoch = &facts->audit->epochs.items[i];
        if (epoch->counts[kind].kept >= LEAST_SAMPLES && epoch->run == facts->lead->run &&
            (!fullest || epoch->counts[kind].delivered > 1.2 * fullest->counts[kind].delivered))
            fullest = epoch;
    }
    return fullest;
}

/* How many ranks are meant to get each sample, as the parts of one model do. */
static double meant_copies(const struct facts *facts, const struct key_counts *counts)
{
    double ranks = (double)counts->passes;
    int64_t parts = facts->audit->passes.averaging_ranks ?: facts->loader->world_size;
    return parts > 0 && (double)parts < ranks ? ranks / (double)parts : 1;
}

static void describe_copies(const struct facts *facts, const struct sample_epoch *epoch,
                            enum key_kind kind, struct finding *finding)
{
    const struct key_counts *counts = &epoch->counts[kind];
    double length = (double)facts->loader->dataset_length;
    bool knows_length = kind == KEY_INDEX && epoch->is_whole && length >= counts->distinct;
    double times = 1 + (counts->delivered - counts->distinct) / counts->repeated;
    EVIDENCE(finding, "In epoch %zu, %s%s of %s samples were delivered", epoch->index + 1,
             about(counts->level), NUMBER(counts->repeated),
             NUMBER(knows_length ? length : counts->distinct));
    MORE_EVIDENCE(finding, times < 2.05 ? "twice," : "%.3g times,", times);
    const char *by = counts->by_other_workers == 0  ? "ranks"
                     : counts->by_other_passes == 0 ? "workers"
                                                    : "workers and ranks";
    if (knows_length && length - counts->distinct > allowed_difference(facts, counts))
        MORE_EVIDENCE(finding, "by different %s, and %s never.", by,
                      NUMBER(length - counts->distinct));
    else
        MORE_EVIDENCE(finding, "by different %s.", by);
    if (kind == KEY_INDEX)
        finding_add_examples(finding, "Repeated", counts->repeated_examples);
}

static void add_fix_of_ranks(const struct facts *facts, const struct key_counts *counts,
                             struct finding *finding)
{
    const char *sampler = facts->loader->sampler;
    if (facts->loader->sampler_needs_epoch != 1)
        finding_add_splitting_fix(facts, finding);
    else if (counts->orders < counts->passes)
        finding_add_to_fix(finding,
                           "Some ranks take the same part. Give each %.100s its process's global "
                           "rank, and the number of all ranks.",
                           sampler);
    else
        finding_add_to_fix(finding,
                           "The ranks cut their parts from different orders. Give %.100s the same "
                           "seed on every rank, and the same number in set_epoch.",
                           sampler);
}

/* Ranks that get the very same batches may hold parts of one model. */
static void judge_intent(const struct facts *facts, const struct sample_epoch *epoch,
                         const struct key_counts *counts, struct finding *finding)
{
    bool is_indexed = facts->loader->access == ACCESS_INDEXED;
    double length = (double)facts->loader->dataset_length;
    const char *doubt = NULL;
    if (counts->by_other_workers == 0 && counts->orders < counts->passes &&
        facts->audit->passes.averaging_ranks < 2 && facts->loader->sampler_needs_epoch != 1)
        doubt = "The ranks get the very same batches, which is right only if they hold different "
                "parts of one model.";
    else if (is_indexed && !facts_knows_sampler(facts) &&
             !(epoch->is_whole && counts->distinct >= 0.9 * length))
        doubt = "Your own sampler chose that, as repeated augmentation does on purpose.";
    else if (is_indexed && counts->orders == counts->passes && counts->own_repeats > 0 &&
             counts->own_repeats * (double)counts->passes >= counts->by_other_passes / 4)
        doubt = "The sampler repeats samples within a rank too, so it may be meant to.";
    finding->severity = doubt ? SEVERITY_INFO : is_indexed ? SEVERITY_WARNING : SEVERITY_ERROR;
    MORE_EVIDENCE(finding, "%s", doubt ?: "");
    if (doubt)
        return;
    finding->lost_ns = (int64_t)(facts->span_ns * (1 - counts->distinct / counts->delivered));
    if (counts->repeated >= 0.9 * counts->distinct)
        MORE_EVIDENCE(finding, "So an epoch has %.1f times the steps that it needs.",
                      counts->delivered / counts->distinct);
}

static enum sample_verdict report_copies(const struct facts *facts,
                                         const struct sample_epoch *epoch, enum key_kind kind,
                                         struct finding *finding)
{
    const struct key_counts *counts = &epoch->counts[kind];
    describe_copies(facts, epoch, kind, finding);
    judge_intent(facts, epoch, counts, finding);
    finding_fix_at(finding, facts_site(facts), "");
    if (counts->by_other_workers > 0)
        finding_add_splitting_fix(facts, finding);
    else
        add_fix_of_ranks(facts, counts, finding);
    return SAMPLES_ARE_WRONG;
}

static double surplus_of_ranks(const struct facts *facts, const struct key_counts *counts)
{
    double meant = counts->distinct * (meant_copies(facts, counts) - 1);
    double padding = (double)counts->passes * (double)MAX(facts->loader->batch_size, 1);
    return MAX(counts->by_other_passes - meant - padding, 0);
}

/* Samples that come again in a later epoch are not augmented, so copies would be seen as such. */
static bool has_plain_contents(const struct facts *facts)
{
    const struct sample_epoch *last = &facts->audit->epochs.items[facts->audit->epochs.count - 1];
    return last->with_previous[KEY_CONTENT].shared > 0;
}

/* Equal indices are equal samples only if the ranks have one dataset. */
static bool ranks_have_one_dataset(const struct facts *facts, const struct sample_epoch *epoch)
{
    return facts->loader->sampler_needs_epoch == 1 ||
           epoch->counts[KEY_CONTENT].by_other_passes > 0 ||
           (!has_plain_contents(facts) && facts->dataset_pass->training_files > 1 &&
            facts->dataset_pass->repeats_by_other_workers >= LEAST_COPIED_SHARE);
}

static enum sample_verdict judge_indices(const struct facts *facts,
                                         const struct sample_epoch *epoch, struct finding *finding)
{
    const struct key_counts *counts = &epoch->counts[KEY_INDEX];
    if (surplus_of_ranks(facts, counts) < LEAST_COPIED_SHARE * counts->distinct)
        return SAMPLES_ARE_RIGHT;
    if (ranks_have_one_dataset(facts, epoch))
        return report_copies(facts, epoch, KEY_INDEX, finding);
    if (facts->dataset_pass->training_files > 1 || has_plain_contents(facts))
        return SAMPLES_ARE_RIGHT;
    report_copies(facts, epoch, KEY_INDEX, finding);
    EVIDENCE(finding,
             "Each of %s draws the same indices of its dataset. That is right only if each rank "
             "loaded a different part of the data.",
             COUNT(counts->passes, "rank"));
    finding->severity = SEVERITY_INFO;
    finding->lost_ns = NOT_KNOWN;
    return SAMPLES_ARE_WRONG;
}

enum sample_verdict samples_show_duplicates(const struct facts *facts, struct finding *finding)
{
    if (!facts->lead || facts->lacks_marks)
        return SAMPLES_DO_NOT_TELL;
    const struct sample_epoch *epoch = fullest_epoch(facts, KEY_INDEX);
    if (epoch)
        return facts->loader->sampler_is_weighted == 1 ? SAMPLES_ARE_RIGHT
                                                       : judge_indices(facts, epoch, finding);
    if (!(epoch = fullest_epoch(facts, KEY_CONTENT)) || facts->loader->sampler_is_weighted == 1)
        return SAMPLES_DO_NOT_TELL;
    const struct key_counts *counts = &epoch->counts[KEY_CONTENT];
    double others = counts->by_other_workers + surplus_of_ranks(facts, counts);
    if (others < LEAST_COPIED_SHARE * counts->distinct)
        return meant_copies(facts, counts) > 1 && counts->by_other_passes > 0 ? SAMPLES_ARE_RIGHT
                                                                              : SAMPLES_DO_NOT_TELL;
    /* Rows that repeat by nature fall to one worker as often as to any other. */
    double producers = (double)counts->passes * (double)MAX(facts->workers->count, 1);
    if (counts->own_repeats * (producers - 1) > others / 4)
        return SAMPLES_DO_NOT_TELL;
    return report_copies(facts, epoch, KEY_CONTENT, finding);
}

/* Another loader may take the rest of the dataset, as a validation set. */
static bool shares_dataset(const struct facts *facts, const struct audited_pass *own)
{
    for (size_t i = 0; i < facts->audit->passes.list.count; i++) {
        const struct audited_pass *other = &facts->audit->passes.list.items[i];
        if (other->loader != own->loader && loop_same_process(other->loader, own->loader) &&
            (other->record.dataset == own->record.dataset ||
             other->loader->setup->properties.dataset_length == facts->loader->dataset_length))
            return true;
    }
    return false;
}

static bool draws_enough(const struct facts *facts, const struct key_counts *counts)
{
    const struct loader_record *loader = facts->loader;
    double drawn = loader->sampler_length > 0
                       ? (double)loader->sampler_length * (double)counts->passes
                       : counts->delivered;
    return drawn >= (double)loader->dataset_length - allowed_difference(facts, counts);
}

static void add_fix_of_unread(const struct facts *facts, const struct key_counts *counts,
                              struct finding *finding)
{
    finding_fix_at(finding, facts_site(facts), "");
    if (counts->by_other_passes > counts->own_repeats)
        add_fix_of_ranks(facts, counts, finding);
    else if (counts->own_repeats > 0)
        finding_add_to_fix(finding,
                           "Draw a permutation of the indices, without replacement, unless "
                           "the repeats are meant.");
    else
        finding_add_to_fix(finding, "Check that the sampler is made for the whole dataset, "
                                    "and that the ranks' parts add up to the whole.");
}

bool samples_show_unread(const struct facts *facts, struct finding *finding)
{
    const struct sample_epoch *epoch = facts->lead ? fullest_epoch(facts, KEY_INDEX) : NULL;
    if (!epoch || facts->lacks_marks || facts->audit->resumption.after || !epoch->is_whole ||
        facts->loader->sampler_is_weighted == 1 ||
        facts->loader->world_size > (int64_t)epoch->counts[KEY_INDEX].passes ||
        facts->job->selection->rank != ANY_VALUE)
        return false;
    const struct key_counts *counts = &epoch->counts[KEY_INDEX];
    double length = (double)facts->loader->dataset_length, unused = length - counts->distinct;
    bool is_part = !draws_enough(facts, counts);
    if (length <= 0 || unused - allowed_difference(facts, counts) < LEAST_UNUSED_SHARE * length ||
        (is_part && (shares_dataset(facts, epoch->example) ||
                     (counts->by_other_passes > 0 && !ranks_have_one_dataset(facts, epoch)))))
        return false;
    /* Drawing with replacement, and repeated augmentation, leave samples out on purpose. */
    bool may_be_meant = is_part || counts->own_repeats > 0 ||
                        (counts->by_other_passes > 0 && !facts_knows_sampler(facts));
    finding->severity = may_be_meant ? SEVERITY_INFO : SEVERITY_WARNING;
    finding->title = "Some samples go unused in an epoch";
    EVIDENCE(finding, "Epoch %zu ran to its end, and %s%s of the %s were never delivered.",
             epoch->index + 1, about(counts->level), NUMBER(unused), COUNT(length, "sample"));
    MORE_EVIDENCE(finding, "%s",
                  is_part ? "The sampler draws only a part, which may be meant." : "");
    finding_add_examples(finding, "Unused", epoch->missing);
    add_fix_of_unread(facts, counts, finding);
    return true;
}
