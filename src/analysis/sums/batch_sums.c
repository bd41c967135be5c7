#include "analysis/sums/batch_sums.h"

#include "analysis/loop/recent_waits.h"
#include "base/clock.h"

/* A run of batches lasts this part of the job's age, which is finer than the report's charts. */
enum { RUNS_PER_AGE = 500 };
/* Ranks' waits are compared step by step in blocks, which get rarer as a pass and a job go on. */
enum { BLOCK_STEPS = 16, LEAST_BLOCK_SPACING = 64, BLOCKS_PER_DOUBLING = 4 };
enum { LEAST_PASSES_PER_DOUBLING = 8, STEPS_PER_DOUBLING = 4096 };

struct summed_loader {
    struct batches_record run; /* that is not yet written */
    int64_t passes, batches_in_pass, batches_in_last_pass, workers;
    bool is_of_ranks;
};

/* A process that takes batches or updates a model. */
struct summed_stepper {
    struct record_origin origin;
    bool has_news;
    struct recent_waits *recent; /* each is tagged with its loader's place */
};

/* Both are NULL when out of memory. */
static struct summed_loader *loader_of(struct batch_sums *sums, int64_t pid, int64_t number)
{
    uint64_t *place = map_insert(&sums->loader_places, (uint64_t)pid << 40 ^ (uint64_t)number);
    if (!place || !ARRAY_EXTEND(&sums->loaders, sums->loader_places.count))
        return NULL;
    if (*place == 0) {
        *place = sums->loaders.count;
        sums->loaders.items[*place - 1].run.hidden_ns = NOT_KNOWN;
    }
    return &sums->loaders.items[*place - 1];
}

static struct summed_stepper *stepper_of(struct batch_sums *sums, struct record_origin origin)
{
    uint64_t *place = map_insert(&sums->stepper_places, (uint64_t)origin.pid);
    if (!place || !ARRAY_EXTEND(&sums->steppers, sums->stepper_places.count))
        return NULL;
    *place = *place ?: sums->steppers.count;
    struct summed_stepper *stepper = &sums->steppers.items[*place - 1];
    stepper->origin = origin;
    stepper->has_news = true;
    return stepper;
}

static void put_run(const struct summed_loader *loader, struct buffer *window)
{
    if (window && (loader->run.count > 0 || loader->run.hidden_ns > 0))
        record_encode(&(struct record){RECORD_BATCHES, .batches = loader->run}, window);
}

static void end_run(struct summed_loader *loader, struct buffer *window)
{
    put_run(loader, window);
    loader->run =
        (struct batches_record){loader->run.origin, loader->run.loader, .hidden_ns = NOT_KNOWN};
}

static int64_t power_of_two_below(int64_t number)
{
    return INT64_C(1) << (63 - __builtin_clzll((uint64_t)MAX(number, 1)));
}

/* This depends only on what ranks in step agree on. */
static bool is_compared(const struct summed_loader *loader)
{
    int64_t step = loader->batches_in_pass;
    int64_t spacing = MAX(power_of_two_below(step / BLOCKS_PER_DOUBLING), LEAST_BLOCK_SPACING);
    int64_t place = step % spacing - spacing / 4;
    int64_t passes = MAX(STEPS_PER_DOUBLING / MAX(power_of_two_below(loader->batches_in_last_pass),
                                                  LEAST_BLOCK_SPACING),
                         LEAST_PASSES_PER_DOUBLING);
    return loader->is_of_ranks && step >= loader->workers && place >= 0 && place < BLOCK_STEPS &&
           loader->passes % power_of_two_below(loader->passes / passes) == 0;
}

static bool add_batch(struct batch_sums *sums, const struct batch_record *batch,
                      struct buffer *window)
{
    const struct record_origin *origin = &batch->origin;
    struct summed_stepper *stepper = stepper_of(sums, *origin);
    struct summed_loader *loader = loader_of(sums, origin->pid, batch->loader);
    const struct process_log *log = loop_builder_log(sums->loop, 0, origin->pid);
    if (!stepper || !loader || !log ||
        (!stepper->recent && !(stepper->recent = calloc(1, sizeof *stepper->recent))))
        return false;
    int64_t wait_ns = MIN(MAX(batch->wait_ns, NOT_KNOWN), batch->end_ns - origin->time_ns);
    if (origin->tid == origin->pid)
        recent_waits_add(stepper->recent, (struct recent_wait){origin->time_ns, MAX(wait_ns, 0),
                                                               loader - sums->loaders.items});
    loader->is_of_ranks |= origin->rank >= 0;
    bool is_single = is_compared(loader);
    struct batches_record *run = &loader->run;
    if (is_single && run->count > 0)
        end_run(loader, window);
    if (run->count++ == 0)
        run->origin = *origin;
    run->loader = batch->loader;
    run->length_ns = batch->end_ns - run->origin.time_ns;
    run->last_request_ns = origin->time_ns - run->origin.time_ns;
    loop_add_wait(&run->wait_ns, wait_ns);
    run->steps = log->steps;
    run->is_compared = is_single;
    /* The waits for the first batch, and for one from each worker, show the start-up. */
    loader->batches_in_pass++;
    if (is_single || loader->batches_in_pass == 1 || loader->batches_in_pass == loader->workers ||
        run->length_ns >= MAX(batch->end_ns / RUNS_PER_AGE, NS_PER_SECOND))
        end_run(loader, window);
    return true;
}

