/* Gives a recorder's status to the outside: its side files, the notice of a stall, the dashboards
 * and the report. It has a thread of its own, since a slow disk or a blocked terminal must not hold
 * up the collecting of the job's events. */
#ifndef FEEDSCOPE_CAPTURE_WATCH_PUBLISHER_H
#define FEEDSCOPE_CAPTURE_WATCH_PUBLISHER_H

#include "base/buffer.h"
#include "base/path.h"
#include "capture/watch/options.h"

struct publisher;

struct publication {
    char path[PATH_JOINED_MAX]; /* of the recorder's file */
    bool is_sheltered;          /* the job has removed the trace's folder */
    int64_t age_ns;
    bool has_stalled, has_stuck; /* some process; one that is not only in a collective */
    struct buffer status;
    struct buffer tail; /* empty if it is not to be replaced */
};

/* A stall that this recorder has told of. */
struct told_stall {
    int64_t pid, cause;
    bool is_wait;
    char description[1024], site[512];
};

/* `trace` and the options must outlive it. NULL when out of memory. No thread starts yet. */
struct publisher *publisher_new(const struct watch_options *options, const char *trace,
                                int64_t rank);

/* Takes the buffers' bytes, in place of any that are not yet published. */
void publisher_send(struct publisher *publisher, struct publication *publication);

/* True once for each stall. The next is told only after the end of this one. */
bool publisher_take_stall(struct publisher *publisher, struct told_stall *stall);
void publisher_end_stall(struct publisher *publisher);

/* Ends the thread, and the report's refresh. */
void publisher_stop(struct publisher *publisher);

/* Writes the dashboards for the last time, if `has_run` is set. */
void publisher_free(struct publisher *publisher, const char *path, bool has_run);

#endif
