/* The running state behind the account. It takes a job's records one at a time, and can be read at
 * any moment. Its size follows the numbers of loaders, threads and distinct stacks, not the job's
 * length. */
#ifndef FEEDSCOPE_ANALYSIS_ACCOUNT_LEDGER_H
#define FEEDSCOPE_ANALYSIS_ACCOUNT_LEDGER_H

#include "analysis/account/wait_split.h"
#include "trace/catalog.h"

struct ledger_recording {
    struct threads_seen seen;
    ARRAY(struct wait) pending; /* until the samples of their time have come */
    struct map sampled_waits;   /* by tid: the place in `pending` of one that may go on, plus one */
    int64_t newest_ns, settled_ns, forgotten_ns;
    bool is_summed; /* its summaries have begun, which have the waits already split */
};

typedef ARRAY(struct loader_waits) loader_waits_list;

/* Zero it and set the catalog, which says whose child each process is. */
struct ledger {
    const struct catalog *catalog;
    ARRAY(struct ledger_recording) recordings;
    loader_waits_list loaders;
    struct names loader_keys;
    struct loader_waits *last_loader;
};

/* Takes any timed record, and that of a process which the catalog lacked at first. Both are false
 * only when out of memory. */
bool ledger_add(struct ledger *ledger, uint32_t recording, const struct record *record);
/* Splits the waits that are still pending, with the samples that there are. */
bool ledger_settle(struct ledger *ledger);

/* NULL if the loader has had no wait. `number` is the loader's in the marks. */
const struct loader_waits *ledger_find(const struct ledger *ledger, uint32_t recording, int64_t pid,
                                       int64_t number);

void ledger_free(struct ledger *ledger);

#endif
