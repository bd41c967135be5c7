/* Making a recorder's status from its running sums. */
#ifndef FEEDSCOPE_CAPTURE_WATCH_STATUS_MAKER_H
#define FEEDSCOPE_CAPTURE_WATCH_STATUS_MAKER_H

#include "capture/watch/health.h"

enum { MINUTE_POINTS = 12 };

/* Some totals, as they stood every few seconds of the last minute. */
struct minute_history {
    size_t count;
    struct minute_point {
        int64_t time_ns;
        int64_t totals[4];
    } points[MINUTE_POINTS];
};

struct trainer_figures;

/* Set the first four, and zero the rest. */
struct status_maker {
    struct job_threads *job;
    struct health *health;
    const char *host;
    int64_t rank;
    ARRAY(struct trainer_figures) trainers;
    struct minute_history bytes;
    struct account accounts[STATUS_SPANS];
    /* Each is taken anew only as often as its cost allows. */
    int64_t next_loop_ns, next_accounts_ns;
};

/* Replaces `records`. `now_ns` is the recorder's age. */
void status_make(struct status_maker *maker, int64_t now_ns, bool has_ended,
                 struct buffer *records);

void status_maker_free(struct status_maker *maker);

#endif
