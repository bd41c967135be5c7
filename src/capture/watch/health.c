#include "capture/watch/health.h"

#include "base/clock.h"
#include "system/machine.h"
#include "system/process.h"
#include "system/process_io.h"

#include <unistd.h>

/* A longer time between two checks means that the recorder was stopped, and the job with it. */
#define LONGEST_CHECK_NS (3 * NS_PER_SECOND)
#define KILLS_INTERVAL_NS (5 * NS_PER_SECOND)
/* Less than these is a heartbeat, or a thread that polls. */
#define LEAST_CORE_SHARE 0.05
#define LEAST_BYTES_PER_SECOND 2048

enum { OVERDUE_STEPS = 20, PAUSE_PER_COST = 500 };

struct progress_made {
    int64_t cpu_ns;
    uint64_t bytes;
};

struct process_health *health_of(struct health *health, int64_t pid)
{
    for (size_t i = 0; i < health->list.count; i++)
        if (health->list.items[i].pid == pid)
            return &health->list.items[i];
    return NULL;
}

int64_t health_memory_kill_ns(struct health *health, int64_t now_ns)
{
    uint64_t kills = machine_out_of_memory_kills();
    if (kills > health->memory_kills && health->kills_read_ns > 0)
        health->memory_kill_ns = now_ns;
    health->memory_kills = kills;
    health->kills_read_ns = now_ns;
    return health->memory_kill_ns;
}

static void note_zombies(struct job_threads *job, int64_t now_ns)
{
    struct buffer scratch = {0};
    for (size_t i = 0; i < job->processes.count; i++) {
        struct job_process *known = &job->processes.items[i];
        struct process_stat stat;
        struct process_info info;
        if (!known->ending.time_ns && process_read_stat((pid_t)known->pid, &scratch, &stat) &&
            stat.is_zombie && process_describe((pid_t)known->pid, &info) && info.has_ended)
            known->ending = (struct process_ending){now_ns, stat.wait_status};
    }
    buffer_free(&scratch);
}

/* The tracer misses static programs, and the end of a child that nobody has waited for. On a host
 * with many processes a listing takes long, so they get rarer. */
static void list_processes(struct health *health, int64_t now_ns)
{
    if (now_ns < health->next_listing_ns)
        return;
    int64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    process_tree_list(health->root, getpid(), &health->tree);
    note_zombies(health->job, now_ns);
    int64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
    health->next_listing_ns = now_ns + MIN(PAUSE_PER_COST * cost_ns, health->least_ns / 3);
}

static void add_progress(struct health *health, pid_t pid, struct progress_made *made)
{
    struct buffer scratch = {0};
    struct process_stat stat;
    clockid_t clock;
    struct timespec used;
    if (process_read_stat(pid, &scratch, &stat) && clock_getcpuclockid(pid, &clock) == 0 &&
        clock_gettime(clock, &used) == 0)
        made->cpu_ns += stat.reaped_ns + used.tv_sec * NS_PER_SECOND + used.tv_nsec;
    buffer_free(&scratch);
    int counters = process_io_open(pid);
    made->bytes += (uint64_t)MAX(process_io_read(counters).storage_bytes_read, 0);
    if (counters >= 0)
        close(counters);
    const struct job_process *known = job_threads_process(health->job, pid);
    made->bytes += known ? known->bytes : 0;
}

/* Of `top` and all below it but other ranks. False if that is not one of the job's processes, as a
 * pid from another namespace is not. */
static bool measure(struct health *health, int64_t top, struct progress_made *made)
{
    struct map below = {0};
    *made = (struct progress_made){0};
    for (size_t i = 0; i < health->tree.count; i++) {
        const struct process_info *info = &health->tree.items[i];
        const struct job_process *known = job_threads_process(health->job, info->pid);
        if ((info->pid == top ||
             (map_find(&below, (uint64_t)info->parent_pid) && !(known && known->steps))) &&
            map_insert(&below, (uint64_t)info->pid))
            add_progress(health, info->pid, made);
    }
    bool is_found = below.count > 0;
    map_free(&below);
    return is_found;
}

static bool differ_by(double left, double right, double least)
{
    return left - right > least || right - left > least;
}

/* A sum also falls, when a process leaves it. */
static void follow_progress(struct process_health *own, struct progress_made now, int64_t window_ns)
{
    double least_bytes = LEAST_BYTES_PER_SECOND * seconds_from_ns(window_ns);
    bool reads = differ_by((double)now.bytes, (double)own->bytes_at_unread, least_bytes);
    if (reads) {
        own->bytes_at_unread = now.bytes;
        own->unread_ns = 0;
    }
    if (reads || differ_by((double)now.cpu_ns, (double)own->quiet_cpu_ns,
                           LEAST_CORE_SHARE * (double)window_ns)) {
        own->quiet_cpu_ns = now.cpu_ns;
        own->quiet_ns = own->counted_quiet_ns = 0;
    }
    /* A job that only polls must not add up to progress. */
    if (own->quiet_ns - own->counted_quiet_ns >= window_ns) {
        own->quiet_cpu_ns = now.cpu_ns;
        own->counted_quiet_ns = own->quiet_ns;
    }
}

static size_t count_workers(struct job_threads *job, const struct job_process *process)
{
    size_t count = 0;
    for (size_t i = 0; i < job->threads.count; i++)
        count += job_threads_works_for(job, &job->threads.items[i], process->pid);
    return count;
}

