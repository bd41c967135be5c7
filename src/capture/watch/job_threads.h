/* What is known of each living thread and process of a job that runs, from its trace's records. */
#ifndef FEEDSCOPE_CAPTURE_WATCH_JOB_THREADS_H
#define FEEDSCOPE_CAPTURE_WATCH_JOB_THREADS_H

#include "analysis/sums/job_sums.h"

struct watched_thread {
    int64_t pid, tid;
    /* From its last sample. The time is 0 if there is none. */
    int64_t sampled_ns, stack, waits_for;
    int64_t unchanged_since_ns; /* with that stack */
    enum thread_activity activity;
    bool has_had_stack;
    uint32_t open_file, last_socket; /* or NO_FILE */

    bool is_worker;
    int64_t worker_number; /* or NOT_KNOWN */
    int64_t owner_pid;     /* that it makes batches for, or 0 */
    int64_t batches, made_ns;
    bool has_untaken_batch;
    int64_t last_made; /* its number in the pass */
    int64_t turn;      /* workers take turns, and the next batch is due from the lowest */
};

struct process_ending {
    int64_t time_ns; /* 0 while it runs */
    int status;      /* as wait gives it, or -1 */
};

struct job_process {
    int64_t pid, parent_pid;
    uint64_t bytes; /* that its calls moved */
    struct process_ending ending;

    /* The rest is for one that has asked for batches, or updates a model. */
    bool steps;
    int64_t rank, loop_tid;
    int64_t began_ns, first_step_ns, last_step_ns, step_count; /* batches and updates alike */
    int64_t resumed_ns; /* the first step since this was set to 0 */
    int64_t open_passes, batches_in_pass;
    int64_t wait_tid, wait_since_ns; /* 0 unless it is asking for a batch */
};

struct traced_thread {
    int32_t pid, tid;
};

/* Set `sums`, and zero the rest. */
struct job_threads {
    struct job_sums *sums;
    ARRAY(struct watched_thread) threads;
    ARRAY(struct job_process) processes;
    struct map thread_places, process_places; /* by tid and pid, plus one */
    /* By the trace's ids. */
    ARRAY(int32_t) pids;
    ARRAY(struct traced_thread) traced;
};

/* Without memory, something is simply not known. */
void job_threads_take(struct job_threads *job, const struct record *record);
void job_threads_take_calls(struct job_threads *job, const struct operation *calls, size_t count);

/* Each is NULL if there is none, and valid until the next record. */
struct watched_thread *job_threads_find(struct job_threads *job, int64_t tid);
struct job_process *job_threads_process(struct job_threads *job, int64_t pid);

bool job_threads_descends(struct job_threads *job, int64_t pid, int64_t ancestor);

/* Whether it crashed or was killed, or is Python's and ended with an error. Loaders stop their
 * workers with a signal too, and other programs often end with a status above 0. */
bool job_threads_has_failed(struct job_threads *job, const struct job_process *process);

/* Whether the thread is one of the process's workers, and has not ended. */
bool job_threads_works_for(struct job_threads *job, const struct watched_thread *thread,
                           int64_t pid);

/* Forgets what ended long ago. `exists` tells of a thread, or with the tid 0 of a process. It may
 * be NULL. */
void job_threads_prune(struct job_threads *job, int64_t now_ns,
                       bool (*exists)(pid_t pid, pid_t tid));

void job_threads_free(struct job_threads *job);

#endif
