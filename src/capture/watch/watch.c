#include "capture/watch/watch.h"

#include "base/clock.h"
#include "capture/watch/publisher.h"
#include "capture/watch/status_maker.h"
#include "system/launchers.h"
#include "system/process.h"
#include "trace/side_files.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define TICK_NS NS_PER_SECOND
#define TAIL_INTERVAL_NS (2 * NS_PER_SECOND)
/* A worker that was killed this shortly before the job failed is why it did. */
#define FATAL_NS (30 * NS_PER_SECOND)

/* The tail takes at most this part of a core, and this many bytes a second. */
enum { PAUSE_PER_TAIL_COST = 300, TAIL_BYTES_PER_SECOND = 64 << 10 };
enum { TICKS_PER_STALL = 8, TICKS_PER_PRUNING = 2, NOTES_PER_STALL = 10 };

struct watch {
    struct watch_settings settings;
    const struct channel *channel;
    uint64_t pid_namespace;
    struct job_sums *sums;
    struct job_threads job;
    struct health health;
    struct status_maker maker;
    struct publisher *publisher;
    struct publication publication;
    uint64_t ticks;
    int64_t next_tick_ns, next_tail_ns;
    bool has_finished;

    bool is_stalled;
    struct told_stall told;
    struct stall_record stall; /* as it was last noted */
};

static const char *find_path(void *intake, uint32_t file)
{
    return intake_stored_path(intake, file);
}

static void saw_record(void *job, const struct record *record)
{
    job_threads_take(job, record);
}

static void saw_operations(void *job, const struct operation *operations, size_t count)
{
    job_threads_take_calls(job, operations, count);
}

struct watch *watch_start(struct watch_settings settings)
{
    if (rank_is_within_node(settings.rank))
        settings.rank -= RANK_WITHIN_NODE;
    struct watch *watch = calloc(1, sizeof *watch);
    struct job_sums *sums = job_sums_new((struct path_finder){find_path, settings.intake});
    struct publisher *publisher = publisher_new(settings.options, settings.trace, settings.rank);
    if (!watch || !sums || !publisher) {
        free(watch);
        job_sums_free(sums);
        publisher_free(publisher, "", false);
        return NULL;
    }
    watch->settings = settings;
    watch->publisher = publisher;
    watch->job.sums = watch->sums = sums;
    sums->saw_record = saw_record;
    sums->saw_operations = saw_operations;
    sums->context = &watch->job;
    watch->health =
        (struct health){&watch->job, 0, ns_from_seconds(settings.options->stall_seconds)};
    watch->maker = (struct status_maker){&watch->job, &watch->health, settings.host, settings.rank};
    watch->pid_namespace = process_own_pid_namespace();
    watch->next_tick_ns = TICK_NS / 2;
    trace_writer_summarise(settings.intake->writer, &sums->summariser, settings.recorders);
    return watch;
}

void watch_follow(struct watch *watch, pid_t root, const struct channel *channel)
{
    if (!watch)
        return;
    watch->health.root = root;
    watch->channel = channel;
}

static bool exists(pid_t pid, pid_t tid)
{
    return (tid ? syscall(SYS_tgkill, pid, tid, 0) : kill(pid, 0)) == 0 || errno != ESRCH;
}

static void add_record(struct watch *watch, struct record record)
{
    trace_writer_add_record(watch->settings.intake->writer, &record);
}

/* So that the wait counts even if the recorder is killed in it. */
static void note_open_wait(struct watch *watch, struct open_wait_record wait)
{
    __auto_type known = &watch->sums->waits.open_waits.list;
    for (size_t i = 0; i < known->count; i++)
        if (memcmp(&known->items[i], &wait, sizeof wait) == 0)
            return;
    add_record(watch, (struct record){RECORD_OPEN_WAIT, .open_wait = wait});
}

