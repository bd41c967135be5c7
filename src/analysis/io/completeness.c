#include "analysis/io/completeness.h"

#include "analysis/io/untraced.h"
#include "base/units.h"
#include "trace/attempts.h"

#include <stdio.h>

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

/* The most that a gap can hide of the bytes that were read by the time the command ended. */
static int64_t reads_hidden_by(const struct gap_record *gap)
{
    switch (gap->cause) {
    case GAP_UNSEEN_READS:
        return gap->count;
    case GAP_SURVIVOR: /* it was traced until then */
    case GAP_MAPPED:   /* it touches only the files that it names */
    case GAP_UNSEEN_WRITES:
    case GAP_MARKS_DROPPED:
    case GAP_CONTENT_DROPPED:
    case GAP_PARTIAL_MODULE:
    case GAP_NEWER_MODULE:
        return 0;
    default:
        return NOT_KNOWN;
    }
}

static bool list_gap(struct completeness *completeness, struct gap_record gap)
{
    struct gap_record *added = ARRAY_PUSH(&completeness->gaps);
    if (added)
        *added = gap;
    completeness->gaps_while_running += gap.cause != GAP_SURVIVOR;
    return added != NULL;
}

static bool add_gap(struct completeness *completeness, struct gap_record gap)
{
    add_known(&completeness->hidden_bytes_read, reads_hidden_by(&gap));
    return list_gap(completeness, gap);
}

/* The runs of one program are one gap. The catalog keeps each text once, so pointers compare. */
static bool add_untraced_runs(struct completeness *completeness, const struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->untraced.count; i++) {
        const struct untraced_record *run = &catalog->untraced.items[i];
        if (!untraced_is_gap(run))
            continue;
        add_known(&completeness->hidden_bytes_read, untraced_most_read(run));
        struct gap_record *gaps = completeness->gaps.items;
        size_t at = 0;
        while (at < completeness->gaps.count &&
               (gaps[at].cause != run->cause || gaps[at].subject != run->program))
            at++;
        if (at < completeness->gaps.count)
            add_known(&gaps[at].count, 1);
        else if (!list_gap(completeness, (struct gap_record){run->cause, 1, run->program}))
            return false;
    }
    return true;
}

static bool add_stored_gaps(struct completeness *completeness, const struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->gaps.count; i++) {
        const struct gap_record *gap = &catalog->gaps.items[i];
        if (gap->cause == GAP_DROPPED || gap->cause == GAP_WRITE_FAILED)
            add_known(&completeness->lost_events, gap->count);
        else if (gap->cause == GAP_UNFINISHED || gap->cause == GAP_DAMAGED ||
                 gap->cause == GAP_PARTIAL_COUNTERS || gap->cause == GAP_UNKNOWN_COUNTERS ||
                 gap->cause == GAP_UNFINISHED_LOG || gap->cause == GAP_NEWER_COUNTERS)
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
    struct gap_record gap = {GAP_MAPPED};
    for (uint32_t i = 0; i < catalog->files.count; i++) {
        const struct catalog_file *file = &catalog->files.items[i];
        if (!(file->flags & FILE_MAPPED) || !selection->files[i] ||
            selection->categories[i] > CATEGORY_CHECKPOINT)
            continue;
        if (gap.count++ == 0)
            gap.subject = catalog_path(catalog, i);
        if (selection->categories[i] == CATEGORY_DATASET)
            add_known(&completeness->mapped_dataset_bytes, file->size_bytes);
    }
    /* The first release's preload and ptrace tracers did not watch page faults. */
    return gap.count == 0 || catalog_setting(catalog, "page_faults") || add_gap(completeness, gap);
}

static int64_t untraced(const struct transfer_counters *counters)
{
    return MAX(counters->requests, 0) -
           (int64_t)MIN(counters->traced_requests, (uint64_t)MAX(counters->requests, 0));
}

/* Counts the events that a log has only in its counters, and those of them that belong to no single
 * rank. */
