/* Sharing one wait among what the threads behind it were doing. */
#ifndef FEEDSCOPE_ANALYSIS_ACCOUNT_WAIT_SPLIT_H
#define FEEDSCOPE_ANALYSIS_ACCOUNT_WAIT_SPLIT_H

#include "analysis/account/loader_waits.h"
#include "analysis/account/stack_meaning.h"
#include "analysis/account/thread_history.h"

enum wait_purpose { WAIT_FOR_BATCH, WAIT_FOR_PASS, WAIT_FOR_END, WAIT_UNFINISHED };

struct wait {
    int64_t start_ns, end_ns;
    int64_t tid;
    uint32_t loader; /* a place in the ledger */
    enum wait_purpose purpose;
};

/* What is known of one recording's threads. */
struct threads_seen {
    struct stack_meanings stacks;
    struct thread_histories histories;
    struct map parents; /* pids, by pid */
};

/* The kind of part, where the stack says nothing more. */
enum part_kind part_kind_of_activity(enum thread_activity activity);

/* Waits on one loader must come in order. False when out of memory. */
bool wait_split(struct threads_seen *seen, struct loader_waits *waits, const struct wait *wait);

#endif
