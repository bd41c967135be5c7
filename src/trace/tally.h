/* Counters kept by file, thread and layer. A zeroed tally is empty. */
#ifndef FEEDSCOPE_TRACE_TALLY_H
#define FEEDSCOPE_TRACE_TALLY_H

#include "base/array.h"
#include "base/map.h"
#include "trace/record.h"

struct tally {
    ARRAY(struct counters_record) entries;
    struct map index;
};

/* The entry's counters, valid until the next call, made if new. NULL when out of memory. */
struct counters *tally_at(struct tally *tally, uint32_t file, uint32_t thread, enum layer layer);
void tally_free(struct tally *tally);

#endif
