/* How large requests were and how long they took, as histograms. Calls that failed are left out. */
#ifndef FEEDSCOPE_ANALYSIS_REQUEST_PROFILE_H
#define FEEDSCOPE_ANALYSIS_REQUEST_PROFILE_H

#include "analysis/focus.h"

enum {
    OCTAVES = 65, /* octave 0 holds 0, and octave N the values from 2^(N-1) to 2^N - 1 */
    STEPS_PER_OCTAVE = 32,
};

/* A zeroed histogram is empty. */
struct log_histogram {
    uint64_t count, largest;
    struct {
        uint64_t count, smallest;
    } steps[OCTAVES][STEPS_PER_OCTAVE];
};

void log_histogram_add(struct log_histogram *histogram, uint64_t value);
uint64_t log_histogram_octave_count(const struct log_histogram *histogram, size_t octave);
/* A value that was added, and that is the quantile or at most 1/32 below it. 0 if there is none. */
uint64_t log_histogram_quantile(const struct log_histogram *histogram, double share);

/* Reads and opens of the files in focus, and writes to any file. */
enum request_kind { REQUEST_READ, REQUEST_OPEN, REQUEST_WRITE, REQUEST_KIND_COUNT };

/* A zeroed profile is empty. */
struct request_profile {
    struct log_histogram bytes[REQUEST_KIND_COUNT]; /* moved; empty for opens */
    struct log_histogram duration_ns[REQUEST_KIND_COUNT];
};

/* Takes a batch from focus_visit. */
void request_profile_add(struct request_profile *profile, const struct focus *focus,
                         const struct operation *operations, size_t count);

#endif
