#include "analysis/sums/call_sums.h"

#include "base/clock.h"
#include "base/units.h"

#define HOLD_NS NS_PER_SECOND
/* A checkpoint's calls are one save until they pause for this long. */
#define SAVE_PAUSE_NS NS_PER_SECOND
#define LEAST_SAVE_BYTES MIB

enum { MOST_HELD = 16384, MOST_EDGES = 4096, MOST_GENERATIONS = 4 };
/* In place of a category, for a save that is under way. */
enum { SAVING = CATEGORY_COUNT };

struct summed_file {
    uint16_t flags;
    uint8_t category_plus_one; /* 0 until it is needed */
    bool is_large;
};

struct summed_process {
    uint32_t parent_plus_one;
    ARRAY(int64_t) edges_ns; /* when its latest passes began or ended, in order */
};

struct open_sum {
    struct call_sum_record record;
    int64_t checked_ns; /* no edge lies between its start and this */
};

static bool note_file(struct call_sums *sums, const struct file_record *file)
{
    if (!ARRAY_EXTEND(&sums->files, (size_t)file->id + 1))
        return false;
    sums->files.items[file->id] =
        (struct summed_file){(uint16_t)file->flags, 0, file->size_bytes >= (int64_t)(16 * MIB)};
    return true;
}

static bool note_process(struct call_sums *sums, const struct process_record *process)
{
    const uint64_t *parent = map_find(&sums->process_places, (uint64_t)process->parent_pid);
    uint32_t parent_plus_one = parent ? (uint32_t)*parent : 0;
    uint64_t *place = map_insert(&sums->process_places, (uint64_t)process->pid);
    if (!place || !ARRAY_EXTEND(&sums->processes, (size_t)process->id + 1))
        return false;
    *place = (uint64_t)process->id + 1;
    sums->processes.items[process->id].parent_plus_one = parent_plus_one;
    return true;
}

static bool note_edge(struct call_sums *sums, int64_t pid, int64_t time_ns)
{
    const uint64_t *place = map_find(&sums->process_places, (uint64_t)pid);
    if (!place)
        return true;
    __auto_type edges = &sums->processes.items[*place - 1].edges_ns;
    if (edges->count == MOST_EDGES) {
        edges->count /= 2;
        memcpy(edges->items, edges->items + edges->count, edges->count * sizeof *edges->items);
    }
    size_t at = edges->count;
    if (!ARRAY_EXTEND(edges, at + 1))
        return false;
    for (; at > 0 && edges->items[at - 1] > time_ns; at--)
        edges->items[at] = edges->items[at - 1];
    edges->items[at] = time_ns;
    sums->latest_edge_ns = MAX(sums->latest_edge_ns, time_ns);
    return true;
}

bool call_sums_note(struct call_sums *sums, const struct record *record)
{
    const struct mark_record *mark = &record->mark;
    switch (record->kind) {
    case RECORD_FILE:
        return note_file(sums, &record->file);
    case RECORD_PROCESS:
        return note_process(sums, &record->process);
    case RECORD_THREAD:
        if (!ARRAY_EXTEND(&sums->thread_places, (size_t)record->thread.id + 1))
            return false;
        sums->thread_places.items[record->thread.id] = (uint32_t)record->thread.process;
        return true;
    case RECORD_MARK:
        return (mark->kind != MARK_PASS_BEGIN && mark->kind != MARK_PASS_END) ||
               note_edge(sums, mark->pid,
                         mark->kind == MARK_PASS_BEGIN ? mark->start_ns : mark->end_ns + 1);
    default:
        return true;
    }
}

enum category call_sums_category(struct call_sums *sums, uint32_t id)
{
    struct summed_file *file = &sums->files.items[id];
    if (file->category_plus_one == 0 && file->flags & (FILE_SOCKET | FILE_PROCESS)) {
        file->category_plus_one = CATEGORY_OTHER + 1;
    } else if (file->category_plus_one == 0) {
        const struct catalog_file known = {file->is_large ? INT64_MAX : 0, file->flags};
        file->category_plus_one =
            (uint8_t)(category_of_file(sums->paths.find(sums->paths.context, id), &known) + 1);
    }
    return file->category_plus_one - 1;
}

/* NULL when out of memory. */
static struct open_sum *sum_of(struct call_sums *sums, uint32_t thread, unsigned category,
                               unsigned layer)
{
    uint64_t key = (uint64_t)thread << 16 | category << 8 | layer;
    if (sums->last_place == 0 || key != sums->last_key) {
        uint64_t *place = map_insert(&sums->sum_places, key);
        if (!place || !ARRAY_EXTEND(&sums->sums, sums->sum_places.count))
            return NULL;
        if (*place == 0) {
            *place = sums->sums.count;
            sums->sums.items[*place - 1].record = (struct call_sum_record){
                thread, category == SAVING ? CATEGORY_CHECKPOINT : category, layer,
                .is_save = category == SAVING};
        }
        sums->last_key = key;
        sums->last_place = *place;
    }
    return &sums->sums.items[sums->last_place - 1];
}

static void put(const struct call_sum_record *sum, struct buffer *window)
{
    struct record record = {RECORD_CALL_SUM, .call_sum = *sum};
    record.call_sum.is_save &= sum->counters.bytes_written >= LEAST_SAVE_BYTES;
    if (sum->counters.events > 0)
        record_encode(&record, window);
}

/* Whether a pass of the thread's process, or of one above it, has begun or ended since the sum did.
 */
