#include "analysis/loop/step_waits.h"

#include "analysis/loop/recent_waits.h"

enum {
    MOST_CELLS = 1 << 20, /* for all runs together, of each kind of clock */
    NO_STEP = -1,
};

enum loader_use { IS_WAITED_FOR = 1, IS_TRAINED_ON = 2 };

/* A process's course on one clock. */
struct course {
    size_t clock;
    int64_t now_ns;
    int64_t wait_ns; /* since the last step */
};

struct trainer_waits {
    const struct loop_loader *loader;
    struct run_waits *run;
    size_t pass;
    int64_t next_step;
    struct course host, device;
    bool has_events;
    struct pace pace;
    struct recent_waits recent; /* each is tagged with the step that it fed, or NO_STEP */
};

static uint64_t loader_key(uint64_t place, int64_t number)
{
    return place << 40 ^ (uint64_t)number;
}

static bool add_trainer(struct step_waits *waits, const struct loop_loader *loader,
                        const struct catalog *catalog, struct map *host_clocks)
{
    struct run_waits *run = &waits->runs.items[loader->run];
    uint64_t *place =
        map_insert(&waits->places, catalog_process_key(loader->recording, loader->pid));
    /* The catalog keeps one copy of each text, so its address names the host. */
    uint64_t host = (uintptr_t)catalog->recordings.items[loader->recording].host;
    uint64_t *clock = map_insert(host_clocks, host ^ (uint64_t)loader->run << 48);
    struct trainer_waits *trainer = place && clock ? ARRAY_PUSH(&waits->trainers) : NULL;
    if (!trainer)
        return false;
    *place = waits->trainers.count;
    *clock = *clock ?: ++run->on_hosts.clocks;
    trainer->loader = loader;
    trainer->run = run;
    trainer->host.clock = *clock - 1;
    trainer->device = (struct course){.clock = run->on_devices.clocks++, .now_ns = 1};
    bool is_first = trainer->device.clock == 0;
    run->common_steps = is_first ? loader->steps : MIN(run->common_steps, loader->steps);
    run->on_hosts.steps = MIN(MAX(run->on_hosts.steps, loader->steps), INT32_MAX);
    run->are_ranks &= loader->rank >= 0 || loader->setup->properties.world_size > 1;
    return true;
}

/* Ranks with uneven data make the same passes, and those that run out wait for the others at the
 * end of each. Ranks that cycle through their data take the same number of steps instead. */
static bool line_up_passes(struct step_waits *waits, const struct loop *loop)
{
    for (size_t i = 0; i < waits->trainers.count; i++) {
        const struct loop_loader *loader = waits->trainers.items[i].loader;
        struct run_waits *run = waits->trainers.items[i].run;
        size_t passes = loop->runs.items[loader->run].most_passes;
        if (!run->are_ranks || run->on_hosts.steps - run->common_steps < (int64_t)passes)
            continue;
        if (!ARRAY_EXTEND(&run->pass_starts, loader->passes.count + 1))
            return false;
        int64_t *lengths = run->pass_starts.items + 1;
        for (size_t pass = 0; pass < loader->passes.count; pass++)
            lengths[pass] = MAX(lengths[pass], MIN(loader->passes.items[pass].steps, INT32_MAX));
    }
    for (size_t i = 0; i < waits->runs.count; i++) {
        struct run_waits *run = &waits->runs.items[i];
        for (size_t pass = 1; pass < run->pass_starts.count; pass++)
            run->on_hosts.steps = run->pass_starts.items[pass] += run->pass_starts.items[pass - 1];
        /* One more holds the waits after the last step. */
        run->on_devices.steps = ++run->on_hosts.steps;
    }
    return true;
}

static bool note_loader(struct step_waits *waits, const struct loop_loader *loader)
{
    const uint64_t *place =
        map_find(&waits->places, catalog_process_key(loader->recording, loader->pid));
    for (size_t i = 0; place && loader->is_waited_for && i < loader->passes.count; i++) {
        uint64_t *use =
            map_insert(&waits->loaders, loader_key(*place, loader->passes.items[i].marked_loader));
        if (!use)
            return false;
        *use |= loader->is_training ? IS_TRAINED_ON : IS_WAITED_FOR;
    }
    return true;
}

