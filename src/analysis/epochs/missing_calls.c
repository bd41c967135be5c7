#include "analysis/epochs/missing_calls.h"

#include "analysis/epochs/summed_calls.h"

#include <math.h>

enum { HAS_COUNTERS = 1, HAS_SUMS = 2 };

/* Notes which recordings have counters or sums for the dataset. */
static void add_counted(struct missing_calls *missing, const struct selection *selection,
                        uint8_t *has_counted)
{
    const struct catalog *catalog = selection->catalog;
    for (size_t i = 0; i < catalog->counters.entries.count; i++) {
        const struct counters_record *record = &catalog->counters.entries.items[i];
        if (!selection_takes_counters(selection, record) ||
            selection->categories[record->file] != CATEGORY_DATASET)
            continue;
        counters_add(&missing->counted, &record->counters);
        has_counted[catalog_process_of(catalog, (uint32_t)record->thread)->recording] |=
            HAS_COUNTERS;
    }
    for (size_t i = 0; i < catalog->call_sums.count; i++) {
        const struct catalog_call_sum *sum = &catalog->call_sums.items[i];
        if (!selection_takes_sum(selection, &sum->record) ||
            sum->record.category != CATEGORY_DATASET)
            continue;
        if (!sum->is_counted)
            counters_add(&missing->counted, &sum->record.counters);
        has_counted[catalog_process_of(catalog, (uint32_t)sum->record.thread)->recording] |=
            HAS_SUMS;
    }
}

static bool may_hide_dataset(const struct missing_calls *missing, const struct summary *summary)
{
    const struct catalog *catalog = summary->catalog;
    for (size_t i = 0; i < summary->completeness.gaps.count; i++) {
        int64_t cause = summary->completeness.gaps.items[i].cause;
        if (cause == GAP_UNSEEN_READS || cause == GAP_ASYNC_IO || cause == GAP_UNDECODED ||
            cause == GAP_LEFT_OUT || cause == GAP_THREADS_DROPPED || cause == GAP_TRACER_KILLED ||
            cause == GAP_UNREADABLE)
            return true;
    }
    return missing->hidden_ns > 0 || catalog_setting(catalog, "include") ||
           catalog_setting(catalog, "exclude") || catalog_setting(catalog, "whitelist");
}

/* A recorder that was killed in one run leaves no hole in the next. */
static void mark_epochs(struct epochs *epochs, const struct assignment *assignment,
                        const struct hole *hole)
{
    int64_t recorded_ns = assignment->selection->catalog->recordings.items[hole->recording].end_ns;
    for (size_t i = 0; i < epochs->list.count; i++) {
        struct epoch *epoch = &epochs->list.items[i];
        const struct assignment_run *run = &assignment->runs.items[epoch->run];
        int64_t end_ns = epoch->end_ns;
        /* An inferred epoch ends with the last read that was seen, and may have gone on. */
        if (epochs->basis == EPOCHS_INFERRED && epoch->index_in_run + 1 == run->epoch_count)
            end_ns = epoch->run + 1 < assignment->runs.count ? run[1].start_ns : INT64_MAX;
        if (hole->start_ns < end_ns && hole->end_ns >= epoch->start_ns &&
            recorded_ns >= run->start_ns)
            epoch->holes |= hole->kind;
    }
}

static void forget_figures(struct epochs *epochs)
{
    for (size_t i = 0; i < epochs->list.count; i++) {
        struct epoch *epoch = &epochs->list.items[i];
        if (epoch->holes & HOLE_MARKS)
            epoch->steps = epoch->wait_ns = NOT_KNOWN;
        if (epoch_has_all_calls(epoch))
            continue;
        epoch->storage_bytes_read = epoch_has_totals(epoch) ? epoch->storage_bytes_read : NOT_KNOWN;
        epoch->samples_read = epoch->first_call_ns = NOT_KNOWN;
        epoch->coverage = epoch->share_of_opened = NAN;
        epoch->repeated_share = epoch->order_similarity = NAN;
        if (i + 1 < epochs->list.count)
            epoch[1].order_similarity = NAN;
    }
}

bool missing_calls_find(struct missing_calls *missing, struct epochs *epochs,
                        const struct assignment *assignment, const struct summary *summary)
{
    const struct selection *selection = assignment->selection;
    const struct catalog *catalog = selection->catalog;
    *missing = (struct missing_calls){.counted_from_ns = INT64_MAX,
                                      .hidden_ns = summary->hidden_dataset_ns};
    if (catalog_is_log(catalog))
        return true;
    uint8_t *has_counted = calloc(catalog->recordings.count + 1, sizeof *has_counted);
    if (!has_counted)
        return false;
    add_counted(missing, selection, has_counted);
    bool is_summed = summed_calls_have_epochs(assignment);
    for (size_t i = 0; i < catalog->recordings.count; i++)
        is_summed &= has_counted[i] != HAS_COUNTERS;
    for (size_t i = 0; i < epochs->list.count; i++)
        epochs->list.items[i].is_summed = is_summed;
    for (size_t i = 0; i < catalog->holes.count; i++) {
        const struct hole *hole = &catalog->holes.items[i];
        if (hole->kind == HOLE_COUNTED && !has_counted[hole->recording])
            continue;
        if (hole->kind == HOLE_COUNTED)
            missing->counted_from_ns = MIN(missing->counted_from_ns, hole->start_ns);
        mark_epochs(epochs, assignment, hole);
    }
    free(has_counted);

    uint64_t bytes_read = missing->counted.bytes_read;
    for (size_t i = 0; i < epochs->list.count; i++)
        bytes_read += epochs->list.items[i].bytes_read;

    missing->hides_dataset = bytes_read == 0 &&
                             summary->categories[CATEGORY_DATASET].mapped_files == 0 &&
                             may_hide_dataset(missing, summary);
    for (size_t i = 0; missing->hides_dataset && i < epochs->list.count; i++)
        epochs->list.items[i].holes |= HOLE_LOST;
    forget_figures(epochs);
    return true;
}
