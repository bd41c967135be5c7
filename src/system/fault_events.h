/* One thread's page faults and new mappings, from perf's software events.
 *
 * Watching major faults costs the thread nothing that can be measured. Timing faults costs it about
 * a microsecond for each, those on anonymous memory too, so that is switched on and off. */
#ifndef FEEDSCOPE_SYSTEM_FAULT_EVENTS_H
#define FEEDSCOPE_SYSTEM_FAULT_EVENTS_H

#include "system/mappings.h"

enum { FAULT_EVENTS_DESCRIPTORS = 3 };

struct fault_event {
    enum { FAULT_BEGAN, FAULT_ENDED_MINOR, FAULT_ENDED_MAJOR, FAULT_MAPPING, FAULTS_LOST } kind;
    int64_t time_ns; /* on the monotonic clock */
    uint64_t address;
    struct file_mapping mapping; /* its path is "" for anonymous memory */
};

struct fault_events;

/* It starts with timing off. NULL with errno set if the kernel refuses. */
struct fault_events *fault_events_open(pid_t tid);
void fault_events_close(struct fault_events *events);

/* Without timing there are no FAULT_BEGAN and FAULT_ENDED_MINOR. Call it only to make a change.
 * It gives whether timing is on. */
bool fault_events_set_timing(struct fault_events *events, bool is_on);

/* The oldest event that has not been taken, or false. A path lasts until the next call. */
bool fault_events_next(struct fault_events *events, struct fault_event *event);

#endif
