/* The audit's records, gathered by pass and matched with the loop's passes.
 *
 * It holds a bounded number of keys. Past that it keeps the same ever smaller share of them from
 * every pass, so that passes can still be compared. */
#ifndef FEEDSCOPE_ANALYSIS_AUDIT_AUDITED_PASSES_H
#define FEEDSCOPE_ANALYSIS_AUDIT_AUDITED_PASSES_H

#include "analysis/loop/loop.h"

struct audited_pass {
    uint32_t recording;
    int64_t opened_ns;
    struct audit_pass_record record; /* the latest */
    ARRAY(uint64_t) keys[KEY_KINDS]; /* as stored, in the order of delivery */
    ARRAY(struct audit_field_record) fields;
    ARRAY(struct audit_classes_record) classes;
    const struct loop_loader *loader;
    size_t index; /* among the loader's passes */
};

struct seen_generator {
    uint32_t recording;
    struct generator_record record;
    const struct loop_loader *loader;
    size_t pass;
};

struct audited_passes {
    ARRAY(struct audited_pass) list; /* those of the loop, in order of time */
    ARRAY(struct seen_generator) generators;
    int64_t least_levels[KEY_KINDS]; /* of any pass, after thinning */
    int64_t averaging_ranks;         /* the most, or 0 */
    bool allows_uneven;
    struct names texts;
};

/* The result borrows from the loop, and is freed whether or not this succeeds. */
bool audited_passes_gather(struct audited_passes *passes, const struct selection *selection,
                           const struct loop *loop, struct error *error);
void audited_passes_free(struct audited_passes *passes);

static inline const struct loop_pass *audited_loop_pass(const struct audited_pass *pass)
{
    return &pass->loader->passes.items[pass->index];
}

static inline bool audited_pass_trains(const struct audited_pass *pass)
{
    return !pass->loader->is_apart && !pass->loader->is_aside;
}

/* Whether its fingerprints cover every batch, and tell its samples apart. */
static inline bool audited_pass_has_contents(const struct audited_pass *pass)
{
    return pass->keys[KEY_CONTENT].count > 0 && pass->record.unread_batches == 0 &&
           pass->record.collisions == 0;
}

#endif
