#include "analysis/audit/audit.h"

static void sum_training(struct audit *audit)
{
    struct audit_pass_record *sums = &audit->training_sums;
    for (size_t i = 0; i < audit->passes.list.count; i++) {
        const struct audited_pass *pass = &audit->passes.list.items[i];
        if (!pass->loader->is_training)
            continue;
#define ADD(name) sums->name = add_capped(sums->name, pass->record.name)
        ADD(batches), ADD(unread_batches), ADD(samples), ADD(indices), ADD(identical_batches);
        ADD(studied_batches), ADD(studied_samples), ADD(repeated_samples), ADD(ordered_batches);
    }
}

static bool count_lead(struct audit *audit, const struct loop *loop)
{
    const struct audited_pass **passes =
        (const struct audited_pass **)calloc(audit->passes.list.count, sizeof *passes);
    size_t count = 0;
    for (size_t i = 0; passes && i < audit->passes.list.count; i++)
        if (audit->passes.list.items[i].loader == loop->lead &&
            audited_pass_has_contents(&audit->passes.list.items[i]))
            passes[count++] = &audit->passes.list.items[i];
    struct key_set set = {0};
    bool ok = passes && key_set_make(&set, passes, count, KEY_CONTENT);
    audit->lead_contents = set.counts;
    ok = ok && key_set_make(&set, passes, count, KEY_PAIR);
    audit->lead_pairs = set.counts;
    key_set_free(&set);
    free((void *)passes);
    return ok;
}

bool audit_compute(struct audit *audit, const struct selection *selection, const struct loop *loop,
                   struct error *error)
{
    *audit = (struct audit){0};
    if (!audited_passes_gather(&audit->passes, selection, loop, error))
        return false;
    if (audit->passes.list.count == 0)
        return true;
    sum_training(audit);
    audit_find_shared_generator(audit);
    return ((audit_compare_epochs(audit, loop) && count_lead(audit, loop) &&
             audit_find_overlap(audit) && fields_pool(&audit->fields, &audit->passes, loop)) ||
            error_no_memory(error)) &&
           audit_find_resumption(audit, selection, error);
}

void audit_free(struct audit *audit)
{
    audited_passes_free(&audit->passes);
    ARRAY_FREE(&audit->epochs);
    fields_free(&audit->fields);
}