static bool crosses_edge(const struct call_sums *sums, struct open_sum *sum, int64_t time_ns)
{
    if (sums->latest_edge_ns <= sum->checked_ns)
        return false;
    sum->checked_ns = time_ns;
    uint32_t place = sums->thread_places.items[sum->record.thread] + 1;
    for (int i = 0; i < MOST_GENERATIONS && place != 0; i++) {
        const struct summed_process *process = &sums->processes.items[place - 1];
        const int64_t *edges_ns = process->edges_ns.items;
        size_t after = process->edges_ns.count;
        while (after > 0 && edges_ns[after - 1] > time_ns)
            after--;
        if (after > 0 && edges_ns[after - 1] > sum->record.start_ns)
            return true;
        place = process->parent_plus_one;
    }
    return false;
}

/* Calls on a checkpoint that turn out to write little are not worth a record of their own. */
static bool end_sum(struct call_sums *sums, size_t place, struct buffer *window)
{
    const struct call_sum_record ended = sums->sums.items[place].record;
    sums->sums.items[place].record.counters = (struct counters){0};
    sums->sums.items[place].record.storage_is_unknown = false;
    if (!ended.is_save || ended.counters.bytes_written >= LEAST_SAVE_BYTES) {
        put(&ended, window);
        return true;
    }
    struct open_sum *plain =
        sum_of(sums, (uint32_t)ended.thread, CATEGORY_CHECKPOINT, (unsigned)ended.layer);
    if (!plain)
        return false;
    plain->record.start_ns =
        plain->record.counters.events ? plain->record.start_ns : ended.start_ns;
    plain->record.end_ns = ended.end_ns;
    plain->record.file = ended.file;
    counters_add(&plain->record.counters, &ended.counters);
    return true;
}

static bool add_call(struct call_sums *sums, const struct operation *call, struct buffer *window)
{
    unsigned category = call_sums_category(sums, call->file);
    bool is_saving = category == CATEGORY_CHECKPOINT;
    struct open_sum *sum = sum_of(sums, call->thread, is_saving ? SAVING : category, call->layer);
    if (!sum)
        return false;
    size_t place = (size_t)(sum - sums->sums.items);
    if (sum->record.counters.events > 0 &&
        (is_saving ? call->start_ns - sum->record.end_ns > SAVE_PAUSE_NS
                   : category == CATEGORY_DATASET && crosses_edge(sums, sum, call->start_ns)) &&
        !end_sum(sums, place, window))
        return false;
    sum = &sums->sums.items[place];
    if (sum->record.counters.events == 0)
        sum->record.start_ns = sum->record.end_ns = sum->checked_ns = call->start_ns;
    sum->record.end_ns = MAX(sum->record.end_ns, call->end_ns);
    sum->record.file = call->file;
    sum->record.storage_is_unknown |= call->op == OP_READ && call->result > 0 &&
                                      !(sums->files.items[call->file].flags & FILE_STORAGE_KNOWN);
    counters_add_operation(&sum->record.counters, call);
    return true;
}

static bool release(struct call_sums *sums, int64_t until_ns, size_t most_left,
                    struct buffer *window)
{
    while (sums->held_count > most_left ||
           (sums->held_count > 0 && sums->held[sums->held_first].end_ns <= until_ns)) {
        if (!add_call(sums, &sums->held[sums->held_first], window))
            return false;
        sums->held_first = (sums->held_first + 1) % MOST_HELD;
        sums->held_count--;
    }
    return true;
}

static void add_to_totals(struct call_sums *sums, const struct operation *call)
{
    uint64_t bytes = operation_takes_in(call) ? operation_bytes_moved(call) : 0;
    if (call->layer == LAYER_SOCKET) {
        sums->totals.received += bytes;
    } else if ((bytes || call->storage_bytes) &&
               call_sums_category(sums, call->file) == CATEGORY_DATASET) {
        sums->totals.read += bytes;
        unsigned flags = sums->files.items[call->file].flags;
        sums->totals.measured +=
            flags & FILE_STORAGE_KNOWN && !(flags & FILE_STORAGE_AT_LEAST) ? bytes : 0;
        sums->totals.fetched += call->storage_bytes;
    }
}

bool call_sums_add(struct call_sums *sums, const struct operation *operations, size_t count,
                   struct buffer *window)
{
    if (window && !sums->held && !(sums->held = calloc(MOST_HELD, sizeof *sums->held)))
        return false;
    for (const struct operation *call = operations; call < operations + count; call++) {
        add_to_totals(sums, call);
        if (!window)
            continue;
        if (!release(sums, call->end_ns - HOLD_NS, MOST_HELD - 1, window))
            return false;
        sums->held[(sums->held_first + sums->held_count++) % MOST_HELD] = *call;
    }
    return true;
}

bool call_sums_write(struct call_sums *sums, struct buffer *window, bool closes)
{
    if (closes && window && !release(sums, 0, 0, window))
        return false;
    for (size_t i = 0; window && i < sums->sums.count; i++)
        put(&sums->sums.items[i].record, window);
    if (closes) {
        sums->sums.count = sums->last_place = 0;
        map_free(&sums->sum_places);
    }
    return true;
}

void call_sums_free(struct call_sums *sums)
{
    ARRAY_FREE(&sums->files);
    for (size_t i = 0; i < sums->processes.count; i++)
        ARRAY_FREE(&sums->processes.items[i].edges_ns);
    ARRAY_FREE(&sums->processes);
    ARRAY_FREE(&sums->thread_places);
    ARRAY_FREE(&sums->sums);
    map_free(&sums->process_places);
    map_free(&sums->sum_places);
    free(sums->held);
}
