#include "trace/merge.h"

typedef ARRAY(struct operation) operation_list;

struct loaded {
    operation_list operations;
    size_t open_runs;
};

/* Consecutive operations of a segment that are already in order, as a thread's are. */
struct run {
    int64_t next_ns; /* when `next` starts */
    const struct operation *next, *end;
    size_t segment;
};

struct merge {
    struct job_source *source;
    size_t *order;         /* the segments, earliest first */
    struct loaded *loaded; /* by segment */
    size_t loaded_count;
    ARRAY(struct run) heap;
    operation_list spare; /* the last segment to end, whose memory the next one takes over */
};

static int compare_segments(const void *left, const void *right, void *context)
{
    const struct segment *segments = context;
    int64_t left_ns = segments[*(const size_t *)left].first_ns;
    int64_t right_ns = segments[*(const size_t *)right].first_ns;
    return (left_ns > right_ns) - (left_ns < right_ns);
}

struct merge *merge_new(struct job_source *source)
{
    struct merge *merge = calloc(1, sizeof *merge);
    size_t *order = calloc(source->segments.count + 1, sizeof *order);
    struct loaded *loaded = calloc(source->segments.count + 1, sizeof *loaded);
    if (!merge || !order || !loaded) {
        free(merge);
        free(order);
        free(loaded);
        return NULL;
    }
    for (size_t i = 0; i < source->segments.count; i++)
        order[i] = i;
    qsort_r(order, source->segments.count, sizeof *order, compare_segments, source->segments.items);
    *merge = (struct merge){.source = source, .order = order, .loaded = loaded};
    return merge;
}

static inline bool precedes(const struct run *left, const struct run *right)
{
    if (__builtin_expect(left->next_ns != right->next_ns, true))
        return left->next_ns < right->next_ns;
    return left->segment != right->segment ? left->segment < right->segment
                                           : left->next < right->next;
}

static bool push_run(struct merge *merge, struct run run)
{
    if (!ARRAY_EXTEND(&merge->heap, merge->heap.count + 1))
        return false;
    struct run *heap = merge->heap.items;
    size_t at = merge->heap.count - 1;
    for (; at > 0 && precedes(&run, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = run;
    merge->loaded[run.segment].open_runs++;
    return true;
}

static void replace_top(struct merge *merge, struct run run)
{
    struct run *heap = merge->heap.items;
    size_t at = 0;
    for (size_t child = 1; child < merge->heap.count; at = child, child = 2 * at + 1) {
        child += child + 1 < merge->heap.count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &run))
            break;
        heap[at] = heap[child];
    }
    heap[at] = run;
}

static bool collect(void *context, struct operation *operations, size_t count, struct error *error)
{
    struct loaded *loaded = context;
    if (!ARRAY_RESERVE(&loaded->operations, loaded->operations.count + count))
        return error_no_memory(error);
    memcpy(loaded->operations.items + loaded->operations.count, operations,
           count * sizeof *operations);
    loaded->operations.count += count;
    return true;
}

static bool load(struct merge *merge, size_t index, struct error *error)
{
    struct loaded *loaded = &merge->loaded[index];
    loaded->operations = (operation_list){merge->spare.items, 0, merge->spare.capacity};
    merge->spare = (operation_list){0};
    bool ok = source_read_segment(merge->source, index, collect, loaded, error);
    const struct operation *operations = loaded->operations.items;
    for (size_t start = 0, end = 1; ok && start < loaded->operations.count; start = end++) {
        while (end < loaded->operations.count &&
               operations[end].start_ns >= operations[end - 1].start_ns)
            end++;
        ok = push_run(merge, (struct run){operations[start].start_ns, operations + start,
                                          operations + end, index}) ||
             error_no_memory(error);
    }
    return ok;
}

bool merge_next(struct merge *merge, const struct operation **operation, struct error *error)
{
    *operation = NULL;
    while (merge->loaded_count < merge->source->segments.count) {
        size_t index = merge->order[merge->loaded_count];
        int64_t first_ns = merge->source->segments.items[index].first_ns;
        if (merge->heap.count > 0 && merge->heap.items[0].next_ns < first_ns)
            break;
        merge->loaded_count++;
        if (!load(merge, index, error))
            return false;
    }
    if (merge->heap.count == 0)
        return true;
    struct run run = merge->heap.items[0];
    *operation = run.next++;
    if (run.next < run.end) {
        run.next_ns = run.next->start_ns;
    } else {
        struct loaded *loaded = &merge->loaded[run.segment];
        if (--loaded->open_runs == 0) {
            ARRAY_FREE(&merge->spare);
            merge->spare = loaded->operations;
            loaded->operations = (operation_list){0};
        }
        run = merge->heap.items[--merge->heap.count];
    }
    replace_top(merge, run);
    return true;
}

void merge_free(struct merge *merge)
{
    if (!merge)
        return;
    for (size_t i = 0; i < merge->loaded_count; i++)
        ARRAY_FREE(&merge->loaded[merge->order[i]].operations);
    free(merge->loaded);
    ARRAY_FREE(&merge->spare);
    ARRAY_FREE(&merge->heap);
    free(merge->order);
    free(merge);
}
