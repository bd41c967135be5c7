/* What a thread's last sample says that it is doing, as facts and in words. */
#ifndef FEEDSCOPE_CAPTURE_WATCH_THREAD_VIEW_H
#define FEEDSCOPE_CAPTURE_WATCH_THREAD_VIEW_H

#include "capture/watch/job_threads.h"

struct thread_view {
    bool is_known;
    bool is_in_queue; /* it waits for another thread's or process's result */
    bool is_in_own_code;
    bool is_in_loop; /* of the job's own code */
    bool is_in_collective;
    char doing[256]; /* "asleep in wait_for_lock", or "" */
    char site[512];  /* FILE:LINE, or "" */
};

/* `thread` may be NULL. */
struct thread_view thread_view_of(struct job_threads *job, const struct watched_thread *thread);

/* A worker that has nothing to do. */
static inline bool thread_is_idle(const struct thread_view *view)
{
    return view->is_in_queue && !view->is_in_own_code;
}

#endif
