#include "analysis/account/ledger.h"

#include "analysis/account/stored_waits.h"
#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>

/* Samples reach the trace up to this much later than the marks of the same time. */
#define LAG_NS (2 * NS_PER_SECOND)
/* The samples behind a wait are kept this long, and a longer one is partly unexplained. They are
 * thinned out as they age. */
#define MEMORY_NS (3600 * NS_PER_SECOND)
#define LATEST_NS (INT64_C(1) << 60)

enum { MOST_PENDING = 1 << 18, MOST_STAGES = 256, KEY_BYTES = 64 };

static size_t write_key(char key[KEY_BYTES], uint32_t recording, int64_t pid, int64_t number)
{
    return (size_t)snprintf(key, KEY_BYTES, "%x %" PRIx64 " %" PRIx64, recording, (uint64_t)pid,
                            (uint64_t)number);
}

const struct loader_waits *ledger_find(const struct ledger *ledger, uint32_t recording, int64_t pid,
                                       int64_t number)
{
    char key[KEY_BYTES];
    uint32_t id = names_find(&ledger->loader_keys, key, write_key(key, recording, pid, number));
    return id < ledger->loaders.count ? &ledger->loaders.items[id] : NULL;
}

/* NULL when out of memory. */
static struct loader_waits *loader_of(struct ledger *ledger, uint32_t recording, int64_t pid,
                                      int64_t number)
{
    struct loader_waits *waits = ledger->last_loader;
    if (waits && waits->recording == recording && waits->pid == pid && waits->number == number)
        return waits;
    char key[KEY_BYTES];
    uint32_t id = names_intern(&ledger->loader_keys, key, write_key(key, recording, pid, number));
    if (id == NAME_NONE || !ARRAY_EXTEND(&ledger->loaders, (size_t)id + 1))
        return ledger->last_loader = NULL;
    waits = ledger->last_loader = &ledger->loaders.items[id];
    waits->recording = recording;
    waits->pid = pid;
    waits->number = number;
    return waits;
}

static bool add_parent(struct ledger_recording *recording, int64_t pid, int64_t parent_pid)
{
    uint64_t *parent = map_insert(&recording->seen.parents, (uint64_t)pid);
    if (parent)
        *parent = *parent ?: (uint64_t)parent_pid;
    return parent != NULL;
}

static bool add_recordings(struct ledger *ledger)
{
    const struct catalog *catalog = ledger->catalog;
    if (!ARRAY_EXTEND(&ledger->recordings, catalog->recordings.count))
        return false;
    for (size_t i = 0; i < catalog->processes.count; i++) {
        const struct catalog_process *process = &catalog->processes.items[i];
        if (process->parent_pid <= 0 || process->recording >= ledger->recordings.count)
            continue;
        if (!add_parent(&ledger->recordings.items[process->recording], process->pid,
                        process->parent_pid))
            return false;
    }
    return true;
}

static bool settle(struct ledger *ledger, struct ledger_recording *recording, int64_t until_ns)
{
    size_t kept = 0;
    for (size_t i = 0; i < recording->pending.count; i++) {
        const struct wait wait = recording->pending.items[i];
        bool is_due = wait.end_ns <= until_ns;
        if (!is_due)
            recording->pending.items[kept++] = wait;
        uint64_t *place = map_find(&recording->sampled_waits, (uint64_t)wait.tid);
        if (place && *place == i + 1 && is_due)
            map_remove(&recording->sampled_waits, (uint64_t)wait.tid);
        else if (place && *place == i + 1)
            *place = kept;
        if (is_due && !wait_split(&recording->seen, &ledger->loaders.items[wait.loader], &wait))
            return false;
    }
    recording->pending.count = kept;
    recording->settled_ns = recording->newest_ns;
    if (recording->newest_ns - recording->forgotten_ns >= MEMORY_NS + MEMORY_NS / 4) {
        recording->forgotten_ns = recording->newest_ns - MEMORY_NS;
        histories_forget(&recording->seen.histories, recording->forgotten_ns);
    }
    return true;
}

