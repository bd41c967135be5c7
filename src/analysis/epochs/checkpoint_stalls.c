#include "analysis/epochs/checkpoint_stalls.h"

#include "base/clock.h"

/* Within a save of several files, the pause between two files is shorter than this. */
#define PAUSE_NS (20 * NS_PER_MS)

/* In a file that is not named like a checkpoint, a smaller write counts as logging. */
enum { LARGE_WRITE_BYTES = 1 << 20 };

struct save {
    int64_t start_ns, end_ns;
    uint64_t bytes;
    bool is_in_background;          /* so that only the loop's marks can tell whether it waited */
    int64_t turn_start_ns, turn_ns; /* between the two marks that it began between */
    bool turn_has_step;
};

struct save_under_way {
    ARRAY(struct save) saves;
    uint32_t open_file;
    uint32_t run;

    size_t next_save;
    int64_t last_mark_ns;
    bool last_was_step;
    int64_t plain_steps, plain_steps_ns; /* those in which no save began */
};

enum saver { SAVER_OTHER, SAVER_LOOP, SAVER_HELPER };

/* PyTorch saves on the thread that asks. TensorFlow has its own threads do it, and the one that
 * asked may or may not wait for them. */
static enum saver saver_of(const struct checkpoint_stalls *stalls, uint32_t thread, uint32_t *run)
{
    const struct catalog *catalog = stalls->selection->catalog;
    const struct catalog_process *process = catalog_process_of(catalog, thread);
    int64_t tid = catalog->threads.items[thread].tid;
    if (!stalls->loop->lead)
        return tid != NOT_KNOWN && tid == process->pid ? SAVER_LOOP : SAVER_OTHER;
    for (size_t i = 0; i < stalls->loop->loaders.count; i++) {
        const struct loop_loader *loader = &stalls->loop->loaders.items[i];
        if (!loader->is_training || loader->recording != process->recording ||
            loader->pid != process->pid)
            continue;
        *run = loader->run;
        bool has_helpers = loader->setup->properties.saves_on_threads == 1;
        return loader->tid == tid ? SAVER_LOOP : has_helpers ? SAVER_HELPER : SAVER_OTHER;
    }
    return SAVER_OTHER;
}

static bool may_be_saving(const struct checkpoint_stalls *stalls, const struct operation *operation)
{
    if (!(stalls->selection->catalog->files.items[operation->file].flags & FILE_WRITTEN))
        return false;
    uint8_t category = stalls->selection->categories[operation->file];
    bool is_large = operation->op == OP_WRITE && operation->result >= LARGE_WRITE_BYTES;
    bool is_sync = operation->op == OP_SYNC && operation->file == stalls->example;
    return category == CATEGORY_CHECKPOINT ||
           (category == CATEGORY_OTHER && stalls->loop->lead && (is_large || is_sync));
}

bool checkpoint_stalls_add(struct checkpoint_stalls *stalls, const struct operation *operation)
{
    const struct catalog *catalog = stalls->selection->catalog;
    uint32_t run = 0;
    enum saver saver =
        may_be_saving(stalls, operation) ? saver_of(stalls, operation->thread, &run) : SAVER_OTHER;
    if (saver == SAVER_OTHER)
        return true;
    const struct catalog_process *owner = catalog_process_of(catalog, operation->thread);
    uint64_t *index_plus_one =
        map_insert(&stalls->index, catalog_process_key(owner->recording, owner->pid));
    if (!index_plus_one || !ARRAY_EXTEND(&stalls->processes, stalls->index.count))
        return false;
    *index_plus_one = *index_plus_one ? *index_plus_one : stalls->index.count;
    struct save_under_way *process = &stalls->processes.items[*index_plus_one - 1];
    process->run = run;

    /* Between a file's open and its close the job is serialising, which is part of the save. */
    struct save *save =
        process->saves.count ? &process->saves.items[process->saves.count - 1] : NULL;
    bool goes_on = save && (operation->start_ns - save->end_ns < PAUSE_NS ||
                            (operation->file == process->open_file && operation->op != OP_OPEN &&
                             operation->start_ns - save->end_ns < 50 * PAUSE_NS));
    if (!goes_on && !(save = ARRAY_PUSH(&process->saves)))
        return false;
    save->start_ns = goes_on ? save->start_ns : operation->start_ns;
    save->end_ns = MAX(save->end_ns, operation->end_ns);
    if (operation->op == OP_WRITE) {
        save->bytes += operation_bytes_moved(operation);
        save->is_in_background |= saver == SAVER_HELPER;
        stalls->example = operation->file;
    }
    if (operation->op == OP_OPEN || operation->op == OP_CLOSE)
        process->open_file = operation->op == OP_OPEN ? operation->file : NO_FILE;
    return true;
}