bool step_waits_start(struct step_waits *waits, const struct loop *loop,
                      const struct catalog *catalog)
{
    *waits = (struct step_waits){0};
    bool ok = ARRAY_EXTEND(&waits->runs, loop->runs.count);
    for (size_t i = 0; ok && i < loop->runs.count; i++) {
        struct run_waits *run = &waits->runs.items[i];
        size_t ranks = loop->runs.items[i].trainers;
        run->are_ranks = ranks > 1;
        run->on_hosts = run->on_devices =
            (struct rank_steps){.ranks = ranks, .most_cells = MOST_CELLS / loop->runs.count};
    }
    struct map host_clocks = {0};
    for (size_t i = 0; ok && i < loop->loaders.count; i++) {
        const struct loop_loader *loader = &loop->loaders.items[i];
        if (loader->is_training && loader->run < loop->runs.count && loader->passes.count > 0)
            ok = add_trainer(waits, loader, catalog, &host_clocks);
    }
    map_free(&host_clocks);
    for (size_t i = 0; ok && i < loop->loaders.count; i++)
        ok = note_loader(waits, &loop->loaders.items[i]);
    return ok && line_up_passes(waits, loop);
}

/* Moves on to the training loader's pass at that time. False if the wait is in none. */
static bool enter_pass(struct trainer_waits *trainer, int64_t number, int64_t end_ns)
{
    const struct loop_pass *passes = trainer->loader->passes.items;
    while (trainer->pass + 1 < trainer->loader->passes.count &&
           end_ns > passes[trainer->pass].end_ns) {
        trainer->pass++;
        if (trainer->run->pass_starts.count > 0)
            trainer->next_step = trainer->run->pass_starts.items[trainer->pass];
    }
    return passes[trainer->pass].marked_loader == number &&
           end_ns >= passes[trainer->pass].start_ns;
}

static bool end_step(const struct trainer_waits *trainer, struct rank_steps *table,
                     struct course *course, int64_t step)
{
    int64_t wait_ns = course->wait_ns;
    course->wait_ns = 0;
    return !trainer->run->are_ranks ||
           rank_steps_add(table, step, course->clock, course->now_ns, wait_ns);
}

static bool add_wait(struct step_waits *waits, uint64_t place, const struct batch_record *wait,
                     bool has_batch)
{
    struct trainer_waits *trainer = &waits->trainers.items[place - 1];
    const uint64_t *use = map_find(&waits->loaders, loader_key(place, wait->loader));
    bool trains = use && *use & IS_TRAINED_ON && enter_pass(trainer, wait->loader, wait->end_ns);
    bool counts = trains || (use && *use & IS_WAITED_FOR);
    struct recent_wait recent = {wait->origin.time_ns, counts ? MAX(wait->wait_ns, 0) : 0,
                                 trains && has_batch ? trainer->next_step++ : NO_STEP};
    if (wait->origin.tid == wait->origin.pid)
        recent_waits_add(&trainer->recent, recent);
    if (!counts)
        return true;
    /* A batch's record may last to the end of its step. The wait comes first in that. */
    trainer->host.now_ns = recent.asked_ns + recent.wait_ns;
    trainer->host.wait_ns = add_capped(trainer->host.wait_ns, recent.wait_ns);
    if (recent.tag == NO_STEP)
        return true;
    pace_note(&trainer->pace, trainer->run->common_steps, recent.tag, recent.asked_ns);
    return end_step(trainer, &trainer->run->on_hosts, &trainer->host, recent.tag);
}

static void add_hidden(struct trainer_waits *trainer, double ns, bool is_sampled)
{
    struct run_waits *run = trainer->run;
    run->hidden_ns += ns / (double)run->on_hosts.ranks;
    run->events_are_sampled |= is_sampled;
    run->trainers_with_events += !trainer->has_events;
    trainer->has_events = true;
}

