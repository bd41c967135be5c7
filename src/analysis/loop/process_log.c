#include "analysis/loop/process_log.h"

#include "trace/catalog.h"

/* In `updater_steps`: the updater has had a part in one step only, and did not begin it. */
#define JOINED_LATE (UINT64_C(1) << 63)

struct process_log *process_logs_find(struct process_logs *logs, uint32_t recording, int64_t pid)
{
    const uint64_t *place = map_find(&logs->places, catalog_process_key(recording, pid));
    return place ? &logs->list.items[*place - 1] : NULL;
}

struct process_log *process_logs_add(struct process_logs *logs, uint32_t recording,
                                     const struct record_origin *origin)
{
    struct process_log *log = process_logs_find(logs, recording, origin->pid);
    if (log) {
        log->first_record_ns = MIN(log->first_record_ns, origin->time_ns);
        return log;
    }
    log = ARRAY_PUSH(&logs->list);
    uint64_t *place =
        log ? map_insert(&logs->places, catalog_process_key(recording, origin->pid)) : NULL;
    if (!place)
        return NULL;
    *place = logs->list.count;
    log->first_record_ns = origin->time_ns;
    return log;
}

static void forget_tentative_steps(struct process_log *log)
{
    if (log->is_tentative) {
        log->steps = log->input_loader = 0;
        log->coverage = (struct sample_coverage){0};
    }
    log->is_tentative = false;
}

void process_log_take_batch(struct process_log *log, int64_t asked_ns)
{
    log->first_batch_ns = log->has_batches ? log->first_batch_ns : asked_ns;
    log->last_batch_ns = MAX(log->last_batch_ns, asked_ns);
    log->looped_after_ns = 0;
    log->has_batches = true;
    forget_tentative_steps(log);
}

/* A step is over when one of its updaters comes again. So a generator's and a discriminator's
 * optimizers make one step between them. */
static bool take_update(struct process_logs *logs, struct process_log *log, uint32_t recording,
                        const struct update_record *update)
{
    if (!update->is_tentative)
        forget_tentative_steps(log);
    else if (log->has_batches || (log->steps > 0 && !log->is_tentative))
        return true;
    uint64_t key = (uint64_t)(log - logs->list.items) << 33 |
                   (uint64_t)(update->is_tentative != 0) << 32 | (uint32_t)update->updater;
    uint64_t *last = map_insert(&logs->updater_steps, key);
    if (!last ||
        !map_insert(&logs->updating_threads, catalog_process_key(recording, update->origin.tid)))
        return false;
    bool is_first = log->steps == 0, is_new = !is_first && *last == 0;
    if (is_first) {
        log->steps = MIN(MAX(update->count, 1), INT32_MAX);
        log->first_update_ns = update->origin.time_ns;
    } else if ((*last & ~JOINED_LATE) == (uint64_t)log->steps) {
        /* One that joined late and is the first to come again has replaced the others, as the
         * optimizer of a new phase does. So its first update was a step of its own. */
        log->steps += *last & JOINED_LATE ? 2 : 1;
    }
    *last = (uint64_t)log->steps | (is_new ? JOINED_LATE : 0);
    log->is_tentative = update->is_tentative;
    log->last_update_ns = update->origin.time_ns;
    log->update_tid = update->origin.tid;
    log->coverage_at_update = log->coverage;
    return true;
}

/* Frames and stacks are numbered for each recording. */
static uint64_t key_of(uint32_t recording, int64_t id, bool is_stack)
{
    return (uint64_t)recording << 48 ^ (uint64_t)id << 1 ^ is_stack;
}

