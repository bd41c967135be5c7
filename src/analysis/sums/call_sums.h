/* A running job's calls, summed by thread and category of file. */
#ifndef FEEDSCOPE_ANALYSIS_SUMS_CALL_SUMS_H
#define FEEDSCOPE_ANALYSIS_SUMS_CALL_SUMS_H

#include "analysis/select/category.h"

/* Gives the path of a file that the trace has defined. */
struct path_finder {
    const char *(*find)(void *context, uint32_t file);
    void *context;
};

/* Since the job began. All but the last are about the dataset. */
struct byte_totals {
    uint64_t read;
    uint64_t measured; /* the part of that on file systems which count their fetches */
    uint64_t fetched;  /* from storage, by calls or page faults */
    uint64_t received; /* on any socket */
};

struct summed_file;
struct summed_process;
struct open_sum;

/* Set `paths`, and zero the rest. */
struct call_sums {
    struct path_finder paths;
    struct byte_totals totals;
    ARRAY(struct summed_file) files;
    ARRAY(struct summed_process) processes;
    struct map process_places;     /* by pid, plus one */
    ARRAY(uint32_t) thread_places; /* of their processes */
    ARRAY(struct open_sum) sums;
    struct map sum_places; /* plus one */
    uint64_t last_key, last_place;
    int64_t latest_edge_ns;
    /* Calls wait here for the marks of their time, which come a little later. */
    struct operation *held;
    size_t held_first, held_count;
};

/* All are false only when out of memory. `window` is as in trace/summariser.h. */
bool call_sums_note(struct call_sums *sums, const struct record *record);
bool call_sums_add(struct call_sums *sums, const struct operation *operations, size_t count,
                   struct buffer *window);
bool call_sums_write(struct call_sums *sums, struct buffer *window, bool closes);

enum category call_sums_category(struct call_sums *sums, uint32_t file);

void call_sums_free(struct call_sums *sums);

#endif
