#include "trace/open_waits.h"

enum { MOST_OPEN_WAITS = 1024 };

static void remove_wait(struct open_waits *waits, int64_t pid, int64_t loader)
{
    for (size_t i = waits->list.count; i-- > 0;)
        if (waits->list.items[i].origin.pid == pid && waits->list.items[i].loader == loader)
            waits->list.items[i] = waits->list.items[--waits->list.count];
}

bool open_waits_take(struct open_waits *waits, const struct record *record)
{
    if (record->kind == RECORD_MARK && record->mark.kind == MARK_PASS_END)
        remove_wait(waits, record->mark.pid, record->mark.loader);
    else if (record->kind == RECORD_BATCH)
        remove_wait(waits, record->origin.pid, record->batch.loader);
    else if (record->kind == RECORD_BATCHES)
        remove_wait(waits, record->origin.pid, record->batches.loader);
    if (record->kind != RECORD_OPEN_WAIT)
        return true;
    remove_wait(waits, record->origin.pid, record->open_wait.loader);
    if (!ARRAY_RESERVE(&waits->list, waits->list.count + 1))
        return false;
    if (waits->list.count < MOST_OPEN_WAITS)
        waits->list.items[waits->list.count++] = record->open_wait;
    return true;
}

struct record open_wait_end(const struct open_wait_record *wait)
{
    const struct record_origin *origin = &wait->origin;
    return (struct record){RECORD_MARK,
                           .mark = {MARK_PASS_END, origin->time_ns, INT64_MAX, origin->pid,
                                    origin->tid, origin->rank, wait->loader, PASS_CUT_OFF, "", ""}};
}
