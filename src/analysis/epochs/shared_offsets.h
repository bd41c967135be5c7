/* Forked processes that read a file through a descriptor that they inherited, and so share one
 * position in it. */
#ifndef FEEDSCOPE_ANALYSIS_EPOCHS_SHARED_OFFSETS_H
#define FEEDSCOPE_ANALYSIS_EPOCHS_SHARED_OFFSETS_H

#include "trace/catalog.h"

struct shared_offset {
    uint32_t file;
    uint64_t processes, reads;
    uint64_t misplaced_reads; /* that were not at the place that their process had sought */
    uint64_t interruptions;   /* another process used the position between a seek and its read */
    uint32_t last_user;       /* plus one */
};

struct shared_offsets {
    const struct catalog *catalog;
    struct offset_user *users; /* by process */
    ARRAY(struct shared_offset) list;
    struct map places; /* by the parent's process and the file, plus one */
    struct map members;
};

/* These are false when out of memory. Operations on the dataset must come in order of time. */
bool shared_offsets_start(struct shared_offsets *offsets, const struct catalog *catalog);
bool shared_offsets_add(struct shared_offsets *offsets, const struct operation *operation);

/* The one that is most surely shared, or NULL. */
const struct shared_offset *shared_offsets_worst(const struct shared_offsets *offsets);

void shared_offsets_free(struct shared_offsets *offsets);

#endif