static void take_sample(struct process_logs *logs, struct process_log *log, uint32_t recording,
                        const struct stack_sample_record *sample)
{
    bool has_stack = sample->stack != 0;
    log->has_stacks |= has_stack;
    if (has_stack == log->has_stacks)
        log->last_seen_ns = sample->origin.time_ns;
    if (log->steps == 0 && sample->tid == sample->origin.pid &&
        map_find(&logs->looping, key_of(recording, sample->stack, true))) {
        /* The recorder holds samples back, so later marks may have come before them. */
        int64_t ns = MAX(sample->interval_ns, 0);
        if (!log->has_batches || sample->origin.time_ns < log->first_batch_ns)
            log->looped_before_ns = add_capped(log->looped_before_ns, ns);
        else if (sample->origin.time_ns > log->last_batch_ns)
            log->looped_after_ns = add_capped(log->looped_after_ns, ns);
    }
    if (has_stack && log->steps > 0 && sample->tid == log->update_tid &&
        sample->origin.time_ns > log->first_update_ns) {
        log->coverage.count++;
        log->coverage.ns = add_capped(log->coverage.ns, MAX(sample->interval_ns, 0));
        if (sample->origin.time_ns <= log->last_update_ns)
            log->coverage_at_update = log->coverage;
    }
}

struct progress_record process_log_progress(const struct process_log *log,
                                            struct record_origin origin)
{
    origin.time_ns = MAX(log->last_update_ns, log->last_seen_ns);
    origin.tid = log->update_tid;
    return (struct progress_record){
        origin,
        log->steps,
        log->is_tentative,
        origin.time_ns - log->first_update_ns,
        origin.time_ns - log->last_update_ns,
        origin.time_ns - log->last_seen_ns,
        log->has_stacks,
        log->looped_before_ns,
        log->looped_after_ns,
        log->coverage.count,
        log->coverage.ns,
        log->coverage_at_update.count,
        log->coverage_at_update.ns,
    };
}

static int64_t time_before(const struct progress_record *progress, int64_t age_ns)
{
    return progress->origin.time_ns - MIN(MAX(age_ns, 0), progress->origin.time_ns);
}

static bool take_progress(struct process_logs *logs, struct process_log *log, uint32_t recording,
                          const struct progress_record *progress)
{
    log->steps = MIN(MAX(progress->steps, 0), INT64_C(1) << 40);
    log->is_tentative = progress->is_tentative;
    log->update_tid = progress->origin.tid;
    log->first_update_ns = time_before(progress, progress->first_update_age_ns);
    log->last_update_ns = time_before(progress, progress->last_update_age_ns);
    log->last_seen_ns = time_before(progress, progress->last_seen_age_ns);
    log->has_stacks = progress->has_stacks;
    log->looped_before_ns = add_capped(0, progress->looped_before_ns);
    log->looped_after_ns = add_capped(0, progress->looped_after_ns);
    log->coverage = (struct sample_coverage){add_capped(0, progress->samples),
                                             add_capped(0, progress->sampled_ns)};
    log->coverage_at_update = (struct sample_coverage){
        add_capped(0, progress->samples_at_update), add_capped(0, progress->sampled_at_update_ns)};
    return log->steps == 0 ||
           map_insert(&logs->updating_threads, catalog_process_key(recording, log->update_tid));
}

bool process_logs_take(struct process_logs *logs, struct process_log *log, uint32_t recording,
                       const struct record *record)
{
    struct map *looping = &logs->looping;
    switch (record->kind) {
    case RECORD_UPDATE:
        return take_update(logs, log, recording, &record->update);
    case RECORD_PROGRESS:
        return take_progress(logs, log, recording, &record->progress);
    case RECORD_FRAME:
        return record->frame.owner != OWNER_JOB || record->frame.loops <= 0 ||
               map_insert(looping, key_of(recording, record->frame.id, false));
    case RECORD_STACK:
        return !(map_find(looping, key_of(recording, record->stack.frame, false)) ||
                 map_find(looping, key_of(recording, record->stack.caller, true))) ||
               map_insert(looping, key_of(recording, record->stack.id, true));
    default:
        take_sample(logs, log, recording, &record->stack_sample);
        return true;
    }
}

bool process_logs_thread_updates(struct process_logs *logs, uint32_t recording, int64_t tid)
{
    return map_find(&logs->updating_threads, catalog_process_key(recording, tid)) != NULL;
}

void process_logs_free(struct process_logs *logs)
{
    ARRAY_FREE(&logs->list);
    map_free(&logs->places);
    map_free(&logs->updater_steps);
    map_free(&logs->updating_threads);
    map_free(&logs->looping);
}
