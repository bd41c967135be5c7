/* Sums over operations. The recorder, importers and analyses all count with these. */
#ifndef FEEDSCOPE_TRACE_COUNTERS_H
#define FEEDSCOPE_TRACE_COUNTERS_H

#include "trace/operation.h"

#include <stddef.h>

/* Traces store these in this order, with `unknown` between the two lists. New ones go at the end.
 */
// clang-format off
#define FIRST_COUNTERS(X) \
    X(reads) X(writes) X(bytes_read) X(bytes_written) X(storage_bytes_read) \
    X(read_ns) X(write_ns) X(other_ns) X(opens) X(maps) X(events) \
    X(faulted_bytes) /* of those from storage, the ones that page faults fetched */
#define LATER_COUNTERS(X) \
    X(faults) /* those that had to read, or waited for readahead */ \
    X(timed_faults) X(fault_ns) \
    X(touched_bytes) /* the most that the job can have used through mappings, once it had fetched */
#define EVERY_COUNTER(X) FIRST_COUNTERS(X) LATER_COUNTERS(X)
// clang-format on

struct counters {
#define X(name) uint64_t name;
    FIRST_COUNTERS(X)
    uint64_t unknown; /* the COUNTER_BIT of each counter that some part did not know */
    LATER_COUNTERS(X)
#undef X
};

#define COUNTER_BIT(name) (UINT64_C(1) << offsetof(struct counters, name) / sizeof(uint64_t))
#define TRANSFER_COUNTER_BITS \
    (COUNTER_BIT(reads) | COUNTER_BIT(writes) | COUNTER_BIT(bytes_read) | \
     COUNTER_BIT(bytes_written))
#define TIME_COUNTER_BITS (COUNTER_BIT(read_ns) | COUNTER_BIT(write_ns) | COUNTER_BIT(other_ns))

/* A counter that is known in part is a lower bound. One that is not known at all is unknown, not
 * 0. */
#define COUNTER_IS_KNOWN(sum, name) ((sum)->name > 0 || !((sum)->unknown & COUNTER_BIT(name)))

/* The eBPF tracer gives a fault no count, and records those that fetched nothing too. */
static inline void counters_add_fault(struct counters *sum, const struct operation *fault,
                                      uint64_t duration_ns)
{
    uint64_t count = fault->result > 0 ? (uint64_t)fault->result
                                       : fault->call == CALL_FAULT && fault->storage_bytes > 0;
    sum->faults += count;
    sum->timed_faults += duration_ns > 0 ? count : 0;
    sum->fault_ns += duration_ns;
    sum->faulted_bytes += fault->storage_bytes;
    sum->touched_bytes += fault->bytes_asked;
}

/* A call that failed counts as an event and takes time, but is not counted as a read, write, open
 * or map. */
static inline void counters_add_operation(struct counters *sum, const struct operation *operation)
{
    uint64_t duration_ns = (uint64_t)operation->end_ns - (uint64_t)operation->start_ns;
    bool succeeded = operation->result >= 0;
    sum->events++;
    sum->storage_bytes_read += operation->storage_bytes;
    if (operation->op == OP_FAULT) {
        counters_add_fault(sum, operation, duration_ns);
        return;
    }
    sum->unknown |= operation->flags & OPERATION_UNTIMED ? TIME_COUNTER_BITS : 0;
    if (operation_takes_in(operation)) {
        sum->reads += succeeded;
        sum->bytes_read += operation_bytes_moved(operation);
        sum->read_ns += duration_ns;
    } else if (operation_gives_out(operation)) {
        sum->writes += succeeded;
        sum->bytes_written += operation_bytes_moved(operation);
        sum->write_ns += duration_ns;
    } else {
        sum->opens += succeeded && operation->op == OP_OPEN;
        sum->maps += succeeded && operation->op == OP_MAP;
        sum->other_ns += duration_ns;
    }
}

/* What came from storage and can be compared with the bytes read. */
static inline uint64_t counters_fetched_by_calls(const struct counters *counters)
{
    return counters->storage_bytes_read - counters->faulted_bytes;
}

static inline uint64_t counters_time_ns(const struct counters *counters)
{
    return counters->read_ns + counters->write_ns + counters->other_ns + counters->fault_ns;
}

/* Whether `fault_ns` is within a tenth of the whole, as far as the counts of faults tell. */
static inline bool counters_know_fault_time(const struct counters *counters)
{
    return counters->timed_faults >= counters->faults - counters->faults / 10 &&
           (counters->fault_ns > 0 || counters->faulted_bytes == 0);
}

static inline bool counters_know_time(const struct counters *counters)
{
    return counters_time_ns(counters) > 0 ||
           (counters->unknown & TIME_COUNTER_BITS) != TIME_COUNTER_BITS;
}

static inline void counters_add(struct counters *sum, const struct counters *part)
{
#define X(name) sum->name += part->name;
    EVERY_COUNTER(X)
#undef X
    sum->unknown |= part->unknown;
}

#endif
