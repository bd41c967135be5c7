#include "capture/watch/job_threads.h"

#include "base/clock.h"

#include <signal.h>
#include <sys/wait.h>

/* One that failed is kept this long, since it may be the cause of a stall. */
#define FAILURE_MEMORY_NS (3600 * NS_PER_SECOND)
#define ENDING_MEMORY_NS (5 * NS_PER_SECOND)

enum { MOST_WATCHED = 16384, MOST_GENERATIONS = 16 };

struct watched_thread *job_threads_find(struct job_threads *job, int64_t tid)
{
    const uint64_t *place = map_find(&job->thread_places, (uint64_t)tid);
    return place ? &job->threads.items[*place - 1] : NULL;
}

struct job_process *job_threads_process(struct job_threads *job, int64_t pid)
{
    const uint64_t *place = map_find(&job->process_places, (uint64_t)pid);
    return place ? &job->processes.items[*place - 1] : NULL;
}

static struct job_process *add_process(struct job_threads *job, int64_t pid)
{
    struct job_process *known = job_threads_process(job, pid);
    if (known || pid <= 0 || pid > INT32_MAX || job->processes.count >= MOST_WATCHED ||
        !ARRAY_RESERVE(&job->processes, job->processes.count + 1))
        return known;
    uint64_t *place = map_insert(&job->process_places, (uint64_t)pid);
    if (!place)
        return NULL;
    *place = ++job->processes.count;
    job->processes.items[*place - 1] = (struct job_process){pid, .rank = NOT_KNOWN};
    return &job->processes.items[*place - 1];
}

static struct watched_thread new_thread(int64_t pid, int64_t tid)
{
    return (struct watched_thread){pid, tid, .open_file = NO_FILE, .last_socket = NO_FILE,
                                   .worker_number = NOT_KNOWN};
}

static struct watched_thread *add_thread(struct job_threads *job, int64_t pid, int64_t tid)
{
    struct watched_thread *known = job_threads_find(job, tid);
    if (known && known->pid != pid)
        *known = new_thread(pid, tid);
    if (known || tid <= 0 || tid > INT32_MAX || job->threads.count >= MOST_WATCHED ||
        !add_process(job, pid) || !ARRAY_RESERVE(&job->threads, job->threads.count + 1))
        return known;
    uint64_t *place = map_insert(&job->thread_places, (uint64_t)tid);
    if (!place)
        return NULL;
    *place = ++job->threads.count;
    job->threads.items[*place - 1] = new_thread(pid, tid);
    return &job->threads.items[*place - 1];
}

static void take_process(struct job_threads *job, const struct process_record *record)
{
    if (ARRAY_EXTEND(&job->pids, (size_t)record->id + 1))
        job->pids.items[record->id] = (int32_t)record->pid;
    struct job_process *process = add_process(job, record->pid);
    if (process)
        process->parent_pid = record->parent_pid;
}

/* A child that makes no call gets no record of its own. */
static void take_fork(struct job_threads *job, int64_t parent_pid, const struct operation *call)
{
    struct job_process *child = add_process(job, call->result);
    if (child && child->ending.time_ns && child->ending.time_ns < call->start_ns) {
        *child = (struct job_process){child->pid, .rank = NOT_KNOWN}; /* Its pid is in use again. */
        struct watched_thread *thread = job_threads_find(job, child->pid);
        if (thread)
            *thread = new_thread(child->pid, child->pid);
    }
    if (child)
        child->parent_pid = parent_pid;
}

static struct watched_thread *take_peek(struct job_threads *job, struct peek_record peek)
{
    struct watched_thread *thread = add_thread(job, peek.origin.pid, peek.origin.tid);
    if (!thread || peek.activity <= ACTIVITY_UNKNOWN || peek.activity > ACTIVITY_OTHER ||
        peek.origin.time_ns < thread->sampled_ns)
        return NULL;
    if (peek.stack != thread->stack || !thread->sampled_ns)
        thread->unchanged_since_ns = peek.origin.time_ns;
    thread->sampled_ns = peek.origin.time_ns;
    thread->stack = peek.stack;
    thread->has_had_stack |= peek.stack != 0;
    thread->activity = (enum thread_activity)peek.activity;
    return thread;
}

static void take_sample(struct job_threads *job, const struct stack_sample_record *sample)
{
    struct watched_thread *thread =
        take_peek(job, (struct peek_record){sample->origin, sample->stack, sample->activity});
    if (thread)
        thread->waits_for = sample->waits_for;
}

