#include "analysis/account/stored_waits.h"

_Static_assert(WAIT_PHASES == COUNT_OF((struct wait_sum_record){0}.phase_ns),
               "traces store the phases");

static int64_t whole(double ns)
{
    return (int64_t)MIN(ns + 0.5, 0x1p60);
}

static struct stored_time store_time(const struct sampled_time *time,
                                     const struct stack_table *stacks)
{
    return (struct stored_time){
        time->stack < stacks->nodes.count ? stacks->nodes.items[time->stack].id : 0,
        time->phase,
        time->kind,
        time->place,
        time->native,
        time->activity,
        time->pace,
        whole(time->ns),
        (int64_t)time->samples,
    };
}

#define PUT(constant, member, ...) \
    record_encode( \
        &(struct record){RECORD_##constant, .member = {origin, waits->number, __VA_ARGS__}}, out)

void loader_waits_store(const struct loader_waits *waits, const struct stack_table *stacks,
                        struct record_origin origin, struct buffer *out)
{
    if (!loader_waits_has_sums(waits))
        return;
    struct record sum = {RECORD_WAIT_SUM,
                         .wait_sum = {origin, waits->number, whole(waits->unfinished_ns),
                                      waits->empty_workers, waits->knows_batch_work}};
    for (size_t i = 0; i < WAIT_PHASES; i++)
        sum.wait_sum.phase_ns[i] = whole(waits->phase_ns[i]);
    record_encode(&sum, out);
    for (size_t i = 0; i < waits->paces.count; i++) {
        const struct batch_pace *pace = &waits->paces.items[i];
        if (pace->work_ns > 0)
            PUT(WAIT_PACE, wait_pace, (int64_t)i, whole(pace->work_ns), whole(pace->wait_ns),
                whole(pace->held_up_ns));
    }
    for (size_t i = 0; i < waits->times.count; i++)
        PUT(WAIT_TIME, wait_time, store_time(&waits->times.items[i], stacks));
    for (int64_t i = 0; waits->groups && i < BATCH_GROUPS; i++) {
        const struct batch_group *group = &waits->groups[i];
        if (group->count > 0)
            PUT(WAIT_GROUP, wait_group, i, (int64_t)group->count, whole(group->work_ns),
                (int64_t)group->long_waits, whole(group->long_wait_ns),
                whole(group->longest_wait_ns), store_time(&group->cause, stacks));
    }
}

static double bounded(int64_t number)
{
    return (double)MIN(MAX(number, 0), INT64_C(1) << 56);
}

static uint8_t within(int64_t number, int64_t count, int otherwise)
{
    return (uint8_t)(number >= 0 && number < count ? number : otherwise);
}

static struct sampled_time load_time(const struct stored_time *time, struct stack_table *stacks)
{
    return (struct sampled_time){
        stack_table_find(stacks, time->stack),
        within(time->phase, WAIT_PHASES, PHASE_FETCH),
        within(time->kind, PART_KINDS, PART_UNEXPLAINED),
        within(time->place, WORK_PLACES, PLACE_OWN_THREAD),
        within(time->native, NATIVE_INLINE + 1, NATIVE_NONE),
        within(time->activity, ACTIVITY_OTHER + 1, ACTIVITY_UNKNOWN),
        within(time->pace, UINT8_MAX + 1, 0),
        bounded(time->ns),
        (uint64_t)bounded(time->samples),
    };
}

static void load_sum(struct loader_waits *waits, const struct wait_sum_record *sum)
{
    for (size_t i = 0; i < WAIT_PHASES; i++)
        waits->phase_ns[i] += bounded(sum->phase_ns[i]);
    waits->unfinished_ns += bounded(sum->unfinished_ns);
    waits->empty_workers = MAX(waits->empty_workers, MIN(sum->empty_workers, INT32_MAX));
    waits->knows_batch_work |= sum->knows_batch_work == 1;
}

bool loader_waits_load(struct loader_waits *waits, struct stack_table *stacks,
                       const struct record *record)
{
    const struct wait_pace_record *pace = &record->wait_pace;
    const struct wait_group_record *group = &record->wait_group;
    struct sampled_time time;
    switch (record->kind) {
    case RECORD_WAIT_TIME:
        time = load_time(&record->wait_time.time, stacks);
        return ARRAY_EXTEND(&waits->paces, (size_t)time.pace + 1) &&
               loader_waits_add_time(waits, time);
    case RECORD_WAIT_PACE:
        return loader_waits_join_pace(waits, within(pace->pace, UINT8_MAX + 1, 0),
                                      (struct batch_pace){bounded(pace->work_ns),
                                                          bounded(pace->wait_ns),
                                                          bounded(pace->held_up_ns)});
    case RECORD_WAIT_GROUP:
        return group->count <= 0 ||
               loader_waits_join_group(
                   waits, within(group->group, BATCH_GROUPS, 0),
                   (struct batch_group){
                       (uint64_t)MIN(group->count, INT32_MAX), bounded(group->work_ns),
                       (uint64_t)bounded(group->long_waits), bounded(group->long_wait_ns),
                       bounded(group->longest_wait_ns), load_time(&group->cause, stacks)});
    default:
        load_sum(waits, &record->wait_sum);
        return true;
    }
}
