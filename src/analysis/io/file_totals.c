#include "analysis/io/file_totals.h"

const char *const FILE_ORDER_NAMES[] = {"bytes", "time", "storage", "requests", "path", NULL};

static void note_write(struct file_totals *totals, const struct operation *write)
{
    uint64_t *end = map_insert(&totals->written_ends, write->file);
    if (end)
        *end = MAX(*end, (uint64_t)add_capped(write->offset, write->result));
}

void file_totals_add(struct file_totals *totals, const struct operation *operations, size_t count)
{
    for (const struct operation *operation = operations; operation < operations + count;
         operation++) {
        if (operation->op == OP_WRITE && operation->offset >= 0 && operation->result > 0)
            note_write(totals, operation);
        if (selection_takes(totals->selection, operation) &&
            !(operation->flags & OPERATION_COUNTED) &&
            selection_adds_layer(totals->selection, operation->layer))
            counters_add_operation(&totals->counters[operation->file], operation);
    }
}

int64_t file_totals_size(const struct file_totals *totals, uint32_t file)
{
    int64_t size_bytes = totals->selection->catalog->files.items[file].size_bytes;
    const uint64_t *end = map_find((struct map *)&totals->written_ends, file);
    return end && size_bytes != NOT_KNOWN ? MAX(size_bytes, (int64_t)*end) : size_bytes;
}

static bool visit(void *context, struct operation *operations, size_t count, struct error *error)
{
    (void)error;
    file_totals_add(context, operations, count);
    return true;
}

struct ordering {
    const struct file_totals *totals;
    enum file_order order;
};

static uint64_t weight(const struct counters *counters, enum file_order order)
{
    switch (order) {
    case ORDER_BYTES:
        return counters->bytes_read + counters->bytes_written + counters->faulted_bytes;
    case ORDER_TIME:
        return counters_time_ns(counters);
    case ORDER_STORAGE:
        return counters->storage_bytes_read;
    case ORDER_REQUESTS:
        return counters->reads + counters->writes;
    default:
        return 0;
    }
}

static int compare(const void *left_id, const void *right_id, void *context)
{
    const struct ordering *ordering = context;
    const struct catalog *catalog = ordering->totals->selection->catalog;
    uint32_t left = *(const uint32_t *)left_id;
    uint32_t right = *(const uint32_t *)right_id;
    uint64_t left_weight = weight(&ordering->totals->counters[left], ordering->order);
    uint64_t right_weight = weight(&ordering->totals->counters[right], ordering->order);
    if (left_weight != right_weight)
        return left_weight > right_weight ? -1 : 1;
    return strcmp(catalog_path(catalog, left), catalog_path(catalog, right));
}

bool file_totals_begin(struct file_totals *totals, const struct selection *selection)
{
    const struct catalog *catalog = selection->catalog;
    *totals = (struct file_totals){
        .selection = selection,
        .counters = calloc(catalog->files.count + 1, sizeof *totals->counters),
        .renamed_to = (const char **)calloc(catalog->files.count + 1, sizeof *totals->renamed_to),
    };
    return totals->counters && totals->renamed_to &&
           ARRAY_RESERVE(&totals->listed, catalog->files.count + 1);
}

static void keep_first(struct ordering *ordering, struct file_totals *totals, size_t limit)
{
    qsort_r(totals->listed.items, totals->listed.count, sizeof *totals->listed.items, compare,
            ordering);
    totals->listed.count = MIN(totals->listed.count, limit);
}

void file_totals_finish(struct file_totals *totals, enum file_order order, size_t limit)
{
    const struct selection *selection = totals->selection;
    const struct catalog *catalog = selection->catalog;
    struct ordering ordering = {totals, order};
    bool is_cut = false;
    for (size_t i = 0; i < catalog->counters.entries.count; i++) {
        const struct counters_record *record = &catalog->counters.entries.items[i];
        if (selection_takes_counters(selection, record) &&
            selection_adds_layer(selection, record->layer))
            counters_add(&totals->counters[record->file], &record->counters);
    }
    for (size_t i = 0; i < catalog->aliases.count; i++)
        if (catalog->aliases.items[i].kind == ALIAS_RENAMED)
            totals->renamed_to[catalog->aliases.items[i].file] = catalog->aliases.items[i].path;
    for (uint32_t i = 0; i < catalog->files.count; i++) {
        const struct counters *counters = &totals->counters[i];
        bool is_used = catalog->files.items[i].flags & FILE_USED || counters->reads ||
                       counters->writes || counters->faults || counters->faulted_bytes;
        if (counters->events == 0 || !is_used)
            continue;
        totals->used_count++;
        /* Cutting the list whenever it has doubled spares sorting millions of files for a few. */
        if (!is_cut || compare(&i, &totals->listed.items[limit - 1], &ordering) < 0)
            totals->listed.items[totals->listed.count++] = i;
        if (totals->listed.count / 2 >= limit) {
            keep_first(&ordering, totals, limit);
            is_cut = true;
        }
    }
    keep_first(&ordering, totals, limit);
}

bool file_totals_compute(struct file_totals *totals, const struct selection *selection,
                         enum file_order order, struct error *error)
{
    if (!file_totals_begin(totals, selection))
        return error_no_memory(error);
    if (!source_visit(selection->source, visit, totals, error))
        return false;
    file_totals_finish(totals, order, SIZE_MAX);
    return true;
}

void file_totals_free(struct file_totals *totals)
{
    free(totals->counters);
    free((void *)totals->renamed_to);
    ARRAY_FREE(&totals->listed);
    map_free(&totals->written_ends);
}
