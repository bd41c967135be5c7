#include "capture/samplers/threads.h"

#include "base/array.h"
#include "system/mappings.h"
#include "system/process.h"
#include "trace/thread_pools.h"

#include <stdio.h>

enum { BUSY_ONE_IN = 10 }; /* a busy thread runs, or is ready to, for this much of the time */

struct thread_survey {
    struct thread_watch *before;
    pid_t pid;
    int64_t interval_ns;
    cpu_set_t cores;
    struct map run_ns, delay_ns;
    int64_t delay_sum_ns; /* or NOT_KNOWN */
    int64_t side_ready_ns, busy, busy_on_side;
};

/* How much a thread's counter has grown. One that fell belongs to a new thread with the same id. */
static int64_t advance(struct map *before, struct map *now, pid_t tid, int64_t value)
{
    uint64_t *kept = map_insert(now, (uint64_t)tid);
    if (!kept)
        return 0;
    *kept = (uint64_t)value;
    const uint64_t *last = map_find(before, (uint64_t)tid);
    return last && *last <= *kept ? value - (int64_t)*last : value;
}

static void take_thread(void *context, pid_t tid, struct thread_run_times times)
{
    struct thread_survey *survey = context;
    cpu_set_t own;
    if (sched_getaffinity(tid, sizeof own, &own) == 0)
        CPU_OR(&survey->cores, &survey->cores, &own);
    if (times.delay_ns < 0)
        return;
    int64_t delay_ns = advance(&survey->before->delay_ns, &survey->delay_ns, tid, times.delay_ns);
    int64_t ready_ns =
        delay_ns + advance(&survey->before->run_ns, &survey->run_ns, tid, times.run_ns);
    bool is_busy = ready_ns * BUSY_ONE_IN > survey->interval_ns;
    survey->delay_sum_ns = MAX(survey->delay_sum_ns, 0) + delay_ns;
    survey->busy += is_busy;
    if (tid != survey->pid) {
        survey->side_ready_ns += ready_ns;
        survey->busy_on_side += is_busy;
    }
}

/* As a list such as "0-3,8", and only when it has changed. */
static void tell_cores(struct thread_watch *watch, pid_t pid, const cpu_set_t *cores,
                       const struct monitor_look *look)
{
    if (CPU_COUNT(cores) == 0 || CPU_EQUAL(cores, &watch->told_cores))
        return;
    watch->told_cores = *cores;
    char list[CPU_SETSIZE * sizeof ",1023"];
    int length = 0;
    for (size_t core = 0; core < CPU_SETSIZE; core++) {
        if (!CPU_ISSET(core, cores))
            continue;
        bool follows = core > 0 && CPU_ISSET(core - 1, cores);
        if (!follows || !CPU_ISSET(core + 1, cores))
            length += snprintf(list + length, sizeof list - (size_t)length, "%s%zu",
                               follows  ? "-"
                               : length ? ","
                                        : "",
                               core);
    }
    monitor_emit(look, METRIC_PROCESS_ALLOWED_CORES, pid, list, CPU_COUNT(cores));
}

static void tell_pools(struct thread_watch *watch, pid_t pid, struct buffer *scratch,
                       const struct monitor_look *look)
{
#define POOL_NAME(name, path, variable) name,
#define POOL_PATH(name, path, variable) path,
    static const char *const NAMES[] = {EVERY_THREAD_POOL(POOL_NAME)};
    static const char *const PATHS[] = {EVERY_THREAD_POOL(POOL_PATH)};
    uint32_t pools = mappings_find_code(pid, scratch, PATHS, COUNT_OF(PATHS)) & ~watch->told_pools;
    watch->told_pools |= pools;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (pools >> i & 1)
            monitor_emit(look, METRIC_PROCESS_THREAD_POOL, pid, NAMES[i], 1);
}

void thread_watch_sample(struct thread_watch *watch, pid_t pid, struct buffer *scratch,
                         const struct monitor_look *look)
{
    struct thread_survey survey = {watch, pid, look->end_ns - look->start_ns,
                                   .delay_sum_ns = NOT_KNOWN};
    if (!process_visit_threads(pid, take_thread, &survey))
        return;
    thread_watch_free(watch);
    watch->run_ns = survey.run_ns;
    watch->delay_ns = survey.delay_ns;
    tell_cores(watch, pid, &survey.cores, look);
    if (survey.delay_sum_ns != NOT_KNOWN)
        monitor_emit(look, METRIC_PROCESS_RUN_DELAY_NS, pid, "", survey.delay_sum_ns);
    if (survey.busy_on_side == 0)
        return;
    monitor_emit(look, METRIC_PROCESS_BUSY_THREADS, pid, "", survey.busy);
    monitor_emit(look, METRIC_PROCESS_SIDE_READY_NS, pid, "", survey.side_ready_ns);
    if (survey.busy > watch->most_busy)
        tell_pools(watch, pid, scratch, look);
    watch->most_busy = MAX(watch->most_busy, survey.busy);
}

void thread_watch_free(struct thread_watch *watch)
{
    map_free(&watch->run_ns);
    map_free(&watch->delay_ns);
}