static struct job_process *take_step(struct job_threads *job, const struct record_origin *origin,
                                     int64_t time_ns)
{
    struct job_process *process = add_process(job, origin->pid);
    if (!process)
        return NULL;
    process->began_ns = process->began_ns ?: origin->time_ns;
    process->first_step_ns = process->step_count > 1 ? process->first_step_ns : time_ns;
    process->last_step_ns = MAX(process->last_step_ns, time_ns);
    process->resumed_ns = process->resumed_ns ?: time_ns;
    process->step_count++;
    process->steps = true;
    process->rank = origin->rank;
    process->loop_tid = process->loop_tid ?: origin->tid;
    return process;
}

static void take_mark(struct job_threads *job, const struct mark_record *mark)
{
    const struct record_origin origin = {mark->start_ns, mark->pid, mark->tid, mark->rank};
    struct job_process *process = job_threads_process(job, mark->pid);
    if (mark->kind == MARK_PASS_BEGIN && (process = take_step(job, &origin, mark->end_ns))) {
        process->open_passes++;
        process->batches_in_pass = 0;
    } else if (mark->kind == MARK_PASS_END && process) {
        process->open_passes -= process->open_passes > 0;
        if (mark->value == PASS_RAN_OUT)
            take_step(job, &origin, mark->end_ns);
    }
}

static void take_worker(struct job_threads *job, const struct record *record)
{
    const struct record_origin *origin = &record->origin;
    struct watched_thread *worker;
    if (record->kind == RECORD_MADE_BATCH) {
        if (!(worker = add_thread(job, origin->pid, origin->tid)))
            return;
        if (worker->batches++ == 0 || record->made_batch.number <= worker->last_made)
            worker->turn = record->made_batch.number - INT32_MAX;
        worker->made_ns = origin->time_ns;
        worker->last_made = record->made_batch.number;
        worker->has_untaken_batch = true;
    } else if (record->kind == RECORD_RECEIVED_BATCH) {
        if (!(worker = job_threads_find(job, record->received_batch.worker_tid)))
            return;
        worker->owner_pid = origin->pid;
        worker->turn = record->received_batch.number;
        worker->has_untaken_batch = record->received_batch.number != worker->last_made;
    } else {
        if (!(worker = add_thread(job, record->worker_start.pid, record->worker_start.pid)))
            return;
        worker->owner_pid = origin->pid;
        worker->worker_number = MAX(record->worker_start.number, NOT_KNOWN);
    }
    worker->is_worker = true;
}

void job_threads_take(struct job_threads *job, const struct record *record)
{
    const struct thread_record *thread = &record->thread;
    struct job_process *process;
    switch (record->kind) {
    case RECORD_PROCESS:
        take_process(job, &record->process);
        break;
    case RECORD_THREAD:
        if ((size_t)thread->process < job->pids.count &&
            ARRAY_EXTEND(&job->traced, (size_t)thread->id + 1))
            job->traced.items[thread->id] =
                (struct traced_thread){job->pids.items[thread->process], (int32_t)thread->tid};
        break;
    case RECORD_STACK_SAMPLE:
        take_sample(job, &record->stack_sample);
        break;
    case RECORD_PEEK:
        take_peek(job, record->peek);
        break;
    case RECORD_MARK:
        take_mark(job, &record->mark);
        break;
    case RECORD_BATCH:
        if ((process = take_step(job, &record->origin, record->batch.end_ns)))
            process->batches_in_pass++;
        break;
    case RECORD_UPDATE:
        if ((process = take_step(job, &record->origin, record->origin.time_ns)))
            process->loop_tid = record->origin.tid;
        break;
    case RECORD_MADE_BATCH:
    case RECORD_RECEIVED_BATCH:
    case RECORD_WORKER_START:
        take_worker(job, record);
        break;
    default:
        break;
    }
}

static void take_ending(struct job_threads *job, int64_t pid, const struct operation *call)
{
    struct job_process *process = job_threads_process(job, pid);
    int status = (int)call->detail;
    if (process && (WIFEXITED(status) || WIFSIGNALED(status)))
        process->ending = (struct process_ending){process->ending.time_ns ?: call->end_ns, status};
}

/* The calls are all of one thread. */
static void take_calls(struct job_threads *job, struct traced_thread traced,
                       const struct operation *calls, const struct operation *end)
{
    struct watched_thread unkept, *thread = add_thread(job, traced.pid, traced.tid) ?: &unkept;
    uint64_t bytes = 0;
    for (const struct operation *call = calls; call < end; call++) {
        bytes += operation_bytes_moved(call) + call->storage_bytes;
        if (call->layer == LAYER_SOCKET)
            thread->last_socket = call->op == OP_CLOSE ? NO_FILE : call->file;
        else if (call->op == OP_OPEN && call->result >= 0 &&
                 call_sums_category(&job->sums->calls, call->file) != CATEGORY_CODE)
            thread->open_file = call->file;
        else if (call->op == OP_CLOSE && thread != &unkept && call->file == thread->open_file)
            thread->open_file = NO_FILE;
        else if (call->op == OP_FORK)
            take_fork(job, traced.pid, call);
        else if (call->op == OP_EXIT || call->op == OP_WAIT)
            take_ending(job, call->op == OP_EXIT ? traced.pid : call->result, call);
    }
    struct job_process *process = job_threads_process(job, traced.pid);
    if (process)
        process->bytes += bytes;
}

