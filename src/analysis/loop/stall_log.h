/* The stalls that recorders noted while the job ran. Zeroed, there are none. */
#ifndef FEEDSCOPE_ANALYSIS_LOOP_STALL_LOG_H
#define FEEDSCOPE_ANALYSIS_LOOP_STALL_LOG_H

#include "base/names.h"
#include "trace/live_records.h"

struct stall_log {
    uint64_t count;
    int64_t wait_ns, other_ns; /* while a batch was being waited for, and otherwise */
    struct stall_record worst; /* one that never ended, or else the longest */
    /* The next record may replace the latest. */
    struct stall_record latest, worst_before;
};

/* `texts` keeps the record's. False when out of memory. */
bool stall_log_add(struct stall_log *log, struct stall_record stall, struct names *texts);

#endif
