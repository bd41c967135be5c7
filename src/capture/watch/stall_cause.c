#include "capture/watch/stall_cause.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/units.h"
#include "system/process.h"
#include "system/process_files.h"
#include "system/thread_watch.h"

#include <inttypes.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* Batches that were made ahead still come for this long after a worker has died. */
#define QUEUED_NS (30 * NS_PER_SECOND)
#define NEAR_NS (15 * NS_PER_SECOND)

#define SAY(words, ...) \
    snprintf((words)->description + strlen((words)->description), \
             sizeof(words)->description - strlen((words)->description), __VA_ARGS__)

static void say_who(struct stall_words *words, struct job_threads *job, int64_t pid, int64_t tid)
{
    const struct watched_thread *thread = job_threads_find(job, tid);
    const struct watched_thread *first = job_threads_find(job, pid);
    const struct job_process *process = job_threads_process(job, pid);
    bool steps = process && process->steps;
    if (steps && tid == process->loop_tid)
        SAY(words, "The training thread");
    else if (first && first->worker_number >= 0)
        SAY(words, "%sorker %" PRId64, tid == pid ? "W" : "A thread of w", first->worker_number);
    else if (thread && thread->is_worker)
        SAY(words, "A worker");
    else
        SAY(words, "%s", steps ? "A background thread" : "A child process");
    SAY(words, " (pid %" PRId64 ")", pid);
}

/* The job may have mounts of its own. */
static void say_shared_memory(struct stall_words *words, int64_t pid)
{
    struct statvfs room;
    if (statvfs(process_rooted_path((pid_t)pid, "/dev/shm").text, &room) == 0)
        SAY(words, " /dev/shm, through which batches pass, has %s free of %s.",
            units_bytes(room.f_bavail * room.f_frsize).text,
            units_bytes(room.f_blocks * room.f_frsize).text);
}

const struct job_process *stall_find_death(struct job_threads *job,
                                           const struct job_process *process, int64_t since_ns)
{
    const struct job_process *last = NULL;
    for (size_t i = 0; i < job->processes.count; i++) {
        const struct job_process *other = &job->processes.items[i];
        if (other != process && other->ending.time_ns > MAX(since_ns, process->began_ns) &&
            job_threads_has_failed(job, other) &&
            (!last || other->ending.time_ns > last->ending.time_ns) &&
            job_threads_descends(job, other->pid, process->pid))
            last = other;
    }
    return last;
}

struct stall_words stall_explain_death(struct job_threads *job, const struct job_process *dead,
                                       int64_t memory_kill_ns)
{
    struct stall_words words = {STALL_DIED};
    int status = dead->ending.status;
    say_who(&words, job, dead->pid, dead->steps ? dead->loop_tid : dead->pid);
    if (status < 0)
        SAY(&words, " has ended.");
    else if (WIFSIGNALED(status))
        SAY(&words, " was killed by signal %d (%s).", WTERMSIG(status),
            strsignal(WTERMSIG(status)));
    else
        SAY(&words, " ended with status %d.", WEXITSTATUS(status));
    int number = status > 0 && WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (number == SIGKILL && memory_kill_ns > 0 &&
        llabs(memory_kill_ns - dead->ending.time_ns) < NEAR_NS) {
        words.cause = STALL_NO_MEMORY;
        SAY(&words, " The kernel killed a process for lack of memory at that time.");
    } else if (number == SIGBUS) {
        words.cause = STALL_NOT_HANDED_OVER;
        say_shared_memory(&words, dead->parent_pid);
    }
    return words;
}

/* A logger sleeps beside the loader, and a thread that waits for a result is not the cause. */
static int suspicion_of(const struct watched_thread *thread, const struct thread_view *view)
{
    bool is_in_call = thread->activity == ACTIVITY_FILE || thread->activity == ACTIVITY_PAGE_FAULT;
    if (!view->is_known || view->is_in_queue || !(view->is_in_own_code || is_in_call))
        return 0;
    return thread->activity == ACTIVITY_SLEEP ? 1 : 2;
}

