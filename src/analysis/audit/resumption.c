/* Finding a run that was resumed inside an epoch, and did not go on where it had stopped. */
#include "analysis/audit/audit.h"

#include "base/clock.h"

enum { BEGINNING_KEYS = 32, LEAST_SAVED_KEYS = 8, MOST_SPANS = 1 << 16 };
#define SAME_SAVE_NS (20 * NS_PER_MS)

/* When checkpoints were written and read, in no order. */
struct checkpoint_times {
    const struct selection *selection;
    ARRAY(int64_t) times_ns[2];
};

static bool note_times(void *context, struct operation *operations, size_t count,
                       struct error *error)
{
    struct checkpoint_times *times = context;
    for (const struct operation *call = operations; call < operations + count; call++) {
        if (times->selection->categories[call->file] != CATEGORY_CHECKPOINT ||
            (operation_bytes_moved(call) == 0 && call->op != OP_MAP))
            continue;
        __auto_type list = &times->times_ns[call->op == OP_WRITE];
        if (list->count >= MOST_SPANS ||
            (list->count > 0 &&
             (uint64_t)(call->start_ns - list->items[list->count - 1]) < SAME_SAVE_NS))
            continue;
        if (!ARRAY_EXTEND(list, list->count + 1))
            return error_no_memory(error);
        list->items[list->count - 1] = call->start_ns;
    }
    return true;
}

/* The last such time between the two, or NOT_KNOWN. */
static int64_t last_between(const struct checkpoint_times *times, bool is_write, int64_t start_ns,
                            int64_t end_ns)
{
    int64_t last_ns = NOT_KNOWN;
    for (size_t i = 0; i < times->times_ns[is_write].count; i++) {
        int64_t ns = times->times_ns[is_write].items[i];
        last_ns = ns >= start_ns && ns <= end_ns ? MAX(last_ns, ns) : last_ns;
    }
    return last_ns;
}

/* Batches are taken to have come evenly, so a margin is left where the checkpoint was among them.
 */
static double share_saved(const struct loop_pass *pass, int64_t saved_ns)
{
    if (saved_ns >= pass->last_batch_ns)
        return 1;
    return 0.8 * (double)(saved_ns - pass->first_batch_ns) /
           (double)MAX(pass->last_batch_ns - pass->first_batch_ns, 1);
}

/* False when out of memory. */
static bool compare(struct resumption *found, double share)
{
    enum key_kind kind = found->kind;
    int64_t level = MAX(found->before->record.levels[kind], found->after->record.levels[kind]);
    __auto_type before = &found->before->keys[kind];
    __auto_type after = &found->after->keys[kind];
    struct map saved = {0};
    for (size_t i = 0; (double)i < share * (double)before->count; i++) {
        uint64_t key = before->items[i] >> KEY_WORKER_BITS;
        if (key_is_kept(key, level) && !map_insert(&saved, key)) {
            map_free(&saved);
            return false;
        }
    }
    size_t taken = 0, replayed = 0, beginning = 0, early = 0;
    for (size_t i = 0; i < after->count && taken < saved.count; i++) {
        uint64_t key = after->items[i] >> KEY_WORKER_BITS;
        if (!key_is_kept(key, level))
            continue;
        bool is_replayed = map_find(&saved, key) != NULL;
        replayed += is_replayed;
        if (is_replayed)
            examples_add(&found->examples, key);
        if (taken++ < BEGINNING_KEYS)
            beginning++, early += is_replayed;
    }
    /* A run that goes on properly comes round to the saved samples too, but only later. */
    if (saved.count >= LEAST_SAVED_KEYS && early >= 3)
        found->replayed = (double)replayed * scale_of_level(level);
    found->saved = (double)saved.count * scale_of_level(level);
    found->begins_alike = beginning >= LEAST_SAVED_KEYS && early * 10 >= beginning * 9;
    map_free(&saved);
    return true;
}

static double count_skipped(const struct resumption *found)
{
    const struct loader_record *loader = &found->after->loader->setup->properties;
    const struct loop_pass *after = audited_loop_pass(found->after);
    if (!after->has_ended || loader->sampler_length <= 0 || loader->batch_size <= 0)
        return 0;
    double steps = (double)audited_loop_pass(found->before)->steps + (double)after->steps;
    double delivered = steps * (double)loader->batch_size, length = (double)loader->sampler_length;
    /* A loop that counts its steps ends the epoch itself. */
    if (!after->is_exhausted &&
        (delivered < length || delivered >= length + (double)loader->batch_size))
        return 0;
    double skipped = length - (MIN(delivered, length + found->replayed) - found->replayed);
    return skipped > 2 * (double)loader->batch_size ? skipped : 0;
}

static bool judge(struct audit *audit, const struct checkpoint_times *times,
                  struct resumption found)
{
    const struct loop_pass *before = audited_loop_pass(found.before);
    const struct loop_pass *after = audited_loop_pass(found.after);
    int64_t loaded_ns = last_between(times, false, before->last_batch_ns, after->first_batch_ns);
    int64_t saved_ns = last_between(times, true, before->first_batch_ns, loaded_ns);
    found.kind = found.before->keys[KEY_INDEX].count > 0 ? KEY_INDEX : KEY_CONTENT;
    if (saved_ns == NOT_KNOWN || (found.kind == KEY_CONTENT && audit_natural_repeats(audit) > 0))
        return true;
    if (!compare(&found, share_saved(before, saved_ns)))
        return false;
    found.skipped = count_skipped(&found);
    const struct resumption *worst = &audit->resumption;
    if (found.replayed + found.skipped > worst->replayed + worst->skipped)
        audit->resumption = found;
    return true;
}

static bool was_cut_short(const struct audited_pass *pass)
{
    const struct loader_record *loader = &pass->loader->setup->properties;
    const struct loop_pass *marked = audited_loop_pass(pass);
    bool had_all = loader->sampler_length > 0 && loader->batch_size > 0 &&
                   marked->steps >= loader->sampler_length / loader->batch_size;
    return !marked->is_exhausted && !had_all && loader->sampler_is_weighted != 1;
}

bool audit_find_resumption(struct audit *audit, const struct selection *selection,
                           struct error *error)
{
    struct checkpoint_times times = {selection};
    const struct audited_pass *before = NULL;
    bool ok = true, has_times = false;
    for (size_t i = 0; ok && i < audit->passes.list.count; i++) {
        const struct audited_pass *pass = &audit->passes.list.items[i];
        if (!audited_pass_trains(pass) || pass->loader->rank > 0)
            continue;
        if (before && was_cut_short(before)) {
            ok =
                (has_times || source_visit(selection->source, note_times, &times, error)) &&
                (judge(audit, &times, (struct resumption){before, pass}) || error_no_memory(error));
            has_times = true;
        }
        before = pass;
    }
    ARRAY_FREE(&times.times_ns[0]);
    ARRAY_FREE(&times.times_ns[1]);
    return ok;
}