/* The job can write anything into the channel. */
static void read_waits(struct watch *watch, int64_t now_ns)
{
    for (size_t i = 0; i < watch->job.processes.count; i++)
        watch->job.processes.items[i].wait_tid = 0;
    uint32_t used = watch->channel ? watch->channel->waits_used : 0;
    for (uint32_t i = 0; i < MIN(used, CHANNEL_WAITS); i++) {
        const struct channel_wait *slot = &watch->channel->waits[i];
        int64_t loader = slot->loader, since_ns = slot->since_ns;
        if (loader <= 0 || since_ns < watch->settings.origin_ns || slot->until_ns != 0)
            continue;
        struct record_origin origin = {MIN(since_ns - watch->settings.origin_ns, now_ns), slot->pid,
                                       slot->tid, slot->rank};
        struct job_process *process = job_threads_process(&watch->job, origin.pid);
        if (!process || process->ending.time_ns || process->wait_tid == process->loop_tid)
            continue;
        process->wait_tid = origin.tid;
        process->wait_since_ns = origin.time_ns;
        if (now_ns - origin.time_ns >= TICK_NS)
            note_open_wait(watch, (struct open_wait_record){origin, loader});
    }
}

static void note_stall(struct watch *watch, int64_t end_ns, bool has_ended)
{
    watch->stall.length_ns = end_ns - watch->stall.origin.time_ns;
    watch->stall.has_ended = has_ended;
    add_record(watch, (struct record){RECORD_STALL, .stall = watch->stall});
    trace_writer_flush(watch->settings.intake->writer);
    watch->next_tail_ns = 0;
    watch->is_stalled = !has_ended;
    if (has_ended)
        publisher_end_stall(watch->publisher);
}

static void begin_stall(struct watch *watch, int64_t now_ns)
{
    const struct told_stall *told = &watch->told;
    const struct job_process *process = job_threads_process(&watch->job, told->pid);
    const struct process_health *health = health_of(&watch->health, told->pid);
    if (!process || !health) {
        publisher_end_stall(watch->publisher);
        return;
    }
    watch->stall = (struct stall_record){
        {health->stalled_step_ns, process->pid, process->loop_tid, process->rank},
        .is_wait = told->is_wait,
        .cause = told->cause,
        .description = told->description,
        .site = told->site,
    };
    note_stall(watch, now_ns, false);
}

/* `is_over` says that the job has ended, and `went_well` how. */
static void follow_stall(struct watch *watch, int64_t now_ns, bool is_over, bool went_well)
{
    if (!watch->is_stalled && publisher_take_stall(watch->publisher, &watch->told))
        begin_stall(watch, now_ns);
    if (!watch->is_stalled)
        return;
    const struct stall_record *stall = &watch->stall;
    const struct job_process *process = job_threads_process(&watch->job, stall->origin.pid);
    if (process && process->last_step_ns > stall->origin.time_ns)
        note_stall(watch, MIN(process->resumed_ns, now_ns), true);
    else if (!process || is_over)
        note_stall(watch, now_ns, went_well || !process);
    else if (!process->ending.time_ns && now_ns - stall->origin.time_ns - stall->length_ns >=
                                             MAX(stall->length_ns / NOTES_PER_STALL, TICK_NS))
        note_stall(watch, now_ns, false);
}

static void make_tail(struct watch *watch, int64_t now_ns)
{
    struct buffer *tail = &watch->publication.tail;
    int64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    trace_writer_make_tail(watch->settings.intake->writer, tail);
    int64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
    watch->next_tail_ns = now_ns + MAX(MAX(TAIL_INTERVAL_NS, PAUSE_PER_TAIL_COST * cost_ns),
                                       (int64_t)tail->size * NS_PER_SECOND / TAIL_BYTES_PER_SECOND);
}

