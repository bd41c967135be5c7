/* The waits that a recorder's file has begun and not ended. Zeroed, there are none. */
#ifndef FEEDSCOPE_TRACE_OPEN_WAITS_H
#define FEEDSCOPE_TRACE_OPEN_WAITS_H

#include "base/array.h"
#include "trace/record.h"

struct open_waits {
    ARRAY(struct open_wait_record) list;
};

/* Takes any timed record. False when out of memory. */
bool open_waits_take(struct open_waits *waits, const struct record *record);

/* The mark that would end the wait, at a time later than any. */
struct record open_wait_end(const struct open_wait_record *wait);

#endif