void job_threads_take_calls(struct job_threads *job, const struct operation *calls, size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && calls[end].thread == calls[first].thread)
            end++;
        if (calls[first].thread < job->traced.count)
            take_calls(job, job->traced.items[calls[first].thread], calls + first, calls + end);
    }
}

bool job_threads_descends(struct job_threads *job, int64_t pid, int64_t ancestor)
{
    for (int i = 0; i < MOST_GENERATIONS && pid != ancestor; i++) {
        const struct job_process *process = job_threads_process(job, pid);
        /* With Lightning's launcher, the other ranks are children of the first. */
        if (!process || process->steps)
            return false;
        pid = process->parent_pid;
    }
    return pid == ancestor;
}

bool job_threads_has_failed(struct job_threads *job, const struct job_process *process)
{
    int status = process->ending.status;
    const struct watched_thread *thread = job_threads_find(job, process->pid);
    if (!process->ending.time_ns || status <= 0)
        return false;
    if (WIFSIGNALED(status))
        return WTERMSIG(status) != SIGTERM && WTERMSIG(status) != SIGINT &&
               WTERMSIG(status) != SIGPIPE;
    return thread && (thread->is_worker || thread->has_had_stack);
}

bool job_threads_works_for(struct job_threads *job, const struct watched_thread *thread,
                           int64_t pid)
{
    const struct job_process *own = job_threads_process(job, thread->pid);
    return thread->is_worker && own && !own->ending.time_ns &&
           (thread->owner_pid ? thread->owner_pid == pid
                              : job_threads_descends(job, thread->pid, pid));
}

/* One that trained is kept until another begins to, since the other ranks may be waiting for it. */
static bool is_forgotten(struct job_threads *job, const struct job_process *process, int64_t now_ns,
                         int64_t newest_loop_ns)
{
    const struct process_ending *ending = &process->ending;
    if (!ending->time_ns || process->steps)
        return ending->time_ns && ending->time_ns < newest_loop_ns;
    return now_ns - ending->time_ns >
           (job_threads_has_failed(job, process) ? FAILURE_MEMORY_NS : ENDING_MEMORY_NS);
}

static void prune_processes(struct job_threads *job, int64_t now_ns, bool (*exists)(pid_t, pid_t))
{
    int64_t newest_loop_ns = 0;
    for (size_t i = 0; i < job->processes.count; i++)
        newest_loop_ns = MAX(newest_loop_ns, job->processes.items[i].began_ns);
    size_t kept = 0;
    for (size_t i = 0; i < job->processes.count; i++) {
        struct job_process process = job->processes.items[i];
        if (!process.ending.time_ns && exists && !exists((pid_t)process.pid, 0))
            process.ending = (struct process_ending){now_ns, -1};
        if (is_forgotten(job, &process, now_ns, newest_loop_ns)) {
            map_remove(&job->process_places, (uint64_t)process.pid);
            continue;
        }
        job->processes.items[kept++] = process;
        *map_find(&job->process_places, (uint64_t)process.pid) = kept;
    }
    job->processes.count = kept;
}

void job_threads_prune(struct job_threads *job, int64_t now_ns, bool (*exists)(pid_t, pid_t))
{
    prune_processes(job, now_ns, exists);
    size_t kept = 0;
    for (size_t i = 0; i < job->threads.count; i++) {
        const struct watched_thread thread = job->threads.items[i];
        if (!job_threads_process(job, thread.pid) ||
            (thread.tid != thread.pid && exists && !exists((pid_t)thread.pid, (pid_t)thread.tid))) {
            map_remove(&job->thread_places, (uint64_t)thread.tid);
            continue;
        }
        job->threads.items[kept++] = thread;
        *map_find(&job->thread_places, (uint64_t)thread.tid) = kept;
    }
    job->threads.count = kept;
}

void job_threads_free(struct job_threads *job)
{
    ARRAY_FREE(&job->threads);
    ARRAY_FREE(&job->processes);
    ARRAY_FREE(&job->pids);
    ARRAY_FREE(&job->traced);
    map_free(&job->thread_places);
    map_free(&job->process_places);
}