static bool add_counted(struct completeness *completeness, const struct selection *selection)
{
    const struct catalog *catalog = selection->catalog;
    struct gap_record shared = {GAP_SHARED_COUNTERS, 0, ""};
    for (size_t i = 0; i < catalog->accesses.count; i++) {
        const struct access_counters *access = &catalog->accesses.items[i];
        if (access->layer != LAYER_MPIIO) {
            add_known(&completeness->counted_only_events, untraced(&access->read));
            add_known(&completeness->counted_only_events, untraced(&access->write));
        }
        if (selection->rank != ANY_VALUE && access->ranks > 1 && selection->files[access->file] &&
            selection->layers[access->layer] && selection_adds_layer(selection, access->layer)) {
            add_known(&shared.count, untraced(&access->read));
            add_known(&shared.count, untraced(&access->write));
        }
    }
    return shared.count == 0 || add_gap(completeness, shared);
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
    /* Bytes known to be an untraced program's were already counted with that program. */
    for (size_t i = 0; i < catalog->untraced.count; i++) {
        const struct process_counts *counts = &catalog->untraced.items[i].counts;
        reads.count -= MIN(MAX(counts->bytes_read, 0), reads.count);
        writes.count -= MIN(MAX(counts->bytes_written, 0), writes.count);
    }
    return (reads.count <= read_slack || add_gap(completeness, reads)) &&
           (writes.count <= SLACK_BYTES || add_gap(completeness, writes));
}

/* As "ranks 1, 4-7", cut short if it is long. */
static char *describe_ranks(const int64_t *ranks, size_t count)
{
    enum { MOST_RUNS = 12 };
    char text[MOST_RUNS * 32];
    size_t length = (size_t)snprintf(text, sizeof text, "rank%s ", count > 1 ? "s" : "");
    size_t first = 0;
    for (size_t runs = 0; first < count && runs < MOST_RUNS; runs++) {
        size_t last = first;
        while (last + 1 < count && ranks[last + 1] == ranks[last] + 1)
            last++;
        length += (size_t)snprintf(text + length, sizeof text - length, "%s%d", runs ? ", " : "",
                                   (int)ranks[first]);
        if (last > first)
            length +=
                (size_t)snprintf(text + length, sizeof text - length, "-%d", (int)ranks[last]);
        first = last + 1;
    }
    snprintf(text + length, sizeof text - length, "%s", first < count ? " and others" : "");
    return strdup(text);
}

static bool add_missing_ranks(struct completeness *completeness, const struct selection *selection)
{
    const struct catalog *catalog = selection->catalog;
    if (selection->rank != ANY_VALUE || catalog->launched_ranks < 2)
        return true;
    struct map present = {0};
    bool ok = attempts_list_whole_ranks(catalog, &present);
    int64_t count = catalog->launched_ranks - (int64_t)present.count;
    size_t listed = (size_t)MIN(count, MOST_MISSING_RANKS);
    ok = ok && ARRAY_RESERVE(&completeness->missing_ranks, listed + 1);
    for (int64_t rank = 0; ok && completeness->missing_ranks.count < listed; rank++)
        if (!map_find(&present, (uint64_t)rank))
            completeness->missing_ranks.items[completeness->missing_ranks.count++] = rank;
    map_free(&present);
    if (!ok || count == 0)
        return ok;
    completeness->missing_text = describe_ranks(completeness->missing_ranks.items, listed);
    return completeness->missing_text &&
           add_gap(completeness,
                   (struct gap_record){GAP_MISSING_RANKS, count, completeness->missing_text});
}

bool completeness_judge(struct completeness *completeness, const struct selection *selection)
{
    *completeness = (struct completeness){0};
    if (catalog_setting(selection->catalog, "losses"))
        completeness->lost_events = NOT_KNOWN;
    if (selection->catalog->skips_details)
        completeness->hidden_bytes_read = NOT_KNOWN;
    return add_missing_ranks(completeness, selection) &&
           add_stored_gaps(completeness, selection->catalog) &&
           add_untraced_runs(completeness, selection->catalog) &&
           add_counted(completeness, selection) && add_mappings(completeness, selection) &&
           add_unseen(completeness, selection->catalog);
}

void completeness_free(struct completeness *completeness)
{
    ARRAY_FREE(&completeness->gaps);
    ARRAY_FREE(&completeness->missing_ranks);
    free(completeness->missing_text);
    completeness->missing_text = NULL;
}
