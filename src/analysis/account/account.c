#include "analysis/account/account.h"

#include "analysis/account/part_table.h"

#include <stdio.h>

/* Samples are scaled up to the length of their phase, but a few must not stand for all of it. */
#define MOST_SCALE 3.0
/* A stall is a long wait for a batch that took this many times as long to make as the usual one. */
#define STALL_TIMES 10

struct snapshot {
    struct part_table table;
    struct ledger *ledger;
    const struct loop *loop;
    const struct call_share *calls;
};

/* One loader of the ledger, as a loader of the loop. */
struct source {
    const struct loader_waits *waits;
    const struct loop_loader *loader;
    struct stack_meanings *stacks;
    double weight; /* its process's share of a mean over the trainers */
    bool is_first; /* its first pass is its loop loader's */
    bool is_apart; /* it serves evaluation, in a job that also trains */
};

static void add_plain(struct snapshot *snapshot, const struct source *source, enum part_kind kind,
                      double ns)
{
    part_table_add(&snapshot->table, (struct wait_part){kind, .is_evaluation = source->is_apart},
                   ns);
}

static void note_first_startup(struct snapshot *snapshot, const struct source *source, double ns)
{
    if (source->is_first && !source->is_apart)
        snapshot->table.account->first_startup_ns += ns;
}

/* Time on a core inside a pipeline goes to its stages, by their own work. */
static void add_stages(struct snapshot *snapshot, const struct source *source, double ns)
{
    __auto_type stages = &source->loader->setup->stages;
    size_t count = MIN(stages->count, source->waits->stage_ns.count);
    double all_ns = source->waits->stageless_ns;
    for (size_t i = 0; i < count; i++)
        all_ns += source->waits->stage_ns.items[i];
    struct wait_part part = {PART_COMPUTE, .place = PLACE_BACKGROUND,
                             .is_evaluation = source->is_apart};
    part_table_add(&snapshot->table, part,
                   all_ns > 0 ? ns * source->waits->stageless_ns / all_ns : ns);
    for (size_t i = 0; all_ns > 0 && i < count; i++) {
        const struct stage_record *stage = &stages->items[i];
        char name[256];
        snprintf(name, sizeof name, *stage->function ? "%.80s(%.160s)" : "%.80s%s", stage->name,
                 stage->function);
        part.function = name;
        part.site = stage->site;
        part_table_add(&snapshot->table, part, ns * source->waits->stage_ns.items[i] / all_ns);
    }
}

/* `ns` is the wait in which no sample shows the threads that worked, though for `busy_ns` of it
 * their clocks show them on a core. Marks and calls say how much is start-up and storage. */
static double add_unseen(struct snapshot *snapshot, const struct source *source, double ns,
                         double busy_ns)
{
    const struct call_share *calls = snapshot->calls;
    double share = ns / (double)MAX(snapshot->loop->wait_ns, 1);
    double startup_ns = MIN(share * (calls->first_startup_ns + calls->restart_ns), ns);
    double storage_ns = MIN(share * calls->storage_ns, ns - startup_ns);
    busy_ns = MIN(busy_ns, ns - startup_ns - storage_ns);
    double rest_ns = ns - startup_ns - storage_ns - busy_ns;
    add_plain(snapshot, source, PART_STARTUP, startup_ns);
    add_plain(snapshot, source, PART_STORAGE, storage_ns);
    add_plain(snapshot, source, PART_UNEXPLAINED, rest_ns);
    if (!source->is_apart)
        snapshot->table.account->first_startup_ns += share * calls->first_startup_ns;
    snapshot->table.account->unsampled_ns += rest_ns;
    return busy_ns;
}

/* Moves the part of the hand-overs that workers held up to the workers' phase, and gives the scale
 * of its samples. */
