/* Timing a call and measuring what it fetched from storage.
 *
 * The kernel counts each thread's fetched bytes, but asking costs as much as a warm read. So it is
 * asked after a call only if the call was slow, and before a call only if the thread has had time
 * to fetch something in another way, such as a page fault, that must not be charged to this file.
 */
#ifndef FEEDSCOPE_CAPTURE_PRELOAD_INJECTED_FETCHES_H
#define FEEDSCOPE_CAPTURE_PRELOAD_INJECTED_FETCHES_H

#include "capture/preload/injected/emit.h"
#include "system/kernel.h"

#include <sys/resource.h>

/* The 512-byte sectors that this thread has fetched since the last time. */
static __attribute__((noinline, unused)) uint32_t fetches_take(void)
{
    struct rusage usage = {.ru_inblock = (long)thread.fetched_sectors};
    KERNEL(SYS_getrusage, RUSAGE_THREAD, &usage);
    uint64_t sectors = (uint64_t)usage.ru_inblock - thread.fetched_sectors;
    thread.fetched_sectors = (uint64_t)usage.ru_inblock;
    return (uint32_t)sectors;
}

/* The recorder looks at the kernel's counts only now and then. So it is told what they are before a
 * mapping's first page fault, and when the process ends. */
static __attribute__((unused)) void fetches_tell_counts(void)
{
    struct rusage usage = {0};
    struct lane *lane = KERNEL(SYS_getrusage, RUSAGE_THREAD, &usage) == 0 ? lane_take(0) : NULL;
    if (!lane)
        return;
    *lane_event(lane) = (struct event){
        .call = NOTICE_THREAD_COUNTS, .offset = usage.ru_inblock * 512, .result = usage.ru_majflt};
    lane_publish(lane, 0);
}

/* Gives the call's start. */
ALWAYS_INLINE uint64_t fetches_begin(void)
{
    uint64_t now = ticks_now();
    if (now - thread.quiet_since_ticks <= process.settings.long_pause_ticks)
        return now;
    fetches_take();
    return ticks_now();
}

/* Sets the event's end and sectors. */
ALWAYS_INLINE void fetches_end(struct event *event)
{
    thread.quiet_since_ticks = event->end_ticks = ticks_now();
    if (event->end_ticks - event->start_ticks >= process.settings.slow_call_ticks)
        event->storage_sectors = fetches_take();
}

#endif
