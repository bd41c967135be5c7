#include "analysis/epochs/access.h"

/* A skip forward that readahead has covered anyway. */
enum { NEAR_BYTES = 16 * 1024 };

bool access_start(struct access *access, const struct catalog *catalog)
{
    *access = (struct access){
        .file_ends = calloc(catalog->files.count + 1, sizeof *access->file_ends),
        .thread_places = calloc(catalog->threads.count + 1, sizeof *access->thread_places),
    };
    return access->file_ends && access->thread_places;
}

static void drop_earliest_call(struct access *access)
{
    int64_t *heap = access->call_ends_ns;
    size_t count = --access->open_calls, at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1] < heap[child];
        if (heap[child] >= heap[count])
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
}

static void add_call(struct access *access, const struct operation *operation)
{
    int64_t *heap = access->call_ends_ns;
    if (access->peak_concurrency == MOST_CONCURRENT_CALLS)
        return;
    while (access->open_calls > 0 && heap[0] <= operation->start_ns)
        drop_earliest_call(access);
    size_t at = access->open_calls++;
    for (; at > 0 && operation->end_ns < heap[(at - 1) / 2]; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = operation->end_ns;
    access->peak_concurrency = MAX(access->peak_concurrency, access->open_calls);
}

static bool goes_on_from(int64_t end, int64_t offset)
{
    return (uint64_t)offset - (uint64_t)end <= NEAR_BYTES;
}

/* In tf.data, threads take turns on one file. Other loaders' threads each read their own part of
 * it. */
static void add_request(struct access *access, const struct operation *read)
{
    access->requests++;
    access->request_bytes += (uint64_t)read->result;
    access->small_requests += read->result < SMALL_READ_BYTES;
    if (read->offset < 0)
        return;
    struct access_place *place = &access->thread_places[read->thread];
    if (read->offset > 0 && !goes_on_from(access->file_ends[read->file], read->offset) &&
        !(place->file == read->file && goes_on_from(place->end, read->offset))) {
        access->jumps++;
        access->jump_ns = add_capped(access->jump_ns, read->end_ns - read->start_ns);
    }
    *place = (struct access_place){read->file,
                                   (int64_t)((uint64_t)read->offset + (uint64_t)read->result)};
    access->file_ends[read->file] = place->end;
}

void access_add(struct access *access, const struct operation *operation)
{
    access->first_ns = access->counters.events ? access->first_ns : operation->start_ns;
    access->last_ns = MAX(access->last_ns, operation->end_ns);
    counters_add_operation(&access->counters, operation);
    if (operation->op != OP_FAULT || operation->end_ns > operation->start_ns)
        add_call(access, operation);
    if (operation->op == OP_READ && operation->result > 0 && operation->layer != LAYER_STDIO &&
        operation->layer != LAYER_OBJECT)
        add_request(access, operation);
}

void access_free(struct access *access)
{
    free(access->file_ends);
    free(access->thread_places);
}