static double move_held_up(const struct loader_waits *waits, double phase_ns[WAIT_PHASES])
{
    double held_up_ns = 0, other_ns = 0;
    for (size_t i = 0; i < waits->paces.count; i++)
        held_up_ns += waits->paces.items[i].held_up_ns;
    for (size_t i = 0; i < waits->times.count; i++)
        other_ns += waits->times.items[i].phase == PHASE_HANDOVER ? waits->times.items[i].ns : 0;
    double scale = MIN(phase_ns[PHASE_HANDOVER] / MAX(held_up_ns + other_ns, 1), MOST_SCALE);
    phase_ns[PHASE_HANDOVER] -= scale * held_up_ns;
    phase_ns[PHASE_WORKER] += scale * held_up_ns;
    return scale;
}

static void add_phases(struct snapshot *snapshot, const struct source *source)
{
    const struct loader_waits *waits = source->waits;
    double sampled_ns[WAIT_PHASES] = {0}, scales[WAIT_PHASES], left_ns[WAIT_PHASES];
    double phase_ns[WAIT_PHASES];
    memcpy(phase_ns, waits->phase_ns, sizeof phase_ns);
    double held_up_scale = move_held_up(waits, phase_ns);
    for (size_t i = 0; i < waits->times.count; i++)
        sampled_ns[waits->times.items[i].phase] +=
            loader_waits_time_of(waits, &waits->times.items[i], held_up_scale);
    for (size_t i = 0; i < WAIT_PHASES; i++) {
        scales[i] = source->weight * MIN(phase_ns[i] / MAX(sampled_ns[i], 1), MOST_SCALE);
        left_ns[i] = MAX(source->weight * phase_ns[i] - scales[i] * sampled_ns[i], 0);
    }
    double native_ns[NATIVE_INLINE + 1] = {0};
    for (size_t i = 0; i < waits->times.count; i++) {
        struct sampled_time time = waits->times.items[i];
        time.ns = loader_waits_time_of(waits, &time, held_up_scale) * scales[time.phase];
        if (time.ns <= 0)
            continue;
        if (time.native != NATIVE_NONE && waits->runs_stages && time.place == PLACE_OWN_THREAD)
            native_ns[time.native] += time.ns;
        else
            part_table_add_sampled(&snapshot->table, source->stacks, time, source->is_apart);
        if (time.kind == PART_STARTUP && time.phase != PHASE_RESTART &&
            (time.phase == PHASE_FIRST_START || !waits->has_workers))
            note_first_startup(snapshot, source, time.ns);
    }
    add_plain(snapshot, source, PART_HANDOVER, left_ns[PHASE_HANDOVER]);
    add_plain(snapshot, source, PART_STARTUP, left_ns[PHASE_FIRST_START] + left_ns[PHASE_RESTART]);
    note_first_startup(snapshot, source, left_ns[PHASE_FIRST_START]);
    double unseen_ns = left_ns[PHASE_FETCH] + left_ns[PHASE_WORKER] + native_ns[NATIVE_BUSY] +
                       native_ns[NATIVE_IDLE];
    double busy_ns = add_unseen(snapshot, source, unseen_ns, native_ns[NATIVE_BUSY]);
    add_stages(snapshot, source, busy_ns + native_ns[NATIVE_INLINE]);
}

static double usual_work_ns(const struct batch_group *groups)
{
    uint64_t count = 0, below = 0;
    for (size_t i = 0; i < BATCH_GROUPS; i++)
        count += groups[i].count;
    size_t middle = 0;
    while ((below += groups[middle].count) * 2 < count)
        middle++;
    return groups[middle].work_ns / (double)MAX(groups[middle].count, 1);
}

static void add_stalls(struct snapshot *snapshot, const struct source *source)
{
    const struct loader_waits *waits = source->waits;
    struct long_stalls *stalls = &snapshot->table.account->stalls;
    double usual_ns = usual_work_ns(waits->groups);
    /* Workers that finish together give a burst of batches and then a pause, which is no stall. */
    int64_t burst = waits->knows_batch_work ? 1 : MAX(source->loader->setup->workers.count, 1);
    for (size_t i = 0; i < BATCH_GROUPS; i++) {
        const struct batch_group *group = &waits->groups[i];
        if (group->long_waits == 0 ||
            group->work_ns / (double)group->count < STALL_TIMES * (double)burst * usual_ns)
            continue;
        stalls->count += group->long_waits;
        stalls->wait_ns += source->weight * group->long_wait_ns;
        if (group->longest_wait_ns <= stalls->longest_ns)
            continue;
        stalls->longest_ns = group->longest_wait_ns;
        stalls->usual_ns = usual_ns;
        stalls->unfinished_ns =
            group->longest_wait_ns == waits->unfinished_ns ? waits->unfinished_ns : 0;
        stalls->cause = group->cause.ns > 0 && group->cause.native == NATIVE_NONE
                            ? part_table_describe(&snapshot->table, source->stacks, &group->cause)
                            : (struct wait_part){PART_UNEXPLAINED};
    }
}

