/* The processes and threads that are in the trace so far, by the kernel's ids. What does not come
 * from the tracer, such as a page fault or an HTTP request, finds its thread here. When memory runs
 * out, one is overlooked. */
#ifndef FEEDSCOPE_CAPTURE_INTAKE_KNOWN_THREADS_H
#define FEEDSCOPE_CAPTURE_INTAKE_KNOWN_THREADS_H

#include "base/array.h"
#include "base/map.h"
#include "trace/record.h"

struct known_thread {
    uint32_t id, process;
    pid_t tid;
    uint64_t call_bytes; /* what its traced calls fetched from storage */
    uint64_t code_calls; /* on libraries and Python's modules */
    /* The kernel's counts at its first mapping of data, if the tracer told them. */
    bool has_start, is_start_fixed;
    int64_t start_other_bytes, start_major_faults;
    int64_t told_storage_bytes, told_major_faults; /* the latest that it told, or 0 */
};

struct known_process {
    pid_t pid;
    uint64_t call_bytes;
};

/* Zeroed, it is empty. */
struct known_threads {
    ARRAY(struct known_thread) threads;    /* the latest with each tid */
    ARRAY(uint32_t) places;                /* in `threads`, by the trace's thread id */
    ARRAY(struct known_process) processes; /* by the trace's process id */
    struct map by_tid, by_pid;             /* a place in `threads`, or a process id; plus one */
};

void known_threads_add_process(struct known_threads *known, const struct process_record *process);
void known_threads_add_thread(struct known_threads *known, const struct thread_record *thread);

/* The latest program of that process, or NOT_KNOWN. */
int64_t known_process_of(struct known_threads *known, int64_t pid);
/* NULL unless the thread is known in that program. */
struct known_thread *known_thread_of(struct known_threads *known, int64_t pid, int64_t tid);

/* By the trace's id. It may be NULL. */
static inline struct known_thread *known_thread_at(struct known_threads *known, uint32_t thread)
{
    return thread < known->places.count ? &known->threads.items[known->places.items[thread]] : NULL;
}

void known_threads_free(struct known_threads *known);

#endif
