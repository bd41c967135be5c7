#include "monitor/monitor.h"

#include "base/clock.h"
#include "base/host_lock.h"
#include "base/machine.h"
#include "monitor/devices.h"
#include "monitor/gpus.h"
#include "monitor/processes.h"

#include <stdlib.h>

enum { SOURCE_COUNT = 4 };

struct monitor {
    struct monitor_settings settings;
    struct {
        int64_t last_ns, next_ns;
    } times[SOURCE_COUNT];
    struct process_watch processes;
    struct device_watch disks, interfaces;
    struct gpu_watch *gpus;
    int64_t throttled_ns;
    int claim;
    bool tells_of_host;
};

static void sample_devices(struct monitor *monitor, const struct monitor_look *look)
{
    if (!monitor->tells_of_host) {
        monitor->tells_of_host =
            host_lock_take("monitor", monitor->settings.job_id, &monitor->claim);
        look = NULL;
    }
    if (monitor->tells_of_host) {
        device_watch_sample(&monitor->disks, look);
        device_watch_sample(&monitor->interfaces, look);
    }
}

static void sample_usage(struct monitor *monitor, const struct monitor_look *look)
{
    process_watch_sample_usage(&monitor->processes, look);
}

static void sample_delay(struct monitor *monitor, const struct monitor_look *look)
{
    process_watch_sample_delay(&monitor->processes, look);
}

static void sample_limits(struct monitor *monitor, const struct monitor_look *look)
{
    monitor_emit(look, METRIC_CPU_LIMIT_MILLICORES, 0, "", (int64_t)machine_millicores());
    monitor_emit(look, METRIC_MEMORY_LIMIT_BYTES, 0, "", (int64_t)machine_memory_bytes());
    monitor_emit(look, METRIC_MEMORY_AVAILABLE_BYTES, 0, "", (int64_t)machine_available_bytes());
    int64_t throttled_ns = (int64_t)machine_throttled_ns();
    if (throttled_ns > monitor->throttled_ns)
        monitor_emit(look, METRIC_CPU_THROTTLED_NS, 0, "", throttled_ns - monitor->throttled_ns);
    monitor->throttled_ns = throttled_ns;
}

/* Each keeps its own pace, so that a costly one does not slow the others. */
static const struct {
    void (*sample)(struct monitor *monitor, const struct monitor_look *look);
    int64_t cost_weight; /* a weight of n leaves it an nth of the CPU time that a source may use */
} SOURCES[SOURCE_COUNT] = {
    {sample_usage, 1}, {sample_delay, 3}, {sample_limits, 4}, {sample_devices, 3}};

struct monitor *monitor_start(const struct monitor_settings *settings)
{
    struct monitor *monitor = calloc(1, sizeof *monitor);
    if (!monitor)
        return NULL;
    monitor->settings = *settings;
    monitor->disks = (struct device_watch){DEVICES_DISKS, ""};
    monitor->interfaces = (struct device_watch){DEVICES_INTERFACES, ""};
    monitor->throttled_ns = (int64_t)machine_throttled_ns();
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        monitor->times[i].next_ns = monitor_pause_ns(0, 0);
    sample_devices(monitor, NULL);
    process_watch_add(&monitor->processes, settings->root, 0);
    monitor->gpus = gpu_watch_start(settings->origin_ns);
    return monitor;
}

void monitor_add_process(struct monitor *monitor, pid_t pid, pid_t parent_pid)
{
    if (monitor && monitor->processes.processes.count > 0)
        process_watch_add(&monitor->processes, pid, parent_pid);
}

static void discard_sample(void *context, const struct record *sample)
{
    (void)context;
    (void)sample;
}

void monitor_forget_past(struct monitor *monitor)
{
    const struct monitor_look look = {{discard_sample, NULL}};
    if (monitor) {
        sample_usage(monitor, &look);
        sample_delay(monitor, &look);
    }
}

static void take_samples(struct monitor *monitor, bool takes_all)
{
    int64_t now_ns = clock_monotonic_ns() - monitor->settings.origin_ns;
    for (size_t i = 0; i < SOURCE_COUNT; i++) {
        if (!takes_all && now_ns < monitor->times[i].next_ns)
            continue;
        struct monitor_look look = {monitor->settings.sink, monitor->times[i].last_ns, now_ns};
        int64_t used_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
        SOURCES[i].sample(monitor, &look);
        int64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - used_ns;
        monitor->times[i].last_ns = now_ns;
        monitor->times[i].next_ns =
            now_ns + monitor_pause_ns(now_ns, cost_ns * SOURCES[i].cost_weight);
    }
    if (monitor->gpus)
        gpu_watch_collect(monitor->gpus, monitor->settings.sink);
}

void monitor_poll(struct monitor *monitor)
{
    if (monitor)
        take_samples(monitor, false);
}

void monitor_finish(struct monitor *monitor)
{
    if (!monitor)
        return;
    take_samples(monitor, true);
    if (monitor->gpus)
        gpu_watch_stop(monitor->gpus);
    host_lock_release(&monitor->claim);
    process_watch_free(&monitor->processes);
    device_watch_free(&monitor->disks);
    device_watch_free(&monitor->interfaces);
    free(monitor);
}
