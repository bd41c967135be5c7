/* The job in totals: how much was read, in what requests, by whom, and from where. */
#ifndef FEEDSCOPE_ANALYSIS_IO_SUMMARY_H
#define FEEDSCOPE_ANALYSIS_IO_SUMMARY_H

#include "analysis/io/completeness.h"
#include "analysis/io/ranks.h"
#include "analysis/io/remote_reads.h"

#include <limits.h>

enum {
    SIZE_BUCKETS = 65, /* bucket 0 holds empty reads, and bucket N sizes from 2^(N-1) to 2^N - 1 */
    TIME_BINS = 48,
};

/* The files of one category, or all of them. */
struct summary_group {
    struct counters counters;
    uint64_t files;
    bool storage_is_known;
    bool storage_is_lower_bound;          /* some file system may count only a part */
    uint64_t mapped_files, mapped_bytes;  /* their sizes */
    uint64_t downloads, downloaded_bytes; /* the part of the reads that is from objects */

    /* These come from operations, so they leave out what is only in counters. A log's workers come
     * from its counters, and its `all` has the times of its activity bins where those say more. */
    uint64_t read_sizes[SIZE_BUCKETS];
    uint64_t reading_processes, reading_threads;
    uint64_t workers_bytes_read, busiest_thread_bytes_read;
    uint64_t bytes_read_at[TIME_BINS], storage_bytes_read_at[TIME_BINS]; /* by when reads ended */

    /* Only for a log. */
    bool has_unknown_workers; /* some reads are counted for several ranks together */
    bool lacks_events;        /* the operations are too few to show how the files were read */
    uint64_t counted_read_sizes[TRANSFER_SIZE_BINS]; /* to be shown in that case */
};

struct thread_times {
    bool has_calls;
    int64_t first_call_ns;
    int64_t last_dataset_read_ns; /* or 0 */
};

struct summary {
    const struct catalog *catalog;
    int64_t job_ns;
    int64_t bin_ns;
    uint64_t hosts, processes, ranks; /* no hosts, or no ranks, means that they are not known */
    uint64_t traced_requests;         /* a log's POSIX operations, whatever is selected */
    bool times_are_binned;            /* `all` has its times from activity bins */
    struct summary_group all;
    struct summary_group categories[CATEGORY_COUNT];
    struct counters layers[LAYER_COUNT];
    struct counters network; /* whatever files are selected; what is received counts as read */
    /* The deepest directory with nine tenths of the dataset's reads, or "". */
    char dataset_directory[PATH_MAX];
    int64_t dataset_bytes;     /* the sizes of the dataset's files, or NOT_KNOWN */
    int64_t hidden_dataset_ns; /* in calls on files of the dataset that the filter leaves out */
    struct remote_reads remote;
    struct completeness completeness;
    struct loop loop;
    job_rank_list rank_list;
    struct thread_times *thread_times; /* by thread, of the selected operations */
};

/* Whether the job has more of these files through mappings than it read by calls. */
static inline bool summary_group_is_mapped(const struct summary_group *group)
{
    return group->mapped_bytes > 0 && (group->mapped_bytes >= group->counters.bytes_read ||
                                       group->mapped_files == group->files);
}

/* "perf", "counters" or "bpf"; NULL if no page fault was watched. */
const char *summary_fault_source(const struct summary *summary);

/* With a deadline on the monotonic clock that is not 0, it fails with the code ETIMEDOUT once that
 * has passed. The summary borrows from the selection, and is freed whether or not this succeeds. */
bool summary_compute(struct summary *summary, const struct selection *selection,
                     int64_t deadline_ns, struct error *error);
void summary_free(struct summary *summary);

#endif
