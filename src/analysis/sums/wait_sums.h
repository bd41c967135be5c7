/* The account of a running job: for the summary's window, the last minute and the whole run. */
#ifndef FEEDSCOPE_ANALYSIS_SUMS_WAIT_SUMS_H
#define FEEDSCOPE_ANALYSIS_SUMS_WAIT_SUMS_H

#include "analysis/account/account.h"
#include "trace/open_waits.h"

enum { MINUTE_SLICES = 6 };

/* Set the ledger's catalog, which has one recording, and zero the rest. */
struct wait_sums {
    struct ledger ledger; /* splits the waits, and is emptied into the lists */
    struct open_waits open_waits;
    loader_waits_list window, run, slices[MINUTE_SLICES]; /* in the ledger's order */
    int64_t slice; /* the latest, counted from the job's start */
    int64_t forgotten_ns;
};

/* All are false only when out of memory. `window` is as in trace/summariser.h. */
bool wait_sums_add(struct wait_sums *sums, const struct record *record);
bool wait_sums_write(struct wait_sums *sums, struct buffer *window, int64_t now_ns, bool closes);

/* The parts of the waits that have ended. The account is freed whether or not this succeeds. */
bool wait_sums_account(struct wait_sums *sums, const struct loop *loop, enum status_span span,
                       int64_t now_ns, struct account *account);

/* The job's stacks, as samples number them. */
struct stack_meanings *wait_sums_stacks(struct wait_sums *sums);

void wait_sums_free(struct wait_sums *sums);

#endif
