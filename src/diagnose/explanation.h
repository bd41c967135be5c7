/* Everything that feedscope can say about a job, computed once for every output to show. */
#ifndef FEEDSCOPE_DIAGNOSE_EXPLANATION_H
#define FEEDSCOPE_DIAGNOSE_EXPLANATION_H

#include "analysis/account/account.h"
#include "analysis/audit/audit.h"
#include "analysis/io/endpoints.h"
#include "analysis/loop/resources.h"
#include "analysis/loop/wait_cost.h"
#include "analysis/loop/worker_memory.h"
#include "analysis/profile/growth.h"
#include "diagnose/diagnosis.h"

struct explanation {
    const struct selection *selection;
    struct summary summary; /* its `loop` has the steps and waits */
    bool has_summary;       /* even if the rest then failed or ran out of time */
    struct epochs epochs;
    struct dataset_pass dataset_pass;
    struct audit audit;
    struct wait_cost cost;
    struct call_share calls;
    struct account account;
    struct endpoints endpoints; /* only if the loop waited for the network, and for no object */
    struct resources resources;
    struct worker_memory worker_memory;
    struct code_profile profile;
    struct growth growth;
    struct diagnosis diagnosis;
};

/* It borrows from the selection and points into itself, and is freed whether or not this succeeds.
 * The deadline is as for summary_compute. */
bool explanation_compute(struct explanation *explanation, const struct selection *selection,
                         int64_t deadline_ns, struct error *error);
void explanation_free(struct explanation *explanation);

#endif
