#include "capture/stacks/rounds.h"

#include "base/clock.h"
#include "capture/stacks/pace.h"
#include "capture/stacks/sampled_process.h"
#include "system/process.h"
#include "system/process_tree.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_ARRIVALS = 8192, MOST_PROCESSES = 4096, MOST_GENERATIONS = 32 };
enum { MOST_WAITING_BYTES = 16 << 20, PAUSE_PER_PEEK_COST = 1000 };

#define PEEK_INTERVAL_NS (1500 * NS_PER_MS)

typedef ARRAY(struct arrival) arrival_list;

struct rounds {
    struct rounds_settings settings;
    pthread_t thread;
    pthread_mutex_t lock; /* for the next four */
    pthread_cond_t bell;
    arrival_list arrivals;
    bool is_idle, must_stop;

    ARRAY(struct sampled_process *) processes;
    bool proc_has_our_pids;
    struct pace pace;
    int64_t peek_cpu_ns, peek_cost_ns; /* of all peeks, and of the last */
    struct sampling sampling;
};

static struct sampled_process *find(const struct rounds *rounds, pid_t pid)
{
    for (size_t i = rounds->processes.count; i-- > 0;)
        if (rounds->processes.items[i]->group.pid == pid)
            return rounds->processes.items[i];
    return NULL;
}

/* A pid from another namespace is somebody else's here. An orphan is known by its environment. */
static bool belongs_to_job(struct rounds *rounds, pid_t pid)
{
    struct buffer *scratch = &rounds->sampling.scratch;
    struct process_stat stat = {.parent_pid = pid};
    for (int i = 0; i < MOST_GENERATIONS && stat.parent_pid > 1; i++) {
        if (stat.parent_pid == rounds->settings.root || find(rounds, stat.parent_pid))
            return true;
        if (!process_read_stat(stat.parent_pid, scratch, &stat))
            break;
    }
    const char *name = rounds->settings.channel_name;
    return process_read_environment(pid, scratch) &&
           memmem(scratch->bytes, scratch->size, name, strlen(name));
}

static struct sampled_process *add(struct rounds *rounds, const struct arrival *arrival,
                                   const struct sampled_process *parent)
{
    if (!rounds->proc_has_our_pids) {
        outbox_note_trouble(rounds->settings.outbox, TROUBLE_TOO_MANY, arrival->pid,
                            "the proc file system is that of another pid namespace");
        return NULL;
    }
    if (!parent && !belongs_to_job(rounds, arrival->pid))
        return NULL;
    if (rounds->processes.count >= MOST_PROCESSES) {
        outbox_note_trouble(rounds->settings.outbox, TROUBLE_TOO_MANY, arrival->pid,
                            "only 4,096 processes are sampled at a time");
        return NULL;
    }
    if (!ARRAY_RESERVE(&rounds->processes, rounds->processes.count + 1))
        return NULL;
    int64_t rank =
        parent && arrival->is_forked ? parent->group.rank : process_placement(arrival->pid).rank;
    struct sampled_process *process = sampled_process_new(arrival->pid, rank, arrival->time_ns);
    if (process)
        rounds->processes.items[rounds->processes.count++] = process;
    return process;
}

static void meet(struct rounds *rounds, const struct arrival *arrival)
{
    struct sampled_process *process = find(rounds, arrival->pid);
    struct process_stat stat = {0};
    if (!process && rounds->proc_has_our_pids &&
        !process_read_stat(arrival->pid, &rounds->sampling.scratch, &stat))
        return;
    struct sampled_process *parent = find(rounds, stat.parent_pid);
    process = process ?: add(rounds, arrival, parent);
    /* A fork or a first mark is a sign that the imports are over. */
    if (parent)
        parent->rests_until_ns = 0;
    if (process)
        process->rests_until_ns = 0;
    if (process && arrival->kind == ANNOUNCED) {
        sampled_process_take_notice(&rounds->sampling, process, arrival->notice,
                                    arrival->is_forked);
    } else if (process && arrival->kind == SENDS_MARKS) {
        process->sends_marks = true;
        process->group.rank = arrival->rank;
    }
}

static void look_at_all(struct rounds *rounds)
{
    size_t kept = 0;
    for (size_t i = 0; i < rounds->processes.count; i++) {
        struct sampled_process *process = rounds->processes.items[i];
        if (sampled_process_look(&rounds->sampling, process))
            rounds->processes.items[kept++] = process;
        else
            sampled_process_end(&rounds->sampling, process);
    }
    rounds->processes.count = kept;
}

/* In an old job the rounds are far apart, to save room in the trace. Those who watch the job still
 * want to know what it is doing now. */
static void peek_at_all(struct rounds *rounds)
{
    int64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    for (size_t i = 0; i < rounds->processes.count; i++) {
        struct sampled_process *process = rounds->processes.items[i];
        if (process->looks == 0)
            sampled_process_look(&rounds->sampling, process);
        for (size_t j = 0; j < process->threads.count; j++)
            sampled_thread_peek(&rounds->sampling, &process->group, process->threads.items[j]);
    }
    rounds->peek_cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
    rounds->peek_cpu_ns += rounds->peek_cost_ns;
}

/* On busy cores a thread with the usual slice would often run only once the job's thread had gone
 * to sleep, and so see too much sleep. From Linux 6.12 a short slice lets it in at once. */