static void add_loader(struct snapshot *snapshot, const struct loop_loader *loader, bool *is_added)
{
    struct ledger *ledger = snapshot->ledger;
    struct account *account = snapshot->table.account;
    for (size_t i = 0; i < loader->passes.count; i++) {
        const struct loader_waits *waits = ledger_find(ledger, loader->recording, loader->pid,
                                                       loader->passes.items[i].marked_loader);
        if (!waits || is_added[waits - ledger->loaders.items])
            continue;
        is_added[waits - ledger->loaders.items] = true;
        struct source source = {waits,
                                loader,
                                &ledger->recordings.items[loader->recording].seen.stacks,
                                1 / (double)snapshot->loop->runs.items[loader->run].trainers,
                                i == 0,
                                loader->is_apart && !loop_evaluates(snapshot->loop->lead)};
        add_phases(snapshot, &source);
        if (source.is_apart)
            continue;
        account->empty_workers = MAX(account->empty_workers, waits->empty_workers);
        if (waits->groups)
            add_stalls(snapshot, &source);
    }
}

bool account_snapshot(struct account *account, struct ledger *ledger, const struct loop *loop,
                      const struct call_share *calls)
{
    *account = (struct account){0};
    if (loop->wait_ns < 0)
        return true;
    struct snapshot snapshot = {{account}, ledger, loop, calls ?: &(struct call_share){0}};
    bool *is_added = calloc(ledger->loaders.count + 1, sizeof *is_added);
    snapshot.table.failed = !is_added;
    for (size_t i = 0; is_added && i < loop->loaders.count; i++)
        if (loop->loaders.items[i].is_waited_for && loop->loaders.items[i].run != NO_RUN)
            add_loader(&snapshot, &loop->loaders.items[i], is_added);
    free(is_added);
    bool ok = part_table_finish(&snapshot.table, calls ? loop->wait_ns : NOT_KNOWN);
    for (size_t i = 0; i < account->parts.count; i++) {
        struct wait_part *part = &account->parts.items[i];
        part->loader =
            part->is_evaluation || loop_evaluates(loop->lead) ? "evaluation" : "training";
    }
    account->first_startup_ns = MIN(account->first_startup_ns, account->training_ns[PART_STARTUP]);
    return ok;
}

static bool visit(void *ledger, uint32_t recording, const struct record *record,
                  struct error *error)
{
    return ledger_add(ledger, recording, record) || error_no_memory(error);
}

bool account_compute(struct account *account, const struct selection *selection,
                     const struct loop *loop, const struct call_share *calls, struct error *error)
{
    *account = (struct account){0};
    struct ledger ledger = {selection->catalog};
    /* The first release's samples have no thread's state, so they need not be read from its text.
     */
    bool ok = loop->wait_ns < 0 ||
              (source_visit_timed_records(selection->source, visit, &ledger, error) &&
               ((ledger_settle(&ledger) && account_snapshot(account, &ledger, loop, calls)) ||
                error_no_memory(error)));
    ledger_free(&ledger);
    return ok;
}

void account_free(struct account *account)
{
    ARRAY_FREE(&account->parts);
    ARRAY_FREE(&account->lines);
    call_tree_free(&account->tree);
    names_free(&account->texts);
}

double account_time_at(const struct account *account, const char *site)
{
    for (size_t i = 0; i < account->lines.count; i++)
        if (strcmp(account->lines.items[i].site, site) == 0)
            return account->lines.items[i].ns;
    return 0;
}
