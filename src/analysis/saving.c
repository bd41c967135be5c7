#include "analysis/saving.h"

#include "base/clock.h"

/* A save of several files goes from one to the next faster than this. */
#define PAUSE_NS (20 * NS_PER_MS)

struct save {
    int64_t start_ns, end_ns;
    uint64_t bytes;
};

struct save_under_way {
    ARRAY(struct save) saves;
    uint32_t open_file;
};

/* PyTorch saves on the thread that asks, and TensorFlow on its own threads while that one waits. */
static bool blocks_training(const struct saving *saving, uint32_t thread)
{
    const struct catalog *catalog = saving->selection->catalog;
    const struct catalog_process *process = catalog_process_of(catalog, thread);
    int64_t tid = catalog->threads.items[thread].tid;
    if (!saving->loop->lead)
        return tid == process->pid;
    for (size_t i = 0; i < saving->loop->loaders.count; i++) {
        const struct loop_loader *loader = &saving->loop->loaders.items[i];
        if (loader->is_training && loader->recording == process->recording &&
            loader->pid == process->pid)
            return loader->tid == tid ||
                   (strcmp(loop_setting(loader, "framework"), "tensorflow") == 0 ||
                    strcmp(loop_setting(loader, "framework"), "keras") == 0);
    }
    return false;
}

bool saving_add(struct saving *saving, const struct operation *operation)
{
    const struct catalog *catalog = saving->selection->catalog;
    if (!(catalog->files.items[operation->file].flags & FILE_WRITTEN) ||
        !blocks_training(saving, operation->thread))
        return true;
    const struct catalog_process *owner = catalog_process_of(catalog, operation->thread);
    uint64_t *index_plus_one =
        map_insert(&saving->index, catalog_process_key(owner->recording, owner->pid));
    if (!index_plus_one || !ARRAY_EXTEND(&saving->processes, saving->index.count))
        return false;
    *index_plus_one = *index_plus_one ? *index_plus_one : saving->index.count;
    struct save_under_way *process = &saving->processes.items[*index_plus_one - 1];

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
        saving->example = operation->file;
    }
    if (operation->op == OP_OPEN || operation->op == OP_CLOSE)
        process->open_file = operation->op == OP_OPEN ? operation->file : NO_FILE;
    return true;
}

void saving_finish(struct saving *saving, int64_t resumed_ns)
{
    for (size_t i = 0; i < saving->processes.count; i++) {
        const struct save_under_way *process = &saving->processes.items[i];
        struct saving sum = {0};
        for (size_t j = 0; j < process->saves.count; j++) {
            const struct save *save = &process->saves.items[j];
            if (save->bytes == 0 || save->end_ns > resumed_ns)
                continue;
            sum.saves++;
            sum.bytes += save->bytes;
            sum.blocked_ns += save->end_ns - save->start_ns;
        }
        if (sum.blocked_ns > saving->blocked_ns) {
            saving->saves = sum.saves;
            saving->bytes = sum.bytes;
            saving->blocked_ns = sum.blocked_ns;
        }
    }
}

void saving_free(struct saving *saving)
{
    for (size_t i = 0; i < saving->processes.count; i++)
        ARRAY_FREE(&saving->processes.items[i].saves);
    ARRAY_FREE(&saving->processes);
    map_free(&saving->index);
}