static void add_device_wait(struct batch_sums *sums, const struct device_wait_record *seen)
{
    const uint64_t *place = map_find(&sums->stepper_places, (uint64_t)seen->origin.pid);
    const struct recent_waits *recent = place ? sums->steppers.items[*place - 1].recent : NULL;
    const struct recent_wait *wait = recent ? recent_waits_find(recent, seen) : NULL;
    if (!wait)
        return;
    int64_t *hidden_ns = &sums->loaders.items[wait->tag].run.hidden_ns;
    *hidden_ns = add_capped(MAX(*hidden_ns, 0), (int64_t)MIN(device_hidden_ns(wait, seen), 0x1p60));
}

static bool add_mark(struct batch_sums *sums, const struct mark_record *mark, struct buffer *window)
{
    if (mark->kind != MARK_PASS_BEGIN && mark->kind != MARK_PASS_END)
        return true;
    struct summed_loader *loader = loader_of(sums, mark->pid, mark->loader);
    if (!loader)
        return false;
    end_run(loader, window);
    loader->passes += mark->kind == MARK_PASS_BEGIN;
    loader->batches_in_last_pass = loader->batches_in_pass ?: loader->batches_in_last_pass;
    loader->batches_in_pass = 0;
    return true;
}

static bool add_description(struct batch_sums *sums, const struct record *record)
{
    struct summed_loader *loader = loader_of(sums, record->origin.pid, record->loader.loader);
    if (loader && record->kind == RECORD_WORKERS)
        loader->workers = MAX(loader->workers, record->workers.count);
    else if (loader)
        loader->is_of_ranks |= record->loader.world_size > 1;
    return loader != NULL;
}

bool batch_sums_add(struct batch_sums *sums, const struct record *record, struct buffer *window)
{
    const uint64_t *place;
    switch (record->kind) {
    case RECORD_BATCH:
        return add_batch(sums, &record->batch, window);
    case RECORD_UPDATE:
        return stepper_of(sums, record->origin) != NULL;
    case RECORD_MARK:
        return add_mark(sums, &record->mark, window);
    case RECORD_LOADER:
    case RECORD_WORKERS:
        return add_description(sums, record);
    case RECORD_DEVICE_WAIT:
        add_device_wait(sums, &record->device_wait);
        return true;
    case RECORD_STACK_SAMPLE:
        if ((place = map_find(&sums->stepper_places, (uint64_t)record->origin.pid)))
            sums->steppers.items[*place - 1].has_news = true;
        return true;
    default:
        return true;
    }
}

void batch_sums_write(struct batch_sums *sums, struct buffer *window, bool closes)
{
    for (size_t i = 0; i < sums->loaders.count; i++) {
        if (closes)
            end_run(&sums->loaders.items[i], window);
        else
            put_run(&sums->loaders.items[i], window);
    }
    for (size_t i = 0; i < sums->steppers.count; i++) {
        struct summed_stepper *stepper = &sums->steppers.items[i];
        const struct process_log *log = loop_builder_log(sums->loop, 0, stepper->origin.pid);
        if (window && log && stepper->has_news)
            record_encode(&(struct record){RECORD_PROGRESS,
                                           .progress = process_log_progress(log, stepper->origin)},
                          window);
        stepper->has_news &= !closes;
    }
}

void batch_sums_free(struct batch_sums *sums)
{
    for (size_t i = 0; i < sums->steppers.count; i++)
        free(sums->steppers.items[i].recent);
    ARRAY_FREE(&sums->steppers);
    ARRAY_FREE(&sums->loaders);
    map_free(&sums->loader_places);
    map_free(&sums->stepper_places);
}
