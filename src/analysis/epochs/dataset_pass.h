/* How the job went through its dataset. One pass over the operations, in order of time, serves both
 * `epochs` and `diagnose`. */
#ifndef FEEDSCOPE_ANALYSIS_EPOCHS_DATASET_PASS_H
#define FEEDSCOPE_ANALYSIS_EPOCHS_DATASET_PASS_H

#include "analysis/epochs/access.h"
#include "analysis/epochs/checkpoint_stalls.h"
#include "analysis/epochs/contents.h"
#include "analysis/epochs/epochs.h"
#include "analysis/epochs/missing_calls.h"
#include "analysis/epochs/sample_index.h"
#include "analysis/epochs/shared_offsets.h"
#include "analysis/epochs/unread_files.h"
#include "analysis/epochs/worker_balance.h"
#include "analysis/io/summary.h"

struct file_pair {
    uint64_t count;
    uint32_t file, other; /* the first such */
};

/* What the job asked HDF5 or MPI-IO for, and what was read from the same files. */
struct library_reads {
    uint64_t bytes_wanted, bytes_read;
    bool is_hdf5;
};

struct dataset_pass {
    struct access access; /* of the reads that were not for evaluation */
    struct worker_balance worker_balance;
    struct contents contents;
    struct checkpoint_stalls checkpoint_stalls;
    struct unread_files unread_files;
    struct missing_calls missing;
    struct shared_offsets shared_offsets;
    struct library_reads library_reads; /* only from a log */
    enum sample_layout layout;

    uint64_t training_files, training_bytes; /* read in some epoch; their sizes */
    uint64_t object_bytes;                   /* the part of those sizes that is remote */
    uint64_t training_offsets;
    uint64_t cache_bytes_read; /* from the files of a tf.data cache, which are not among those */
    uint64_t evaluation_files;
    double share_ever_read; /* of those files' bytes, or NaN */
    /* Within an epoch, for each first read of a byte: how many more there were. */
    double repeats_by_other_workers; /* in the very same request, or while reading in order */
    double repeats_otherwise;
    uint64_t files_read_by_many;    /* those with a repeat by another worker */
    struct file_pair copies;        /* files with the content of another */
    struct file_pair leaked_copies; /* an evaluation file, and the training file that it equals */
    struct file_pair shared_files;  /* whole samples read for both */
};

/* Both results borrow from the selection and the summary, and are freed whether or not this
 * succeeds. The deadline is as for summary_compute. */
bool dataset_pass_compute(struct dataset_pass *dataset_pass, struct epochs *epochs,
                          const struct selection *selection, const struct summary *summary,
                          int64_t deadline_ns, struct error *error);
void dataset_pass_free(struct dataset_pass *dataset_pass, struct epochs *epochs);

#endif
