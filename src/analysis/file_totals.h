/* The counters of each file that the job had open. */
#ifndef FEEDSCOPE_ANALYSIS_FILE_TOTALS_H
#define FEEDSCOPE_ANALYSIS_FILE_TOTALS_H

#include "analysis/selection.h"

enum file_order { ORDER_BYTES, ORDER_TIME, ORDER_STORAGE, ORDER_REQUESTS, ORDER_PATH };

/* Ends with NULL. */
extern const char *const FILE_ORDER_NAMES[];

struct file_totals {
    const struct selection *selection;
    struct counters *counters; /* by file id */
    const char **renamed_to;   /* by file id: its last new name, or NULL */
    ARRAY(uint32_t) listed;    /* file ids, the largest first */
};

/* The totals borrow from the selection, and are freed whether or not this succeeds. */
bool file_totals_compute(struct file_totals *totals, const struct selection *selection,
                         enum file_order order, struct error *error);
void file_totals_free(struct file_totals *totals);

#endif
