#include "trace/file_counts.h"

enum { ENTRY_BYTES = 16, CHUNK_ENTRIES = 32768 };

struct plain_counts {
    uint32_t thread : 28, layer : 4;
    uint32_t events, reads, opens;
    uint64_t bytes_read, storage_bytes_read, read_ns, other_ns;
};

#define PLAIN_COUNTERS(X) \
    X(events) X(reads) X(opens) X(bytes_read) X(storage_bytes_read) X(read_ns) X(other_ns)

bool file_counts_note(struct file_counts *counts, const struct record *record)
{
    if (record->kind == RECORD_FILE)
        counts->read_files += (record->file.flags & FILE_READ) != 0;
    if (record->kind == RECORD_PROCESS) {
        uint64_t *rank = map_insert(&counts->process_ranks, (uint64_t)record->process.id);
        if (rank)
            *rank = (uint64_t)record->process.rank;
        return rank != NULL;
    }
    if (record->kind != RECORD_THREAD)
        return true;
    const uint64_t *rank = map_find(&counts->process_ranks, (uint64_t)record->thread.process);
    uint64_t *first_plus_one = map_insert(&counts->rank_threads, rank ? *rank : UINT64_MAX);
    if (!first_plus_one || !ARRAY_EXTEND(&counts->counted_threads, (size_t)record->thread.id + 1))
        return false;
    if (*first_plus_one == 0)
        *first_plus_one = (uint64_t)record->thread.id + 1;
    counts->counted_threads.items[record->thread.id] = (uint32_t)(*first_plus_one - 1);
    return true;
}

static struct counters counters_of(const struct plain_counts *plain)
{
#define X(name) .name = plain->name,
    return (struct counters){PLAIN_COUNTERS(X)};
#undef X
}

/* False, with nothing changed, if the entry is another's or cannot hold the sums. */
static bool add_plainly(struct plain_counts *plain, uint32_t thread,
                        const struct operation *operation)
{
    struct counters sum = counters_of(plain);
    counters_add_operation(&sum, operation);
#define X(name) .name = (__typeof__(plain->name))sum.name,
    const struct plain_counts added = {thread & 0xfffffff, operation->layer & 0xfU,
                                       PLAIN_COUNTERS(X)};
#undef X
    const struct counters held = counters_of(&added);
    if (added.thread != thread || memcmp(&held, &sum, sizeof sum) != 0 ||
        (plain->events > 0 && (plain->thread != thread || plain->layer != operation->layer)))
        return false;
    *plain = added;
    return true;
}

bool file_counts_add(struct file_counts *counts, const struct operation *operation)
{
    uint32_t thread = counts->counted_threads.items[operation->thread];
    if (!ARRAY_EXTEND(&counts->plain, (size_t)operation->file + 1))
        return false;
    struct plain_counts *plain = &counts->plain.items[operation->file];
    bool is_new = plain->events == 0;
    if (add_plainly(plain, thread, operation)) {
        counts->plain_count += is_new;
    } else {
        struct counters *counters =
            tally_at(&counts->tally, operation->file, thread, operation->layer);
        if (!counters)
            return false;
        counters_add_operation(counters, operation);
    }
    counts->events++;
    return true;
}

uint64_t file_counts_bytes(const struct file_counts *counts)
{
    return ENTRY_BYTES *
           MAX(counts->read_files * counts->rank_threads.count, file_counts_entries(counts));
}

bool file_counts_encode(const struct file_counts *counts, size_t *position, struct buffer *records)
{
    size_t end = counts->plain.count + counts->tally.entries.count, written = 0;
    for (; *position < end && written < CHUNK_ENTRIES; ++*position) {
        struct record record = {RECORD_COUNTERS};
        if (*position >= counts->plain.count) {
            record.counters = counts->tally.entries.items[*position - counts->plain.count];
        } else {
            const struct plain_counts *plain = &counts->plain.items[*position];
            if (plain->events == 0)
                continue;
            record.counters = (struct counters_record){(int64_t)*position, plain->thread,
                                                       plain->layer, counters_of(plain)};
        }
        record_encode(&record, records);
        written++;
    }
    return written > 0;
}

void file_counts_clear(struct file_counts *counts)
{
    ARRAY_FREE(&counts->plain);
    tally_free(&counts->tally);
    counts->events = counts->plain_count = 0;
}

void file_counts_free(struct file_counts *counts)
{
    map_free(&counts->process_ranks);
    map_free(&counts->rank_threads);
    ARRAY_FREE(&counts->counted_threads);
    file_counts_clear(counts);
}
