/* Bytes over time. Each request is spread over the bins that it lasted, so that a series adds up to
 * the total of the operations. What is only in counters has no time, and is left out. */
#ifndef FEEDSCOPE_ANALYSIS_IO_THROUGHPUT_H
#define FEEDSCOPE_ANALYSIS_IO_THROUGHPUT_H

#include "analysis/select/focus.h"
#include "analysis/select/time_axis.h"

enum throughput_series {
    THROUGHPUT_READ,       /* from the files in focus */
    THROUGHPUT_MEASURED,   /* the part of that on file systems that count their fetches */
    THROUGHPUT_FETCHED,    /* from storage, for those files */
    THROUGHPUT_OTHER_READ, /* from the other files */
    THROUGHPUT_WRITTEN,    /* to any file */
    THROUGHPUT_SERIES_COUNT
};

struct throughput {
    struct time_axis axis;
    uint64_t *bytes[THROUGHPUT_SERIES_COUNT];
};

/* False when out of memory. It is freed either way. */
bool throughput_begin(struct throughput *throughput, struct time_axis axis);
/* Takes a batch from focus_visit. */
void throughput_add(struct throughput *throughput, const struct focus *focus,
                    const struct operation *operations, size_t count);
/* Adds the calls that the source has only as sums, each sum spread over its time. */
void throughput_add_sums(struct throughput *throughput, const struct focus *focus);
void throughput_free(struct throughput *throughput);

#endif
