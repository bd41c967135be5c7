/* A thread's last waits, which a GPU tells of only some steps later. Zeroed, there are none. */
#ifndef FEEDSCOPE_ANALYSIS_LOOP_RECENT_WAITS_H
#define FEEDSCOPE_ANALYSIS_LOOP_RECENT_WAITS_H

#include "base/array.h"
#include "trace/device_records.h"

enum { RECENT_WAITS = 80 }; /* more than the probe leaves unread on a device */

struct recent_wait {
    int64_t asked_ns, wait_ns;
    int64_t tag; /* the holder's own */
};

struct recent_waits {
    size_t count;
    struct recent_wait ring[RECENT_WAITS];
};

static inline void recent_waits_add(struct recent_waits *waits, struct recent_wait wait)
{
    waits->ring[waits->count++ % RECENT_WAITS] = wait;
}

/* The wait that the record is about, or NULL. */
static inline const struct recent_wait *recent_waits_find(const struct recent_waits *waits,
                                                          const struct device_wait_record *seen)
{
    for (size_t back = 1; back <= MIN(waits->count, RECENT_WAITS); back++) {
        const struct recent_wait *wait = &waits->ring[(waits->count - back) % RECENT_WAITS];
        if (wait->asked_ns + wait->wait_ns <= seen->origin.time_ns - MAX(seen->age_ns, 0))
            return wait;
    }
    return NULL;
}

static inline int64_t device_idle_ns(const struct recent_wait *wait,
                                     const struct device_wait_record *seen)
{
    return MIN(MAX(seen->idle_ns, 0), wait->wait_ns);
}

/* The time in which the GPU had work, in all the waits that this one stands for. */
static inline double device_hidden_ns(const struct recent_wait *wait,
                                      const struct device_wait_record *seen)
{
    const int64_t most_weight = 1 << 20;
    return (double)(wait->wait_ns - device_idle_ns(wait, seen)) *
           (double)MIN(MAX(seen->weight, 1), most_weight);
}

#endif
