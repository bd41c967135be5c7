/* The shared memory through which a job hands marks to the recorder, under any tracer.
 *
 * A writer claims a free slot, fills it, gives it the next sequence number and sets its ready bit.
 * The recorder takes the ready slots in sequence and frees them. Nobody waits for anybody, so a
 * writer that is killed or stopped halfway holds up one slot and nothing else. */
#ifndef FEEDSCOPE_MARKS_CHANNEL_H
#define FEEDSCOPE_MARKS_CHANNEL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Its value is what attach_shared_memory takes. */
#define CHANNEL_VARIABLE "FEEDSCOPE_MARKS"
/* Where Python finds the client. */
#define CHANNEL_LIBRARY_VARIABLE "FEEDSCOPE_MARKS_LIBRARY"

/* A job may be linked to the client of another release, so any change here raises the version.
 * Settings have slots of their own, the first ones, so that a flood of steps cannot push them out.
 */
enum {
    CHANNEL_VERSION = 1,
    CHANNEL_SETTING_SLOTS = 1024,
    CHANNEL_SLOTS = 32768,
    CHANNEL_SETTING_WORDS = CHANNEL_SETTING_SLOTS / 64,
    CHANNEL_WORDS = CHANNEL_SLOTS / 64,
};

/* As struct mark_record, with times on the monotonic clock. */
struct channel_slot {
    uint64_t sequence;
    int64_t start_ns, end_ns;
    int64_t loader;
    int64_t value;
    int32_t kind, pid, tid, rank;
    uint32_t order_count;
};

struct channel_setting {
    char name[64];
    char text[960];
};

struct channel {
    uint32_t version;
    _Atomic bool closed;
    _Atomic int64_t last_loader;
    _Atomic uint64_t next_sequence;
    _Atomic uint64_t dropped;
    _Atomic uint32_t first_free_word; /* a hint for marks that are no settings */
    _Alignas(64) _Atomic uint64_t claimed[CHANNEL_WORDS];
    _Atomic uint64_t ready[CHANNEL_WORDS];
    _Alignas(64) struct channel_slot slots[CHANNEL_SLOTS];
    struct channel_setting settings[CHANNEL_SETTING_SLOTS];
};

#endif
