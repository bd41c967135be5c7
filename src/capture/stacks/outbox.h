/* The records that the sampler's thread has made, on their way to the collector's thread. */
#ifndef FEEDSCOPE_CAPTURE_STACKS_OUTBOX_H
#define FEEDSCOPE_CAPTURE_STACKS_OUTBOX_H

#include "base/buffer.h"
#include "base/error.h"
#include "trace/record.h"

#include <pthread.h>
#include <stdatomic.h>

/* Zero it, and initialise the lock. */
struct outbox {
    pthread_mutex_t lock;
    struct buffer records; /* encoded */
    atomic_size_t waiting_bytes;
    /* These are the sampler's alone. */
    uint64_t total_bytes; /* of what the trace will store */
    unsigned noted_troubles;
};

/* False when out of memory. */
bool outbox_add(struct outbox *outbox, const struct record *record);

/* Why the samples of a process lack something. */
enum stack_trouble { TROUBLE_NO_STACKS, TROUBLE_NO_CALLS, TROUBLE_NO_CLOCKS, TROUBLE_TOO_MANY };

/* Adds a fallback to the trace, for the first process that has each trouble. */
void outbox_note_trouble(struct outbox *outbox, enum stack_trouble trouble, pid_t pid,
                         const char *cause);

/* For the collector: empties the outbox into `records`, which it replaces. */
void outbox_take(struct outbox *outbox, struct buffer *records);

void outbox_free(struct outbox *outbox);

#endif
