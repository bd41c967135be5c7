/* Why a process gets no batch, in words. It asks the kernel about the threads that may be to blame,
 * and never stops one. */
#ifndef FEEDSCOPE_CAPTURE_WATCH_STALL_CAUSE_H
#define FEEDSCOPE_CAPTURE_WATCH_STALL_CAUSE_H

#include "capture/watch/thread_view.h"

struct stall_words {
    enum stall_cause cause;
    char description[800];
    char site[512];
};

/* The thread that the process is waiting for, or its own. NULL if none was sampled. */
const struct watched_thread *stall_find_thread(struct job_threads *job,
                                               const struct job_process *process);

/* `memory_kill_ns` is when the kernel was last seen to have killed for memory, or 0. */
struct stall_words stall_explain(struct job_threads *job, const struct job_process *process,
                                 int64_t memory_kill_ns);

/* The last of the process's descendants that failed after `since_ns`, or NULL. */
const struct job_process *stall_find_death(struct job_threads *job,
                                           const struct job_process *process, int64_t since_ns);
struct stall_words stall_explain_death(struct job_threads *job, const struct job_process *dead,
                                       int64_t memory_kill_ns);

#endif
