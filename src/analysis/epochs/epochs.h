/* What the job read in each epoch, from marks or inferred from repeated reads. */
#ifndef FEEDSCOPE_ANALYSIS_EPOCHS_EPOCHS_H
#define FEEDSCOPE_ANALYSIS_EPOCHS_EPOCHS_H

#include "analysis/loop/loop.h"

enum epoch_basis { EPOCHS_NONE, EPOCHS_MARKED, EPOCHS_INFERRED };

/* A number that is not known is NOT_KNOWN, and a share NaN. All are about the dataset's files. */
struct epoch {
    uint32_t run;        /* counted from 0; analysis/select/runs.h says what a run is */
    size_t index_in_run; /* counted from 0 */
    int64_t start_ns, end_ns;
    bool is_whole;   /* the job did not stop in it */
    bool is_excerpt; /* it is inferred from a burst of reads that covers a part of the dataset */
    int64_t steps;
    int64_t wait_ns;
    unsigned holes;            /* enum hole_kind, for those that fall in it */
    bool is_summed;            /* sums make up for the calls that are only counted */
    bool lacks_storage;        /* for some of those */
    uint64_t bytes_read;       /* too low unless epoch_has_totals */
    uint64_t cache_bytes_read; /* the part of those that came from the files of a tf.data cache */
    int64_t storage_bytes_read;
    double coverage;         /* the share of the dataset that it read */
    double share_of_opened;  /* the share that it read of the files that training read from */
    double repeated_share;   /* the share of its reads that it had read already */
    double order_similarity; /* 1 if its reads came in the last epoch's order, near 0 if shuffled */
    uint64_t evaluation_bytes_read; /* not part of the other figures */
    int64_t call_ns;                /* spent in calls, by all readers together */
    int64_t first_call_ns;          /* when the first of them began, or NOT_KNOWN */
    int64_t opening_call_ns;        /* with a call under way, before each worker's first batch */
    int64_t first_wait_ns;          /* for its first batch; part of `wait_ns` */
    int64_t samples_read;           /* distinct ones, where byte ranges can be mapped to samples */
    bool is_from_samples;   /* that, the coverage, the repeats and the order are the audit's */
    bool is_mapped;         /* most of the data is, so calls do not show what was read */
    uint64_t faulted_bytes; /* the part of `storage_bytes_read` that page faults fetched */
    uint64_t requests, downloaded_bytes; /* over HTTP; they count as reads, and as from storage */
};

struct epochs {
    enum epoch_basis basis;
    bool began_mid_run; /* so only marks could show them */
    bool lacks_events;  /* a log has only counters for some of the reads */
    bool has_objects;   /* whose store is never listed, so coverage is of those that were read */
    ARRAY(struct epoch) list;
};

static inline bool epoch_has_all_calls(const struct epoch *epoch)
{
    return !(epoch->holes & (HOLE_COUNTED | HOLE_LOST));
}

static inline bool epoch_has_totals(const struct epoch *epoch)
{
    return epoch_has_all_calls(epoch) || (epoch->is_summed && !(epoch->holes & HOLE_LOST));
}

static inline bool epoch_knows_bytes_read(const struct epoch *epoch)
{
    return epoch_has_totals(epoch) && !epoch->is_mapped;
}

static inline bool epoch_is_cached(const struct epoch *epoch)
{
    return epoch->cache_bytes_read > epoch->bytes_read / 2;
}

static inline size_t epochs_run_count(const struct epochs *epochs)
{
    return epochs->list.count ? (size_t)epochs->list.items[epochs->list.count - 1].run + 1 : 0;
}

/* How many follow another epoch of their own run. */
static inline size_t epochs_later_count(const struct epochs *epochs)
{
    size_t count = 0;
    for (size_t i = 0; i < epochs->list.count; i++)
        count += epochs->list.items[i].index_in_run > 0;
    return count;
}

#endif