static bool add_batches(struct step_waits *waits, uint64_t place,
                        const struct batches_record *batches)
{
    struct trainer_waits *trainer = &waits->trainers.items[place - 1];
    const uint64_t *use = map_find(&waits->loaders, loader_key(place, batches->loader));
    int64_t start_ns = batches->origin.time_ns, end_ns = start_ns + batches->length_ns;
    trainer->run->on_hosts.has_holes = true;
    if (use && batches->hidden_ns >= 0)
        add_hidden(trainer, (double)batches->hidden_ns, true);
    if (batches->is_compared && batches->count == 1)
        return add_wait(
            waits, place,
            &(struct batch_record){batches->origin, batches->loader, end_ns, batches->wait_ns},
            true);
    if (batches->count > 0 && use && *use & IS_TRAINED_ON &&
        enter_pass(trainer, batches->loader, end_ns)) {
        pace_note_steps(&trainer->pace, trainer->run->common_steps, trainer->next_step,
                        batches->count, start_ns, batches->last_request_ns);
        rank_steps_add_sum(&trainer->run->on_hosts, trainer->next_step,
                           add_capped(trainer->host.wait_ns, batches->wait_ns));
        trainer->next_step += batches->count;
        trainer->host.wait_ns = 0;
    }
    return true;
}

static bool add_device_wait(struct trainer_waits *trainer, const struct device_wait_record *seen)
{
    struct run_waits *run = trainer->run;
    struct course *device = &trainer->device;
    device->now_ns = add_capped(add_capped(device->now_ns, seen->since_ns), seen->idle_ns);
    const struct recent_wait *wait = recent_waits_find(&trainer->recent, seen);
    if (!wait)
        return true;
    add_hidden(trainer, device_hidden_ns(wait, seen), seen->weight > 1);
    device->wait_ns = add_capped(device->wait_ns, device_idle_ns(wait, seen));
    return wait->tag == NO_STEP || end_step(trainer, &run->on_devices, device, wait->tag);
}

bool step_waits_add(struct step_waits *waits, uint32_t recording, const struct record *record)
{
    const struct mark_record *mark = &record->mark;
    bool is_pass_mark = record->kind == RECORD_MARK &&
                        (mark->kind == MARK_PASS_BEGIN || mark->kind == MARK_PASS_END);
    if (!is_pass_mark && record->kind != RECORD_BATCH && record->kind != RECORD_BATCHES &&
        record->kind != RECORD_DEVICE_WAIT)
        return true;
    int64_t pid = is_pass_mark ? mark->pid : record->origin.pid;
    const uint64_t *place = map_find(&waits->places, catalog_process_key(recording, pid));
    if (!place)
        return true;
    if (record->kind == RECORD_DEVICE_WAIT)
        return add_device_wait(&waits->trainers.items[*place - 1], &record->device_wait);
    if (record->kind == RECORD_BATCHES)
        return add_batches(waits, *place, &record->batches);
    if (!is_pass_mark)
        return add_wait(waits, *place, &record->batch, true);
    struct batch_record wait = {{mark->start_ns, mark->pid, mark->tid},
                                mark->loader,
                                mark->end_ns,
                                mark->end_ns - mark->start_ns};
    return add_wait(waits, *place, &wait, false);
}

bool step_waits_finish(struct step_waits *waits)
{
    for (size_t i = 0; i < waits->trainers.count; i++) {
        struct trainer_waits *trainer = &waits->trainers.items[i];
        struct run_waits *run = trainer->run;
        if (!end_step(trainer, &run->on_hosts, &trainer->host, trainer->next_step))
            return false;
        run->keep_in_step =
            run->first ? run->keep_in_step &&
                             paces_agree(&run->first->pace, &trainer->pace, run->common_steps)
                       : run->are_ranks;
        run->first = run->first ?: trainer;
    }
    return true;
}

void step_waits_free(struct step_waits *waits)
{
    for (size_t i = 0; i < waits->runs.count; i++) {
        rank_steps_free(&waits->runs.items[i].on_hosts);
        rank_steps_free(&waits->runs.items[i].on_devices);
        ARRAY_FREE(&waits->runs.items[i].pass_starts);
    }
    ARRAY_FREE(&waits->runs);
    ARRAY_FREE(&waits->trainers);
    map_free(&waits->places);
    map_free(&waits->loaders);
}
