/* Everything that feedscope can say about a job, computed once for every output to show. */
#ifndef FEEDSCOPE_DIAGNOSE_EXPLANATION_H
#define FEEDSCOPE_DIAGNOSE_EXPLANATION_H

#include "analysis/epochs.h"
#include "analysis/summary.h"
#include "diagnose/diagnosis.h"

struct explanation {
    const struct selection *selection;
    struct summary summary; /* its `loop` has the steps and waits */
    struct epochs epochs;
    struct diagnosis diagnosis;
};

#endif