/* Among the other threads of its process, and those below that. */
static const struct watched_thread *find_helper(struct job_threads *job,
                                                const struct watched_thread *waiter)
{
    const struct watched_thread *helper = waiter;
    int most = 0;
    for (size_t i = 0; i < job->threads.count; i++) {
        const struct watched_thread *thread = &job->threads.items[i];
        const struct job_process *process = job_threads_process(job, thread->pid);
        if (thread == waiter || !process || process->ending.time_ns ||
            !job_threads_descends(job, thread->pid, waiter->pid))
            continue;
        struct thread_view view = thread_view_of(job, thread);
        if (suspicion_of(thread, &view) > most) {
            most = suspicion_of(thread, &view);
            helper = thread;
        }
    }
    return helper;
}

/* Of those at work, the one that has gone longest without finishing a batch. Or else the one whose
 * batch is due and never arrived. */
static const struct watched_thread *find_worker(struct job_threads *job,
                                                const struct job_process *process)
{
    const struct watched_thread *worker = NULL;
    bool found_works = false;
    for (size_t i = 0; i < job->threads.count; i++) {
        const struct watched_thread *thread = &job->threads.items[i];
        if (!job_threads_works_for(job, thread, process->pid))
            continue;
        struct thread_view view = thread_view_of(job, thread);
        bool works = view.is_known && !thread_is_idle(&view);
        if (!works && (found_works || !view.is_known || !thread->has_untaken_batch))
            continue;
        if (!worker || works != found_works ||
            (works ? thread->made_ns < worker->made_ns : thread->turn < worker->turn))
            worker = thread;
        found_works |= works;
    }
    return worker;
}

const struct watched_thread *stall_find_thread(struct job_threads *job,
                                               const struct job_process *process)
{
    const struct watched_thread *thread =
        job_threads_find(job, process->wait_tid ?: process->loop_tid);
    struct thread_view view = thread_view_of(job, thread);
    if (!view.is_known)
        return NULL;
    if (process->wait_tid && (view.is_in_queue || !view.is_in_own_code))
        thread = find_worker(job, process) ?: thread;
    view = thread_view_of(job, thread);
    bool is_idle_worker = thread->is_worker && thread_is_idle(&view);
    /* A library's native threads call back into Python, and have no queue that a stack shows. */
    bool is_on_others =
        view.is_in_queue || (process->wait_tid && !thread->is_worker && !view.is_in_own_code &&
                             thread->activity == ACTIVITY_LOCK);
    return is_on_others && !is_idle_worker ? find_helper(job, thread) : thread;
}

static const char *path_of(struct job_threads *job, uint32_t file)
{
    const struct path_finder *paths = &job->sums->calls.paths;
    return paths->find(paths->context, file);
}

static bool takes_descriptor(int64_t call)
{
    return call == SYS_read || call == SYS_pread64 || call == SYS_readv || call == SYS_preadv ||
           call == SYS_write || call == SYS_pwrite64 || call == SYS_fsync || call == SYS_flock ||
           call == SYS_fcntl;
}

static void say_file(struct stall_words *words, struct job_threads *job,
                     const struct watched_thread *thread, const struct thread_call *call)
{
    char name[PATH_MAX] = "";
    if (takes_descriptor(call->number))
        process_descriptor_name((pid_t)thread->pid, (int)call->arguments[0], name);
    const char *peer =
        thread->last_socket == NO_FILE ? NULL : strstr(path_of(job, thread->last_socket), "->");
    if (name[0] == '/')
        SAY(words, ", on %.200s", path_name(name));
    else if (thread->activity == ACTIVITY_NETWORK && peer)
        SAY(words, ", with a connection to %.64s open", peer + strlen("->"));
    else if (thread->open_file != NO_FILE)
        SAY(words, ", with %.200s open", path_name(path_of(job, thread->open_file)));
}

