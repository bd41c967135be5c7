#include "analysis/loop/worker_memory.h"

#include "base/units.h"

enum { POINTS = 16, MOST_GENERATIONS = 2 }; /* a fork server's workers are grandchildren */

#define MOST_BYTES (16384.0 * GIB) /* more is a damaged sample */
/* Any process holds this much, and it is within the error of the estimate of what was copied. */
#define SLIGHT_BYTES (16.0 * MIB)
#define SLIGHT_SHARE_OF_INHERITED 0.1
/* Growth is steady if the earlier and the later half each have this share of it. */
#define STEADY_SHARE 0.25

struct heap_point {
    int64_t time_ns;
    double bytes;
};

struct worker {
    const char *host;
    double inherited_bytes, copied_bytes;
    struct heap_point peak, last;
    /* Every `stride`th sample. When there are too many, every other one goes. */
    struct heap_point points[POINTS];
    size_t count, samples, stride;
};

struct memory_pass {
    ARRAY(struct worker) workers;
    struct map places; /* by catalog_process_key: a place in `workers`, plus one */
};

static bool find_workers(struct memory_pass *pass, const struct catalog *catalog,
                         const struct loop *loop)
{
    struct map generations = {0}; /* the training processes are the first */
    bool ok = true;
    for (size_t i = 0; ok && i < loop->loaders.count; i++) {
        const struct loop_loader *loader = &loop->loaders.items[i];
        uint64_t *own =
            map_insert(&generations, catalog_process_key(loader->recording, loader->pid));
        if ((ok = own != NULL))
            *own |= loader->is_training;
    }
    /* A parent comes before its children. */
    for (size_t i = 0; ok && i < catalog->processes.count; i++) {
        const struct catalog_process *process = &catalog->processes.items[i];
        const uint64_t *parents =
            map_find(&generations, catalog_process_key(process->recording, process->parent_pid));
        uint64_t key = catalog_key_of(process), generation = parents ? *parents : 0;
        const uint64_t *known = map_find(&generations, key);
        if (generation == 0 || generation > MOST_GENERATIONS || (known && *known))
            continue;
        uint64_t *own = map_insert(&generations, key), *place = map_insert(&pass->places, key);
        struct worker *worker = own && place ? ARRAY_PUSH(&pass->workers) : NULL;
        if ((ok = worker != NULL)) {
            *own = generation + 1;
            *place = pass->workers.count;
            worker->host = catalog->recordings.items[process->recording].host;
            worker->stride = 1;
        }
    }
    map_free(&generations);
    return ok;
}

static void add_heap(struct worker *worker, struct heap_point point)
{
    worker->last = point;
    if (point.bytes >= worker->peak.bytes)
        worker->peak = point;
    if (worker->samples++ % worker->stride != 0)
        return;
    if (worker->count == POINTS) {
        worker->count /= 2;
        worker->stride *= 2;
        for (size_t i = 1; i < worker->count; i++)
            worker->points[i] = worker->points[2 * i];
    }
    worker->points[worker->count++] = point;
}

static const enum record_kind KINDS[] = {RECORD_SAMPLE, RECORD_UNKNOWN};

static bool visit(void *context, uint32_t recording, const struct record *record,
                  struct error *error)
{
    (void)error;
    struct memory_pass *pass = context;
    const struct sample_record *sample = &record->sample;
    const uint64_t *place =
        record->kind == RECORD_SAMPLE && sample->value >= 0
            ? map_find(&pass->places, catalog_process_key(recording, sample->pid))
            : NULL;
    if (!place)
        return true;
    struct worker *worker = &pass->workers.items[*place - 1];
    double bytes = MIN((double)sample->value, MOST_BYTES);
    if (sample->metric == METRIC_PROCESS_HEAP_BYTES)
        add_heap(worker, (struct heap_point){sample->end_ns, bytes});
    else if (sample->metric == METRIC_PROCESS_INHERITED_BYTES)
        worker->inherited_bytes = bytes;
    else if (sample->metric == METRIC_PROCESS_COPIED_BYTES)
        worker->copied_bytes = MAX(worker->copied_bytes, bytes);
    return true;
}

/* The heap at that share of the time from its first sample to its last. */
static double heap_at(const struct worker *worker, double share)
{
    struct heap_point before = worker->points[0];
    double time_ns =
        (double)before.time_ns + share * (double)(worker->last.time_ns - before.time_ns);
    for (size_t i = 1; i <= worker->count; i++) {
        struct heap_point after = i < worker->count ? worker->points[i] : worker->last;
        if ((double)after.time_ns > time_ns)
            return before.bytes + (after.bytes - before.bytes) *
                                      (time_ns - (double)before.time_ns) /
                                      (double)(after.time_ns - before.time_ns);
        before = after;
    }
    return before.bytes;
}

static double steady_growth(const struct worker *worker)
{
    double start = heap_at(worker, 0.25), middle = heap_at(worker, 0.6);
    double growth = worker->peak.bytes - start;
    bool is_steady = MIN(middle - start, heap_at(worker, 0.95) - middle) >= STEADY_SHARE * growth;
    return worker->count >= POINTS / 2 && is_steady ? growth : 0;
}

static double held_by(const struct worker *worker, enum worker_memory_kind kind)
{
    /* Older traces do not say what a worker inherited. */
    double start_bytes =
        worker->inherited_bytes > 0 ? worker->inherited_bytes : worker->points[0].bytes;
    double bytes = kind == MEMORY_COPIED    ? worker->copied_bytes
                   : kind == MEMORY_GROWING ? steady_growth(worker)
                                            : worker->peak.bytes - start_bytes;
    double slight = kind == MEMORY_COPIED ? SLIGHT_SHARE_OF_INHERITED * worker->inherited_bytes : 0;
    return bytes >= MAX(slight, SLIGHT_BYTES) ? bytes : 0;
}

/* The worker that holds most, and those that lived on its host in the middle of its life. */
static struct worker_holding largest_holding(const struct memory_pass *pass,
                                             enum worker_memory_kind kind)
{
    const struct worker *workers = pass->workers.items, *largest = workers;
    for (size_t i = 1; i < pass->workers.count; i++)
        if (held_by(&workers[i], kind) > held_by(largest, kind))
            largest = &workers[i];
    int64_t middle_ns = (largest->points[0].time_ns + largest->last.time_ns) / 2;
    struct worker_holding holding = {0};
    for (size_t i = 0; i < pass->workers.count; i++) {
        const struct worker *worker = &workers[i];
        double bytes = held_by(worker, kind);
        if (bytes > 0 && worker->host == largest->host && worker->points[0].time_ns <= middle_ns &&
            worker->last.time_ns >= middle_ns) {
            holding.bytes += bytes;
            holding.workers++;
        }
    }
    return holding;
}

bool worker_memory_compute(struct worker_memory *memory, const struct selection *selection,
                           const struct loop *loop, struct error *error)
{
    *memory = (struct worker_memory){0};
    struct memory_pass pass = {0};
    bool ok = (find_workers(&pass, selection->catalog, loop) || error_no_memory(error)) &&
              (pass.workers.count == 0 ||
               source_visit_kinds(selection->source, KINDS, visit, &pass, error));
    for (int kind = 0; ok && pass.workers.count > 0 && kind < MEMORY_KINDS; kind++)
        memory->kinds[kind] = largest_holding(&pass, (enum worker_memory_kind)kind);
    ARRAY_FREE(&pass.workers);
    map_free(&pass.places);
    return ok;
}
