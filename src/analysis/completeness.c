#include "analysis/completeness.h"

#include "base/units.h"

/* The kernel also counts what ld.so and libc read for themselves: 832 bytes of each shared library,
 * locales, time zones and user names. Nobody would call a trace incomplete for that. */
#define SLACK_BYTES ((int64_t)MIB)
#define SLACK_BYTES_PER_PROGRAM (64 * (int64_t)KIB)

static void add_known(int64_t *sum, int64_t part)
{
    if (*sum == NOT_KNOWN || part < 0 || __builtin_add_overflow(*sum, part, sum))
        *sum = NOT_KNOWN;
}

static void add_excess(int64_t *sum, bool finished, int64_t kernel, int64_t seen)
{
    add_known(sum, finished && kernel >= 0 && seen >= 0 ? MAX(kernel - seen, 0) : NOT_KNOWN);
}

static bool add_gap(struct completeness *completeness, struct gap_record gap)
{
    struct gap_record *added = ARRAY_PUSH(&completeness->gaps);
    if (added)
        *added = gap;
    return added != NULL;
}

static bool add_stored_gaps(struct completeness *completeness, const struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->gaps.count; i++) {
        const struct gap_record *gap = &catalog->gaps.items[i];
        if (gap->cause == GAP_DROPPED || gap->cause == GAP_WRITE_FAILED)
            add_known(&completeness->lost_events, gap->count);
        else if (gap->cause == GAP_UNFINISHED || gap->cause == GAP_DAMAGED)
            completeness->lost_events = NOT_KNOWN;
        else if (gap->cause == GAP_SIZE_LIMIT)
            add_known(&completeness->counted_only_events, gap->count);
        if (!add_gap(completeness, *gap))
            return false;
    }
    return true;
}

static bool add_mappings(struct completeness *completeness, const struct selection *selection)
{
    const struct catalog *catalog = selection->catalog;
    struct gap_record gap = {.cause = GAP_MAPPED};
    for (uint32_t i = 0; i < catalog->files.count; i++)
        if (catalog->files.items[i].flags & FILE_MAPPED && selection->files[i] &&
            selection->categories[i] <= CATEGORY_CHECKPOINT && gap.count++ == 0)
            gap.subject = catalog_path(catalog, i);
    return gap.count == 0 || add_gap(completeness, gap);
}

static bool add_unseen(struct completeness *completeness, const struct catalog *catalog)
{
    int64_t read_slack = SLACK_BYTES + (int64_t)catalog->processes.count * SLACK_BYTES_PER_PROGRAM;
    for (size_t i = 0; i < catalog->recordings.count; i++) {
        bool finished = catalog->recordings.items[i].finished;
        const struct end_record *end = &catalog->recordings.items[i].end;
        add_excess(&completeness->unseen_bytes_read, finished, end->kernel_bytes_read,
                   end->seen_bytes_read);
        add_excess(&completeness->unseen_bytes_written, finished, end->kernel_bytes_written,
                   end->seen_bytes_written);
        add_excess(&completeness->unattributed_storage_bytes, finished,
                   end->kernel_storage_bytes_read, end->seen_storage_bytes_read);
    }
    if (completeness->lost_events != 0) /* they would explain it */
        return true;
    struct gap_record reads = {GAP_UNSEEN_READS, completeness->unseen_bytes_read, ""};
    struct gap_record writes = {GAP_UNSEEN_WRITES, completeness->unseen_bytes_written, ""};
    return (reads.count <= read_slack || add_gap(completeness, reads)) &&
           (writes.count <= SLACK_BYTES || add_gap(completeness, writes));
}

bool completeness_judge(struct completeness *completeness, const struct selection *selection)
{
    *completeness = (struct completeness){0};
    return add_stored_gaps(completeness, selection->catalog) &&
           add_mappings(completeness, selection) && add_unseen(completeness, selection->catalog);
}

void completeness_free(struct completeness *completeness)
{
    ARRAY_FREE(&completeness->gaps);
}