static bool add_wait(struct ledger *ledger, uint32_t number, const struct record_origin *origin,
                     int64_t loader, int64_t ns, enum wait_purpose purpose)
{
    struct ledger_recording *recording = &ledger->recordings.items[number];
    const struct loader_waits *waits = loader_of(ledger, number, origin->pid, loader);
    struct wait *wait = waits ? ARRAY_PUSH(&recording->pending) : NULL;
    if (!wait)
        return false;
    int64_t start_ns = MIN(MAX(origin->time_ns, 0), LATEST_NS);
    *wait = (struct wait){start_ns, start_ns + MIN(MAX(ns, 0), LATEST_NS), origin->tid,
                          (uint32_t)(waits - ledger->loaders.items), purpose};
    return recording->pending.count < MOST_PENDING || settle(ledger, recording, INT64_MAX);
}

/* Samples in a row that find the thread getting a batch are one wait. */
static bool add_sampled_wait(struct ledger *ledger, uint32_t number,
                             const struct stack_sample_record *sample)
{
    struct ledger_recording *recording = &ledger->recordings.items[number];
    uint64_t tid = (uint64_t)sample->origin.tid;
    if (sample->waits_for == 0) {
        if (recording->sampled_waits.count > 0)
            map_remove(&recording->sampled_waits, tid);
        return true;
    }
    struct record_origin origin = sample->origin;
    int64_t ns = MIN(MAX(sample->interval_ns, 0), origin.time_ns);
    const uint64_t *last = map_find(&recording->sampled_waits, tid);
    struct wait *wait = last ? &recording->pending.items[*last - 1] : NULL;
    if (wait && ledger->loaders.items[wait->loader].number == sample->waits_for) {
        wait->end_ns = MAX(wait->end_ns, origin.time_ns);
        return true;
    }
    origin.time_ns -= ns;
    if (!add_wait(ledger, number, &origin, sample->waits_for, ns, WAIT_FOR_BATCH))
        return false;
    if (recording->pending.count == 0)
        return true;
    uint64_t *place = map_insert(&recording->sampled_waits, tid);
    if (place)
        *place = recording->pending.count;
    return place != NULL;
}

static bool add_mark(struct ledger *ledger, uint32_t recording, const struct mark_record *mark)
{
    if (mark->kind != MARK_PASS_BEGIN && mark->kind != MARK_PASS_END)
        return true;
    enum wait_purpose purpose = mark->kind == MARK_PASS_BEGIN ? WAIT_FOR_PASS
                                : mark->value == 2            ? WAIT_UNFINISHED
                                                              : WAIT_FOR_END;
    struct record_origin origin = {mark->start_ns, mark->pid, mark->tid, mark->rank};
    return add_wait(ledger, recording, &origin, mark->loader, mark->end_ns - mark->start_ns,
                    purpose);
}

static bool add_workers(struct ledger *ledger, uint32_t recording,
                        const struct workers_record *workers)
{
    struct loader_waits *waits = loader_of(ledger, recording, workers->origin.pid, workers->loader);
    if (waits) {
        waits->runs_stages |= workers->kind == WORKERS_RUN_STAGES;
        waits->has_workers |= workers->count > 0;
    }
    return waits != NULL;
}

static bool add_loader(struct ledger *ledger, uint32_t recording,
                       const struct loader_record *loader)
{
    struct loader_waits *waits = loader_of(ledger, recording, loader->origin.pid, loader->loader);
    if (waits)
        waits->runs_loop |= loader->runs_loop == 1;
    return waits != NULL;
}

static bool add_stage_time(struct ledger *ledger, uint32_t recording,
                           const struct stage_time_record *time)
{
    if (time->stage < NOT_KNOWN || time->stage >= MOST_STAGES || time->work_ns <= 0)
        return true;
    struct loader_waits *waits = loader_of(ledger, recording, time->origin.pid, time->loader);
    if (waits && time->stage == NOT_KNOWN) {
        waits->stageless_ns += (double)time->work_ns;
        return true;
    }
    if (!waits || !ARRAY_EXTEND(&waits->stage_ns, (size_t)time->stage + 1))
        return false;
    waits->stage_ns.items[time->stage] += (double)time->work_ns;
    return true;
}

