/* What a trace's writer needs in order to write summaries. analysis/sums has the one there is. */
#ifndef FEEDSCOPE_TRACE_SUMMARISER_H
#define FEEDSCOPE_TRACE_SUMMARISER_H

#include "trace/record.h"

/* It is shown all that is written. `window` holds the encoded records of the summary that is being
 * made, and it may add to them. Before the first window that is NULL. */
struct summariser {
    void (*record)(struct summariser *self, const struct record *record, struct buffer *window);
    void (*operations)(struct summariser *self, const struct operation *operations, size_t count,
                       struct buffer *window);
    /* Adds the window's sums. With `closes` it then starts the next window's from nothing. */
    void (*sum_up)(struct summariser *self, struct buffer *window, int64_t now_ns, bool closes);
    bool is_large; /* the window had better be closed now */
    bool failed;   /* it ran out of memory, so its sums are too low */
};

/* Whether a summary has sums in place of the record, or nothing. It keeps every other. */
static inline bool record_is_summed(const struct record *record)
{
    switch (record->kind) {
    case RECORD_STACK_SAMPLE:
        return !(record->stack_sample.flags & STACK_OUT_OF_MEMORY);
    case RECORD_SAMPLE:
    case RECORD_CONTENT:
    case RECORD_BATCH:
    case RECORD_MADE_BATCH:
    case RECORD_RECEIVED_BATCH:
    case RECORD_UPDATE:
    case RECORD_DEVICE_WAIT:
    case RECORD_OPEN_WAIT:
        return true;
    default:
        return false;
    }
}

#endif
