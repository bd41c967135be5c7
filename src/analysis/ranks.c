#include "analysis/ranks.h"

static int by_number(const void *left, const void *right)
{
    int64_t one = ((const struct job_rank *)left)->rank;
    int64_t other = ((const struct job_rank *)right)->rank;
    return (one > other) - (one < other);
}

static struct job_rank *find(const job_rank_list *ranks, int64_t rank)
{
    if (ranks->count == 0)
        return NULL;
    return bsearch(&(struct job_rank){rank}, ranks->items, ranks->count, sizeof *ranks->items,
                   by_number);
}

static bool list_numbers(job_rank_list *ranks, const struct selection *selection)
{
    const struct catalog *catalog = selection->catalog;
    struct map listed = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < catalog->processes.count; i++) {
        int64_t rank = catalog->processes.items[i].rank;
        if (rank < 0 || catalog->processes.items[i].pid == NOT_KNOWN ||
            (selection->rank != ANY_VALUE && rank != selection->rank) ||
            map_find(&listed, (uint64_t)rank))
            continue;
        ok = map_insert(&listed, (uint64_t)rank) && ARRAY_RESERVE(ranks, ranks->count + 1);
        if (ok)
            ranks->items[ranks->count++] =
                (struct job_rank){rank, .steps = NOT_KNOWN, .wait_ns = NOT_KNOWN};
    }
    map_free(&listed);
    if (ranks->count > 0)
        qsort(ranks->items, ranks->count, sizeof *ranks->items, by_number);
    return ok;
}

static bool add_processes(job_rank_list *ranks, const struct catalog *catalog)
{
    /* By recording: its one rank plus one, or less than 0 if it has others or a launcher too. */
    int64_t *only = calloc(catalog->recordings.count + 1, sizeof *only);
    struct map seen = {0};
    bool ok = only != NULL;
    for (size_t i = 0; ok && i < catalog->processes.count; i++) {
        const struct catalog_process *process = &catalog->processes.items[i];
        if (process->pid == NOT_KNOWN)
            continue;
        int64_t *own = &only[process->recording];
        *own = process->rank >= 0 && (*own == 0 || *own - 1 == process->rank)
                   ? MIN(process->rank, INT32_MAX) + 1
                   : -1;
        struct job_rank *rank = find(ranks, process->rank);
        if (!rank)
            continue;
        const struct recording *recording = &catalog->recordings.items[process->recording];
        if (!rank->recording || recording->start_ns > rank->recording->start_ns)
            rank->recording = recording;
        size_t before = seen.count;
        ok = map_insert(&seen, catalog_key_of(process));
        rank->processes += seen.count - before;
    }
    for (size_t i = 0; ok && i < ranks->count; i++)
        ranks->items[i].has_own_recorder =
            only[ranks->items[i].recording - catalog->recordings.items] > 0;
    map_free(&seen);
    free(only);
    return ok;
}

static void add_reads(job_rank_list *ranks, const struct selection *selection,
                      uint64_t (*thread_bytes_read)[CATEGORY_COUNT])
{
    const struct catalog *catalog = selection->catalog;
    for (uint32_t thread = 0; thread < catalog->threads.count; thread++) {
        struct job_rank *rank = find(ranks, catalog_process_of(catalog, thread)->rank);
        if (rank)
            rank->dataset_bytes_read += thread_bytes_read[thread][CATEGORY_DATASET];
    }
    for (size_t i = 0; i < catalog->counters.entries.count; i++) {
        const struct counters_record *record = &catalog->counters.entries.items[i];
        struct job_rank *rank =
            find(ranks, catalog_process_of(catalog, (uint32_t)record->thread)->rank);
        if (rank && selection_takes_counters(selection, record) &&
            selection->categories[record->file] == CATEGORY_DATASET)
            rank->dataset_bytes_read += record->counters.bytes_read;
    }
}

bool job_ranks_list(job_rank_list *ranks, const struct selection *selection,
                    const struct loop *loop, uint64_t (*thread_bytes_read)[CATEGORY_COUNT])
{
    if (catalog_is_log(selection->catalog))
        return true;
    if (!list_numbers(ranks, selection) || !add_processes(ranks, selection->catalog))
        return false;
    add_reads(ranks, selection, thread_bytes_read);
    for (size_t i = 0; i < loop->loaders.count; i++) {
        const struct loop_loader *loader = &loop->loaders.items[i];
        struct job_rank *rank = loader->is_training ? find(ranks, loader->rank) : NULL;
        if (rank && loader->steps > rank->steps) {
            rank->steps = loader->steps;
            rank->wait_ns = loader->wait_ns;
        }
    }
    return true;
}