static void ask_for_short_slices(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_ns, deadline_ns, period_ns;
    } settings = {0};
    if (syscall(SYS_sched_getattr, 0, &settings, sizeof settings, 0) == 0 &&
        settings.policy == SCHED_OTHER) {
        settings.slice_ns = 600 * NS_PER_US;
        syscall(SYS_sched_setattr, 0, &settings, 0);
    }
}

/* When the first process needs a look, on the monotonic clock. */
static int64_t end_of_rest_ns(const struct rounds *rounds)
{
    int64_t first_ns = INT64_MAX / 2;
    for (size_t i = 0; i < rounds->processes.count; i++)
        first_ns = MIN(first_ns, rounds->processes.items[i]->rests_until_ns);
    return rounds->settings.origin_ns + first_ns;
}

static bool sleep_until(struct rounds *rounds, int64_t time_ns)
{
    const struct timespec time = timespec_from_ns(time_ns);
    return pthread_cond_timedwait(&rounds->bell, &rounds->lock, &time) != 0;
}

/* Swaps `arrivals`, which is empty, for those that came meanwhile. False if the thread must stop.
 */
static bool pause_until(struct rounds *rounds, int64_t due_ns, arrival_list *arrivals)
{
    int64_t rest_ns = end_of_rest_ns(rounds);
    pthread_mutex_lock(&rounds->lock);
    rounds->is_idle = rest_ns > due_ns;
    while (!rounds->must_stop &&
           !sleep_until(rounds, rounds->arrivals.count == 0 ? MAX(rest_ns, due_ns) : due_ns))
        continue;
    rounds->is_idle = false;
    arrival_list emptied = *arrivals;
    *arrivals = rounds->arrivals;
    rounds->arrivals = emptied;
    bool goes_on = !rounds->must_stop;
    pthread_mutex_unlock(&rounds->lock);
    return goes_on;
}

static void *run(void *context)
{
    struct rounds *rounds = context;
    struct sampling *sampling = &rounds->sampling;
    pthread_setname_np(pthread_self(), "stack-sampler");
    ask_for_short_slices();
    arrival_list arrivals = {0};
    for (int64_t due_ns = 0, peek_ns = 0; pause_until(rounds, MIN(due_ns, peek_ns), &arrivals);
         arrivals.count = 0) {
        for (size_t i = 0; i < arrivals.count; i++)
            meet(rounds, &arrivals.items[i]);
        bool is_peek = peek_ns < due_ns;
        if (sampling->outbox->waiting_bytes < MOST_WAITING_BYTES)
            (is_peek ? peek_at_all : look_at_all)(rounds);
        int64_t now_ns = clock_monotonic_ns();
        peek_ns = now_ns + MAX(PEEK_INTERVAL_NS, PAUSE_PER_PEEK_COST * rounds->peek_cost_ns);
        if (is_peek)
            continue;
        struct pace_totals totals = {now_ns - sampling->origin_ns, sampling->job_cpu_ns,
                                     clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - rounds->peek_cpu_ns,
                                     sampling->outbox->total_bytes};
        due_ns = now_ns + pace_next_pause_ns(&rounds->pace, totals);
        sampling->usual_pause_ns = rounds->pace.usual_ns;
    }
    for (size_t i = 0; i < rounds->processes.count; i++)
        sampled_process_end(sampling, rounds->processes.items[i]);
    ARRAY_FREE(&arrivals);
    return NULL;
}

static void free_rounds(struct rounds *rounds)
{
    pthread_mutex_destroy(&rounds->lock);
    pthread_cond_destroy(&rounds->bell);
    ARRAY_FREE(&rounds->arrivals);
    ARRAY_FREE(&rounds->processes);
    stack_namer_free(&rounds->sampling.namer);
    buffer_free(&rounds->sampling.scratch);
    free(rounds);
}

struct rounds *rounds_start(const struct rounds_settings *settings)
{
    enum { DESCRIPTORS_LEFT_ALONE = 128 };
    struct rounds *rounds = calloc(1, sizeof *rounds);
    if (!rounds)
        return NULL;
    rounds->settings = *settings;
    rounds->proc_has_our_pids = process_own_pid_in_proc() == getpid();
    rounds->pace.random.state = random_id();
    struct sampling *sampling = &rounds->sampling;
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    sampling->spare_descriptors =
        ((int64_t)MIN(limit.rlim_cur, INT_MAX) - DESCRIPTORS_LEFT_ALONE) / 2;
    sampling->origin_ns = settings->origin_ns;
    sampling->outbox = sampling->namer.outbox = settings->outbox;
    sampling->namer.last_id = settings->last_id;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&rounds->bell, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&rounds->lock, NULL);
    int failure = pthread_create(&rounds->thread, NULL, run, rounds);
    if (failure) {
        free_rounds(rounds);
        errno = failure;
        return NULL;
    }
    return rounds;
}

void rounds_tell(struct rounds *rounds, const struct arrival *arrival)
{
    pthread_mutex_lock(&rounds->lock);
    struct arrival *slot =
        rounds->arrivals.count < MOST_ARRIVALS ? ARRAY_PUSH(&rounds->arrivals) : NULL;
    if (slot)
        *slot = *arrival;
    if (rounds->is_idle)
        pthread_cond_signal(&rounds->bell);
    pthread_mutex_unlock(&rounds->lock);
}

void rounds_stop(struct rounds *rounds)
{
    pthread_mutex_lock(&rounds->lock);
    rounds->must_stop = true;
    pthread_cond_signal(&rounds->bell);
    pthread_mutex_unlock(&rounds->lock);
    pthread_join(rounds->thread, NULL);
    free_rounds(rounds);
}