/* A lock that is private to a process, and has no time limit, can be released only by one of its
 * own threads. A fork copies the lock as it is, but not the thread that holds it. */
static bool waits_for_inherited_lock(const struct watched_thread *thread,
                                     const struct thread_call *call, struct job_threads *job)
{
    struct buffer scratch = {0};
    struct process_stat stat;
    bool is_forked = process_read_stat((pid_t)thread->pid, &scratch, &stat) && stat.is_forked;
    buffer_free(&scratch);
    if (!is_forked || thread->activity != ACTIVITY_LOCK || call->number != SYS_futex ||
        !(call->arguments[1] & FUTEX_PRIVATE_FLAG) || call->arguments[3] != 0)
        return false;
    for (size_t i = 0; i < job->threads.count; i++) {
        const struct watched_thread *other = &job->threads.items[i];
        if (other == thread || other->pid != thread->pid)
            continue;
        if (thread_view_of(job, other).is_in_own_code)
            return false;
    }
    struct thread_view view = thread_view_of(job, thread);
    return !view.is_in_queue && view.site[0];
}

static enum stall_cause cause_of(enum thread_activity activity)
{
    switch (activity) {
    case ACTIVITY_RUNNING:
        return STALL_COMPUTING;
    case ACTIVITY_FILE:
    case ACTIVITY_PAGE_FAULT:
        return STALL_IN_READ;
    case ACTIVITY_NETWORK:
        return STALL_IN_REQUEST;
    default:
        return STALL_BLOCKED;
    }
}

static void say_state(struct stall_words *words, struct job_threads *job,
                      const struct watched_thread *thread, const struct thread_view *view)
{
    struct thread_watch watch = thread_watch_start((pid_t)thread->pid, (pid_t)thread->tid, false);
    struct thread_call call = {CALL_NONE_ASLEEP};
    struct buffer scratch = {0};
    thread_watch_read_call(&watch, &call);
    char state = thread_watch_read_state(&watch, &scratch);
    buffer_free(&scratch);
    thread_watch_stop(&watch);
    if (state == 'T') {
        words->cause = STALL_STOPPED;
        SAY(words, " has been stopped by a signal.");
        return;
    }
    words->cause = cause_of(thread->activity);
    SAY(words, " is %s", view->doing);
    if (view->site[0])
        SAY(words, " (%.200s)", path_name(view->site));
    say_file(words, job, thread, &call);
    SAY(words, ".");
    if (waits_for_inherited_lock(thread, &call, job)) {
        words->cause = STALL_FORKED_LOCK;
        SAY(words, " No other thread of this forked process runs your code, so the lock may have "
                   "been held at the fork.");
    }
}

struct stall_words stall_explain(struct job_threads *job, const struct job_process *process,
                                 int64_t memory_kill_ns)
{
    struct stall_words words = {STALL_BLOCKED};
    const struct watched_thread *thread = stall_find_thread(job, process);
    struct thread_view view = thread_view_of(job, thread);
    const struct job_process *dead =
        stall_find_death(job, process, process->last_step_ns - QUEUED_NS);
    if (dead && (!thread || view.is_in_queue))
        return stall_explain_death(job, dead, memory_kill_ns);
    if (!thread) {
        say_who(&words, job, process->pid, process->loop_tid);
        SAY(&words, " uses no CPU time and moves no bytes. It has no samples to say why.");
        return words;
    }
    say_who(&words, job, thread->pid, thread->tid);
    if (thread->is_worker && thread_is_idle(&view)) {
        words.cause = STALL_NOT_HANDED_OVER;
        SAY(&words, " made a batch that never arrived, and is idle.");
        say_shared_memory(&words, thread->pid);
        return words;
    }
    say_state(&words, job, thread, &view);
    snprintf(words.site, sizeof words.site, "%s", view.site);
    return words;
}
