#include "capture/intake/known_threads.h"

void known_threads_add_process(struct known_threads *known, const struct process_record *process)
{
    uint64_t *latest = ARRAY_EXTEND(&known->processes, (size_t)process->id + 1)
                           ? map_insert(&known->by_pid, (uint64_t)process->pid)
                           : NULL;
    if (!latest)
        return;
    known->processes.items[process->id].pid = (pid_t)process->pid;
    *latest = (uint64_t)process->id + 1;
}

void known_threads_add_thread(struct known_threads *known, const struct thread_record *thread)
{
    uint64_t *place = ARRAY_RESERVE(&known->threads, known->threads.count + 1) &&
                              (size_t)thread->process < known->processes.count
                          ? map_insert(&known->by_tid, (uint64_t)thread->tid)
                          : NULL;
    if (!place)
        return;
    *place = *place ?: ++known->threads.count;
    known->threads.items[*place - 1] =
        (struct known_thread){(uint32_t)thread->id, (uint32_t)thread->process, (pid_t)thread->tid};
    if (ARRAY_EXTEND(&known->places, (size_t)thread->id + 1))
        known->places.items[thread->id] = (uint32_t)*place - 1;
}

int64_t known_process_of(struct known_threads *known, int64_t pid)
{
    const uint64_t *latest = map_find(&known->by_pid, (uint64_t)pid);
    return latest ? (int64_t)*latest - 1 : NOT_KNOWN;
}

struct known_thread *known_thread_of(struct known_threads *known, int64_t pid, int64_t tid)
{
    const uint64_t *place = map_find(&known->by_tid, (uint64_t)tid);
    struct known_thread *thread = place ? &known->threads.items[*place - 1] : NULL;
    return thread && thread->process == known_process_of(known, pid) ? thread : NULL;
}

void known_threads_free(struct known_threads *known)
{
    ARRAY_FREE(&known->threads);
    ARRAY_FREE(&known->places);
    ARRAY_FREE(&known->processes);
    map_free(&known->by_tid);
    map_free(&known->by_pid);
}