/* A turn ends when the loop next goes to its loader, which it does from `start_ns` to `end_ns`. */
static void end_turn(struct checkpoint_stalls *stalls, uint64_t process_key, int64_t start_ns,
                     int64_t end_ns, bool is_step)
{
    const uint64_t *index_plus_one = map_find(&stalls->index, process_key);
    if (!index_plus_one)
        return;
    struct save_under_way *process = &stalls->processes.items[*index_plus_one - 1];
    int64_t turn_ns = MAX(start_ns - process->last_mark_ns, 0);
    bool is_plain = process->last_was_step;
    for (; process->next_save < process->saves.count; process->next_save++) {
        struct save *save = &process->saves.items[process->next_save];
        if (save->start_ns >= start_ns)
            break;
        save->turn_start_ns = process->last_mark_ns;
        save->turn_ns = turn_ns;
        save->turn_has_step = process->last_was_step;
        is_plain = false;
    }
    process->plain_steps += is_plain;
    process->plain_steps_ns += is_plain ? turn_ns : 0;
    process->last_mark_ns = end_ns;
    process->last_was_step = is_step;
}

/* A summary does not say how long the turn of a save took. */
static void end_turns(struct checkpoint_stalls *stalls, uint32_t recording)
{
    struct map_entry entry;
    for (size_t position = 0; map_next(&stalls->index, &position, &entry);) {
        struct save_under_way *process = &stalls->processes.items[entry.value - 1];
        if (entry.key >> 32 == recording)
            process->next_save = process->saves.count;
    }
}

static bool time_turns(void *stalls, uint32_t recording, const struct record *record,
                       struct error *error)
{
    (void)error;
    const struct mark_record *mark = &record->mark;
    if (record->kind == RECORD_BATCH)
        end_turn(stalls, catalog_process_key(recording, record->origin.pid), record->origin.time_ns,
                 record->batch.end_ns, true);
    else if (record->kind == RECORD_WINDOW)
        end_turns(stalls, recording);
    else if (record->kind == RECORD_MARK &&
             (mark->kind == MARK_PASS_BEGIN || mark->kind == MARK_PASS_END))
        end_turn(stalls, catalog_process_key(recording, mark->pid), mark->start_ns, mark->end_ns,
                 false);
    return true;
}

static int64_t blocked_ns_of(const struct save_under_way *process, const struct save *save)
{
    int64_t usual_ns =
        save->turn_has_step ? process->plain_steps_ns / MAX(process->plain_steps, 1) : 0;
    int64_t took_ns = save->end_ns - save->start_ns;
    return save->is_in_background ? MIN(took_ns, MAX(save->turn_ns - usual_ns, 0)) : took_ns;
}

/* Adds the run's process that was blocked longest. */
static void add_run(struct checkpoint_stalls *stalls, uint32_t run, int64_t begun_ns,
                    int64_t resumed_ns)
{
    struct checkpoint_stalls most = {0};
    for (size_t i = 0; i < stalls->processes.count; i++) {
        const struct save_under_way *process = &stalls->processes.items[i];
        struct checkpoint_stalls sum = {0};
        int64_t counted_turn_ns = 0;
        for (size_t j = 0; process->run == run && j < process->saves.count; j++) {
            const struct save *save = &process->saves.items[j];
            if (save->bytes == 0 || save->start_ns < begun_ns || save->end_ns > resumed_ns)
                continue;
            sum.saves += save->turn_start_ns == 0 || save->turn_start_ns != counted_turn_ns;
            counted_turn_ns = save->turn_start_ns;
            sum.bytes += save->bytes;
            sum.blocked_ns += blocked_ns_of(process, save);
        }
        most = sum.blocked_ns > most.blocked_ns ? sum : most;
    }
    stalls->saves += most.saves;
    stalls->bytes += most.bytes;
    stalls->blocked_ns = add_capped(stalls->blocked_ns, most.blocked_ns);
}

bool checkpoint_stalls_finish(struct checkpoint_stalls *stalls, int64_t resumed_ns,
                              struct error *error)
{
    const struct loop *loop = stalls->loop;
    if (loop->lead && stalls->processes.count > 0 &&
        !source_visit_timed_records(stalls->selection->source, time_turns, stalls, error))
        return false;
    if (!loop->lead)
        add_run(stalls, 0, 0, resumed_ns);
    for (uint32_t run = 0; run < loop->runs.count; run++) {
        const struct loop_loader *lead = loop->runs.items[run].lead;
        add_run(stalls, run, lead->passes.items[0].start_ns,
                lead->passes.items[lead->passes.count - 1].end_ns);
    }
    return true;
}

void checkpoint_stalls_free(struct checkpoint_stalls *stalls)
{
    for (size_t i = 0; i < stalls->processes.count; i++)
        ARRAY_FREE(&stalls->processes.items[i].saves);
    ARRAY_FREE(&stalls->processes);
    map_free(&stalls->index);
}