static enum trainer_state judge(struct health *health, const struct job_process *process,
                                struct process_health *own, int64_t limit_ns, int64_t now_ns)
{
    struct job_threads *job = health->job;
    const struct watched_thread *loop = job_threads_find(job, process->loop_tid);
    const struct watched_thread *blamed = stall_find_thread(job, process);
    struct thread_view view = thread_view_of(job, loop);
    bool waits = process->wait_tid || (loop && loop->waits_for);
    /* While it waits for a worker that is at work, nothing else that it does is progress. */
    struct thread_view blamed_view = thread_view_of(job, blamed);
    bool is_on_worker = waits && blamed && blamed->is_worker && !blamed_view.is_in_queue;
    struct progress_made made;
    list_processes(health, now_ns);
    if (!measure(health, is_on_worker ? blamed->pid : process->pid, &made))
        return TRAINER_IS_BUSY;
    follow_progress(own, made, limit_ns / 2);
    if (own->overdue_ns < limit_ns)
        return TRAINER_GOES_ON;
    /* A rank that waits for a GPU may spin. */
    if (own->words.cause == STALL_IN_COLLECTIVE && loop &&
        now_ns - loop->unchanged_since_ns >= limit_ns / 2)
        return TRAINER_IN_COLLECTIVE;
    /* Once it has stalled, a moment on a core does not end that. */
    bool runs =
        blamed && blamed->activity == ACTIVITY_RUNNING && own->stalled_step_ns != own->step_ns;
    if (own->quiet_ns < limit_ns / 2 || runs) {
        bool is_mid_pass = process->batches_in_pass > (int64_t)count_workers(job, process);
        return waits && is_mid_pass && own->unread_ns >= limit_ns && own->overdue_ns >= 2 * limit_ns
                   ? TRAINER_IS_STARVED
                   : TRAINER_IS_BUSY;
    }
    if (waits)
        return TRAINER_IS_STARVED;
    /* Outside any loop, training is over. */
    return process->open_passes > 0 || view.is_in_loop ? TRAINER_IS_STUCK : TRAINER_IS_BUSY;
}

static void check_process(struct health *health, struct job_process *process,
                          struct process_health *own, int64_t elapsed_ns, int64_t now_ns)
{
    if (process->last_step_ns != own->step_ns) {
        /* A pause that ended by itself is one of this job's habits. */
        bool was_stalled = own->stalled_step_ns == own->step_ns;
        int64_t longest_ns = MAX(own->longest_stall_ns, was_stalled ? own->overdue_ns : 0);
        *own = (struct process_health){own->pid, .step_ns = process->last_step_ns,
                                       .longest_stall_ns = longest_ns,
                                       .stalled_step_ns = own->stalled_step_ns};
        elapsed_ns = MIN(now_ns - process->last_step_ns, LONGEST_CHECK_NS);
    }
    own->usual_ns = process->step_count > 2 ? (process->last_step_ns - process->first_step_ns) /
                                                  (process->step_count - 2)
                                            : NOT_KNOWN;
    own->overdue_ns += elapsed_ns;
    own->quiet_ns += elapsed_ns;
    own->unread_ns += elapsed_ns;
    own->words = (struct stall_words){0};
    if (process->ending.time_ns) {
        own->state = TRAINER_HAS_ENDED;
        own->words = stall_explain_death(health->job, process, health->memory_kill_ns);
        return;
    }
    bool is_in_collective =
        (process->rank >= 0 || health->list.count > 1) && !process->wait_tid &&
        thread_view_of(health->job, job_threads_find(health->job, process->loop_tid))
            .is_in_collective;
    int64_t limit_ns =
        MAX(MAX(health->least_ns, OVERDUE_STEPS * own->usual_ns), 2 * own->longest_stall_ns);
    own->state = TRAINER_GOES_ON;
    if (health->least_ns == 0 || own->overdue_ns < limit_ns / 4)
        return;
    own->words.cause = is_in_collective ? STALL_IN_COLLECTIVE : 0;
    own->state = judge(health, process, own, limit_ns, now_ns);
    if (own->state < TRAINER_IN_COLLECTIVE)
        return;
    own->stalled_step_ns = own->step_ns;
    process->resumed_ns = 0;
    own->words = stall_explain(health->job, process, health->memory_kill_ns);
    own->words.cause = is_in_collective ? STALL_IN_COLLECTIVE : own->words.cause;
}

void health_check(struct health *health, int64_t now_ns)
{
    int64_t elapsed_ns = MIN(now_ns - health->checked_ns, LONGEST_CHECK_NS);
    health->checked_ns = now_ns;
    if (!health->kills_read_ns || now_ns - health->kills_read_ns >= KILLS_INTERVAL_NS)
        health_memory_kill_ns(health, now_ns);
    for (size_t i = health->list.count; i-- > 0;) {
        const struct job_process *process =
            job_threads_process(health->job, health->list.items[i].pid);
        if (!process || !process->steps)
            health->list.items[i] = health->list.items[--health->list.count];
    }
    for (size_t i = 0; i < health->job->processes.count; i++) {
        struct job_process *process = &health->job->processes.items[i];
        struct process_health *own =
            process->steps ? health_of(health, process->pid) ?: ARRAY_PUSH(&health->list) : NULL;
        if (!own)
            continue;
        own->pid = process->pid;
        check_process(health, process, own, elapsed_ns, now_ns);
    }
}

void health_free(struct health *health)
{
    ARRAY_FREE(&health->list);
    ARRAY_FREE(&health->tree);
}
