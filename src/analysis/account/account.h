/* The account: where each second of the loop's wait went. */
#ifndef FEEDSCOPE_ANALYSIS_ACCOUNT_ACCOUNT_H
#define FEEDSCOPE_ANALYSIS_ACCOUNT_ACCOUNT_H

#include "analysis/account/call_share.h"
#include "analysis/account/call_tree.h"
#include "analysis/account/ledger.h"

/* Compute and blocked time are split by function. Any other kind is one part, which names a
 * function only if that has most of it. */
struct wait_part {
    enum part_kind kind;
    const char *function, *site;   /* or NULL */
    enum thread_activity activity; /* what a blocked thread was blocked on */
    enum work_place place;         /* where most of it was */
    bool is_evaluation;            /* so it is shown apart; false in a job that only evaluates */
    int64_t ns;
    uint64_t samples;    /* 0 if marks or calls measured it */
    double in_images_ns; /* decoding or resizing them */
    double decoding_ns;
    double per_row_ns;  /* in a library's own code for indexing rows and stacking them */
    const char *loader; /* "training" or "evaluation" */
};

/* Batches of the training loaders that took far longer to make than the usual one. */
struct long_stalls {
    uint64_t count;
    double wait_ns, longest_ns;
    double usual_ns;        /* to make a batch */
    double unfinished_ns;   /* the part of `wait_ns` in a wait that never ended */
    struct wait_part cause; /* of the longest; unexplained if no sample shows it */
};

/* The user's innermost line, and the wait that was spent at it. */
struct wait_line {
    const char *site;
    double ns;
};

/* Times are means over the processes that train, like the loop's wait. */
struct account {
    ARRAY(struct wait_part) parts;  /* the largest first; they add up to the loop's wait */
    double training_ns[PART_KINDS]; /* without the loaders that serve evaluation */
    double evaluation_ns[PART_KINDS];
    double first_startup_ns; /* the part of training's start-up that no later epoch repeats */
    double unsampled_ns;     /* unexplained because no sample shows the thread */
    int64_t empty_workers;   /* the most that made no batch in one of training's passes */
    struct long_stalls stalls;
    ARRAY(struct wait_line) lines;
    struct call_tree tree;
    struct names texts;
};

/* The account of the waits that the ledger has settled so far. It keeps nothing of the ledger's,
 * and is empty if the loop's wait is not known. It is freed whether or not this succeeds, and fails
 * only when out of memory. Without `calls`, as for a job that runs, the parts add up to the waits
 * that were settled, and not to the loop's. */
bool account_snapshot(struct account *account, struct ledger *ledger, const struct loop *loop,
                      const struct call_share *calls);

/* The same for a whole input. */
bool account_compute(struct account *account, const struct selection *selection,
                     const struct loop *loop, const struct call_share *calls, struct error *error);

void account_free(struct account *account);

/* The wait that was spent at one of the user's lines. */
double account_time_at(const struct account *account, const char *site);

#endif
