/* Watching a job while it is recorded: the trace's summaries, the recorder's status, and stalls.
 * It only looks. Nothing here fails, and each function takes the NULL that watch_start gives when
 * there is no memory. */
#ifndef FEEDSCOPE_CAPTURE_WATCH_WATCH_H
#define FEEDSCOPE_CAPTURE_WATCH_WATCH_H

#include "capture/intake/intake.h"
#include "capture/watch/options.h"
#include "marks/channel.h"

struct watch;

/* All of it must outlive the watch. */
struct watch_settings {
    const struct watch_options *options;
    struct intake *intake; /* whose writer has been given nothing yet */
    const char *trace;     /* the directory, as an absolute path */
    const char *name;      /* of the recorder's file */
    const char *host;
    int64_t origin_ns;
    int32_t rank, recorders; /* -1 and 0 if they are not known */
};

struct watch *watch_start(struct watch_settings settings);

/* The job has begun. `channel` may be NULL. */
void watch_follow(struct watch *watch, pid_t root, const struct channel *channel);

/* Call it often, on the thread that writes the trace, just after the marks were collected. `folder`
 * has the recorder's file. */
void watch_poll(struct watch *watch, const char *folder);

/* Once that thread has ended. */
void watch_stop(struct watch *watch);

/* Just before the writer is closed. */
void watch_finish(struct watch *watch, const struct end_record *end);

/* After that. It removes the side files. */
void watch_free(struct watch *watch, const char *folder);

#endif
