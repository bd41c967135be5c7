/* The verdict on a job, and what to change. */
#ifndef FEEDSCOPE_DIAGNOSE_DIAGNOSIS_H
#define FEEDSCOPE_DIAGNOSE_DIAGNOSIS_H

#include "base/array.h"

#include <stdint.h>

enum verdict {
    VERDICT_UNKNOWN,
    VERDICT_STORAGE,
    VERDICT_PREPROCESSING,
    VERDICT_STARTUP,
    VERDICT_NOT_INPUT_BOUND
};
enum severity { SEVERITY_INFO, SEVERITY_WARNING, SEVERITY_ERROR };

/* Each ends with NULL. */
extern const char *const VERDICT_NAMES[];
extern const char *const SEVERITY_NAMES[];

/* The texts are plain sentences, and may hold users' bytes. */
struct finding {
    const char *id;
    const char *title;
    const char *root_cause; /* or NULL */
    enum severity severity;
    int64_t lost_ns; /* an estimate, or NOT_KNOWN */
    char evidence[1024];
    char fix[1024];
};

struct diagnosis {
    enum verdict verdict;
    char headline[1024];
    ARRAY(struct finding) findings; /* the costliest first */
};

#endif
