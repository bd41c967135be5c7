#include "analysis/sums/wait_sums.h"

#include "analysis/account/stored_waits.h"
#include "base/clock.h"

#define SLICE_NS (60 * NS_PER_SECOND / MINUTE_SLICES)
/* Samples are kept from this long before the oldest wait that is not over. */
#define MEMORY_NS (120 * NS_PER_SECOND)

static void free_list(loader_waits_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        loader_waits_free(&list->items[i]);
    ARRAY_FREE(list);
}

static bool join_lists(loader_waits_list *list, const loader_waits_list *other)
{
    bool ok = ARRAY_EXTEND(list, other->count);
    for (size_t i = 0; ok && i < other->count; i++)
        ok = loader_waits_join(&list->items[i], &other->items[i]);
    return ok;
}

static bool empty_ledger(struct wait_sums *sums, int64_t now_ns)
{
    loader_waits_list *fresh = &sums->ledger.loaders;
    bool ok = join_lists(&sums->window, fresh) && join_lists(&sums->run, fresh) &&
              join_lists(&sums->slices[sums->slice % MINUTE_SLICES], fresh);
    for (size_t i = 0; i < fresh->count; i++)
        loader_waits_clear(&fresh->items[i]);
    sums->slice = MAX(sums->slice, now_ns / SLICE_NS - MINUTE_SLICES);
    while (sums->slice < now_ns / SLICE_NS)
        free_list(&sums->slices[++sums->slice % MINUTE_SLICES]);
    return ok;
}

static void forget(struct wait_sums *sums, int64_t now_ns)
{
    int64_t oldest_ns = now_ns;
    for (size_t i = 0; i < sums->open_waits.list.count; i++)
        oldest_ns = MIN(oldest_ns, sums->open_waits.list.items[i].origin.time_ns);
    struct ledger_recording *recording = &sums->ledger.recordings.items[0];
    for (size_t i = 0; i < recording->pending.count; i++)
        oldest_ns = MIN(oldest_ns, recording->pending.items[i].start_ns);
    histories_forget(&recording->seen.histories, oldest_ns - MEMORY_NS);
    sums->forgotten_ns = now_ns;
}

bool wait_sums_add(struct wait_sums *sums, const struct record *record)
{
    if (!ledger_add(&sums->ledger, 0, record) || !open_waits_take(&sums->open_waits, record))
        return false;
    int64_t now_ns = sums->ledger.recordings.items[0].newest_ns;
    if (now_ns - sums->forgotten_ns >= MEMORY_NS / 2)
        forget(sums, now_ns);
    return now_ns / SLICE_NS <= sums->slice || empty_ledger(sums, now_ns);
}

bool wait_sums_write(struct wait_sums *sums, struct buffer *window, int64_t now_ns, bool closes)
{
    /* A window must have the parts of just those waits whose batches it has. */
    if ((closes && !ledger_settle(&sums->ledger)) || !empty_ledger(sums, now_ns))
        return false;
    for (size_t i = 0; window && i < sums->window.count; i++) {
        const struct loader_waits *waits = &sums->window.items[i];
        loader_waits_store(waits, &wait_sums_stacks(sums)->table,
                           (struct record_origin){now_ns, waits->pid, waits->pid, NOT_KNOWN},
                           window);
    }
    for (size_t i = 0; window && i < sums->open_waits.list.count; i++)
        record_encode(
            &(struct record){RECORD_OPEN_WAIT, .open_wait = sums->open_waits.list.items[i]},
            window);
    if (closes)
        free_list(&sums->window);
    return true;
}

bool wait_sums_account(struct wait_sums *sums, const struct loop *loop, enum status_span span,
                       int64_t now_ns, struct account *account)
{
    *account = (struct account){0};
    loader_waits_list minute = {0};
    bool ok = empty_ledger(sums, now_ns);
    for (size_t i = 0; ok && span == SPAN_MINUTE && i < MINUTE_SLICES; i++)
        ok = join_lists(&minute, &sums->slices[i]);
    struct ledger view = sums->ledger;
    view.loaders = span == SPAN_MINUTE ? minute : sums->run;
    ok = ok && account_snapshot(account, &view, loop, NULL);
    free_list(&minute);
    return ok;
}

struct stack_meanings *wait_sums_stacks(struct wait_sums *sums)
{
    return &sums->ledger.recordings.items[0].seen.stacks;
}

void wait_sums_free(struct wait_sums *sums)
{
    ledger_free(&sums->ledger);
    ARRAY_FREE(&sums->open_waits.list);
    free_list(&sums->window);
    free_list(&sums->run);
    for (size_t i = 0; i < MINUTE_SLICES; i++)
        free_list(&sums->slices[i]);
}
