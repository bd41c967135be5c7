/* Epochs of which a trace holds only a part, such as the first reads of each.
 *
 * With shuffling, such parts share little, so counting rounds of reads takes them for one epoch.
 * They show as bursts of reads between long pauses, where no burst reads anything twice and each
 * reads again some of what the one before it read. */
#ifndef FEEDSCOPE_ANALYSIS_EPOCHS_BURSTS_H
#define FEEDSCOPE_ANALYSIS_EPOCHS_BURSTS_H

#include "analysis/epochs/sampled_offsets.h"

struct burst {
    int64_t start_ns, end_ns;
    uint64_t visits;
    uint64_t revisits; /* of sampled offsets that the burst before it read */
};

/* A zeroed one is empty. */
struct bursts {
    ARRAY(struct burst) list;
    ARRAY(uint32_t) last_bursts; /* by sampled offset: the last to read it, plus one */
    int64_t rank;
    bool is_ruled_out;
};

/* Takes a run's reads in order of time. False when out of memory. */
bool bursts_add(struct bursts *bursts, const struct operation *read, struct offset_range visited,
                int64_t rank);

/* Whether there are several, and each is from an epoch of its own. */
bool bursts_are_epochs(const struct bursts *bursts);

void bursts_free(struct bursts *bursts);

#endif
