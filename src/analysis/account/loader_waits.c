#include "analysis/account/loader_waits.h"

#include <math.h>
#include <string.h>

#define LONG_WAIT_NS 5e8

bool loader_waits_add_time(struct loader_waits *waits, struct sampled_time time)
{
    uint64_t key = (uint64_t)time.stack << 32 | (uint64_t)time.pace << 24 |
                   (uint64_t)time.phase << 20 | (uint64_t)time.kind << 16 |
                   (uint64_t)time.activity << 8 | (uint64_t)time.place << 4 | time.native;
    uint64_t *place = ARRAY_RESERVE(&waits->times, waits->times.count + 1)
                          ? map_insert(&waits->time_places, key)
                          : NULL;
    if (!place)
        return false;
    if (*place == 0) {
        waits->times.items[waits->times.count++] = time;
        *place = waits->times.count;
    } else {
        waits->times.items[*place - 1].ns += time.ns;
        waits->times.items[*place - 1].samples += time.samples;
    }
    return true;
}

bool loader_waits_join_pace(struct loader_waits *waits, uint8_t place, struct batch_pace pace)
{
    if (!ARRAY_EXTEND(&waits->paces, (size_t)place + 1))
        return false;
    waits->paces.items[place].work_ns += pace.work_ns;
    waits->paces.items[place].wait_ns += pace.wait_ns;
    waits->paces.items[place].held_up_ns += pace.held_up_ns;
    return true;
}

uint8_t loader_waits_add_pace(struct loader_waits *waits, int64_t work_ns, double wait_ns)
{
    uint8_t pace = (uint8_t)(1 + 2 * log2((double)MAX(work_ns, 1)));
    return loader_waits_join_pace(waits, pace, (struct batch_pace){(double)work_ns, wait_ns}) ? pace
                                                                                              : 0;
}

double loader_waits_time_of(const struct loader_waits *waits, const struct sampled_time *time,
                            double held_up_scale)
{
    if (time->pace == 0)
        return time->ns;
    const struct batch_pace *pace = &waits->paces.items[time->pace];
    return time->ns * (pace->wait_ns + held_up_scale * pace->held_up_ns) / MAX(pace->work_ns, 1);
}

bool loader_waits_join_group(struct loader_waits *waits, size_t place, struct batch_group group)
{
    if (!waits->groups && !(waits->groups = calloc(BATCH_GROUPS, sizeof *waits->groups)))
        return false;
    struct batch_group *sum = &waits->groups[place];
    sum->count += group.count;
    sum->work_ns += group.work_ns;
    sum->long_waits += group.long_waits;
    sum->long_wait_ns += group.long_wait_ns;
    if (group.longest_wait_ns > sum->longest_wait_ns) {
        sum->longest_wait_ns = group.longest_wait_ns;
        sum->cause = group.cause;
    }
    return true;
}

bool loader_waits_add_batch(struct loader_waits *waits, int64_t work_ns, double wait_ns,
                            struct sampled_time cause)
{
    double long_ns = wait_ns < LONG_WAIT_NS ? 0 : wait_ns;
    return loader_waits_join_group(
        waits, (size_t)(63 - __builtin_clzll((uint64_t)MAX(work_ns, 1))),
        (struct batch_group){1, (double)MAX(work_ns, 0), long_ns > 0, long_ns, long_ns, cause});
}

bool loader_waits_join(struct loader_waits *waits, const struct loader_waits *other)
{
    waits->pid = other->pid;
    waits->number = other->number;
    waits->runs_stages |= other->runs_stages;
    waits->has_workers |= other->has_workers;
    waits->knows_batch_work |= other->knows_batch_work;
    waits->empty_workers = MAX(waits->empty_workers, other->empty_workers);
    waits->unfinished_ns += other->unfinished_ns;
    waits->stageless_ns += other->stageless_ns;
    for (size_t i = 0; i < WAIT_PHASES; i++)
        waits->phase_ns[i] += other->phase_ns[i];
    bool ok = ARRAY_EXTEND(&waits->stage_ns, other->stage_ns.count);
    for (size_t i = 0; ok && i < other->stage_ns.count; i++)
        waits->stage_ns.items[i] += other->stage_ns.items[i];
    for (size_t i = 0; ok && i < other->paces.count; i++)
        ok = loader_waits_join_pace(waits, (uint8_t)i, other->paces.items[i]);
    for (size_t i = 0; ok && i < other->times.count; i++)
        ok = loader_waits_add_time(waits, other->times.items[i]);
    for (size_t i = 0; ok && other->groups && i < BATCH_GROUPS; i++)
        ok = other->groups[i].count == 0 || loader_waits_join_group(waits, i, other->groups[i]);
    return ok;
}

bool loader_waits_has_sums(const struct loader_waits *waits)
{
    bool has_waits = false;
    for (size_t i = 0; i < WAIT_PHASES; i++)
        has_waits |= waits->phase_ns[i] > 0;
    return has_waits || waits->paces.count > 0;
}

void loader_waits_clear(struct loader_waits *waits)
{
    loader_waits_free(waits);
    waits->groups = NULL;
    waits->unfinished_ns = waits->stageless_ns = 0;
    memset(waits->phase_ns, 0, sizeof waits->phase_ns);
}

void loader_waits_free(struct loader_waits *waits)
{
    ARRAY_FREE(&waits->times);
    map_free(&waits->time_places);
    ARRAY_FREE(&waits->paces);
    ARRAY_FREE(&waits->stage_ns);
    free(waits->groups);
}