static bool add_sums(struct ledger *ledger, uint32_t recording, const struct record *record)
{
    /* They all begin alike. */
    struct loader_waits *waits =
        loader_of(ledger, recording, record->origin.pid, record->wait_sum.loader);
    return waits &&
           loader_waits_load(waits, &ledger->recordings.items[recording].seen.stacks.table, record);
}

static bool add_job_record(struct ledger *ledger, uint32_t number, const struct record *record)
{
    struct threads_seen *seen = &ledger->recordings.items[number].seen;
    const struct stack_sample_record *sample = &record->stack_sample;
    switch (record->kind) {
    case RECORD_FRAME:
        return stack_table_add_frame(&seen->stacks.table, &record->frame);
    case RECORD_STACK:
        return stack_table_add_stack(&seen->stacks.table, &record->stack);
    case RECORD_STACK_SAMPLE:
        /* One that was taken inside the job says nothing of the thread's state. */
        return (sample->activity == ACTIVITY_UNKNOWN && sample->waits_for == 0) ||
               sample->flags & STACK_IS_SUM ||
               (histories_add_sample(&seen->histories, sample,
                                     stack_table_find(&seen->stacks.table, sample->stack)) &&
                add_sampled_wait(ledger, number, sample));
    case RECORD_MADE_BATCH:
        return histories_add_made(&seen->histories, &record->made_batch);
    case RECORD_RECEIVED_BATCH:
        return histories_add_received(&seen->histories, &record->received_batch);
    case RECORD_BATCH:
        return add_wait(ledger, number, &record->origin, record->batch.loader,
                        record->batch.wait_ns, WAIT_FOR_BATCH);
    case RECORD_WAIT_SUM:
    case RECORD_WAIT_TIME:
    case RECORD_WAIT_PACE:
    case RECORD_WAIT_GROUP:
        return add_sums(ledger, number, record);
    case RECORD_LOADER:
        return add_loader(ledger, number, &record->loader);
    case RECORD_WORKERS:
        return add_workers(ledger, number, &record->workers);
    case RECORD_STAGE_TIME:
        return add_stage_time(ledger, number, &record->stage_time);
    default:
        return true;
    }
}

bool ledger_add(struct ledger *ledger, uint32_t number, const struct record *record)
{
    if (number >= ledger->recordings.count && !add_recordings(ledger))
        return false;
    if (number >= ledger->recordings.count)
        return true;
    struct ledger_recording *recording = &ledger->recordings.items[number];
    if (record->kind == RECORD_WINDOW) {
        recording->is_summed = true;
        return settle(ledger, recording, INT64_MAX);
    }
    if (record->kind == RECORD_PROCESS && record->process.parent_pid > 0)
        return add_parent(recording, record->process.pid, record->process.parent_pid);
    if (record->kind == RECORD_MARK)
        return recording->is_summed || add_mark(ledger, number, &record->mark);
    if (!record_is_job_record(record->kind) || record->origin.time_ns < 0 ||
        record->origin.time_ns > LATEST_NS)
        return true;
    recording->newest_ns = MAX(recording->newest_ns, record->origin.time_ns);
    return add_job_record(ledger, number, record) &&
           (recording->newest_ns - recording->settled_ns < LAG_NS ||
            settle(ledger, recording, recording->newest_ns - LAG_NS));
}

bool ledger_settle(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->recordings.count; i++)
        if (!settle(ledger, &ledger->recordings.items[i], INT64_MAX))
            return false;
    return true;
}

void ledger_free(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->recordings.count; i++) {
        struct ledger_recording *recording = &ledger->recordings.items[i];
        stack_meanings_free(&recording->seen.stacks);
        histories_free(&recording->seen.histories);
        map_free(&recording->seen.parents);
        ARRAY_FREE(&recording->pending);
        map_free(&recording->sampled_waits);
    }
    for (size_t i = 0; i < ledger->loaders.count; i++)
        loader_waits_free(&ledger->loaders.items[i]);
    ARRAY_FREE(&ledger->recordings);
    ARRAY_FREE(&ledger->loaders);
    names_free(&ledger->loader_keys);
}