static void publish(struct watch *watch, const char *folder, int64_t now_ns)
{
    struct publication *publication = &watch->publication;
    path_join(folder, watch->settings.name, publication->path);
    publication->is_sheltered = strcmp(folder, watch->settings.trace) != 0;
    publication->age_ns = now_ns;
    publication->has_stalled = publication->has_stuck = false;
    for (size_t i = 0; i < watch->health.list.count; i++) {
        enum trainer_state state = watch->health.list.items[i].state;
        publication->has_stuck |= state == TRAINER_IS_STUCK || state == TRAINER_IS_STARVED;
        publication->has_stalled |= publication->has_stuck || state == TRAINER_IN_COLLECTIVE;
    }
    status_make(&watch->maker, now_ns, false, &publication->status);
    if (now_ns >= watch->next_tail_ns)
        make_tail(watch, now_ns);
    publisher_send(watch->publisher, publication);
}

void watch_poll(struct watch *watch, const char *folder)
{
    int64_t now_ns = watch ? clock_monotonic_ns() - watch->settings.origin_ns : 0;
    if (!watch || now_ns < watch->next_tick_ns)
        return;
    int64_t least_ns = watch->health.least_ns;
    watch->next_tick_ns = now_ns + MIN(least_ns ? least_ns / TICKS_PER_STALL : TICK_NS, TICK_NS);
    if (watch->ticks++ % TICKS_PER_PRUNING == 0)
        job_threads_prune(&watch->job, now_ns, exists);
    read_waits(watch, now_ns);
    health_check(&watch->health, now_ns);
    follow_stall(watch, now_ns, false, false);
    publish(watch, folder, now_ns);
}

void watch_stop(struct watch *watch)
{
    if (watch)
        publisher_stop(watch->publisher);
}

/* PyTorch raises an error as soon as a worker dies, so no time passes in which to see a stall. */
static void note_fatal_death(struct watch *watch, int64_t end_ns)
{
    for (size_t i = 0; i < watch->job.processes.count; i++) {
        const struct job_process *process = &watch->job.processes.items[i];
        const struct job_process *dead =
            process->steps ? stall_find_death(&watch->job, process, end_ns - FATAL_NS) : NULL;
        const struct watched_thread *worker =
            dead ? job_threads_find(&watch->job, dead->pid) : NULL;
        if (!worker || !worker->is_worker || !WIFSIGNALED(dead->ending.status))
            continue;
        struct stall_words words =
            stall_explain_death(&watch->job, dead, health_memory_kill_ns(&watch->health, end_ns));
        struct stall_record stall = {
            {process->last_step_ns, process->pid, process->loop_tid, process->rank},
            MAX(dead->ending.time_ns - process->last_step_ns, 0),
            false,
            true,
            words.cause,
            words.description,
            "",
        };
        add_record(watch, (struct record){RECORD_STALL, .stall = stall});
        return;
    }
}

void watch_finish(struct watch *watch, const struct end_record *end)
{
    if (!watch)
        return;
    bool went_well = end->exit_code == 0;
    follow_stall(watch, end->time_ns, true, went_well);
    if (!watch->is_stalled && !went_well && watch->health.least_ns > 0)
        note_fatal_death(watch, end->time_ns);
    for (size_t i = 0; i < watch->job.processes.count; i++) {
        struct job_process *process = &watch->job.processes.items[i];
        process->wait_tid = 0;
        process->ending.time_ns = process->ending.time_ns ?: MAX(end->time_ns, 1);
    }
    status_make(&watch->maker, end->time_ns, true, &watch->publication.status);
    if (!watch->publication.status.failed)
        trace_writer_end_with(watch->settings.intake->writer, &watch->publication.status);
    watch->has_finished = true;
}

void watch_free(struct watch *watch, const char *folder)
{
    if (!watch)
        return;
    char path[PATH_JOINED_MAX];
    publisher_stop(watch->publisher);
    path_join(folder, watch->settings.name, path);
    side_files_remove(path);
    publisher_free(watch->publisher, path, watch->has_finished);
    buffer_free(&watch->publication.status);
    buffer_free(&watch->publication.tail);
    status_maker_free(&watch->maker);
    health_free(&watch->health);
    job_threads_free(&watch->job);
    job_sums_free(watch->sums);
    free(watch);
}
