/* A loader's waits as the records of a summary, and back. */
#ifndef FEEDSCOPE_ANALYSIS_ACCOUNT_STORED_WAITS_H
#define FEEDSCOPE_ANALYSIS_ACCOUNT_STORED_WAITS_H

#include "analysis/account/loader_waits.h"
#include "analysis/profile/stack_table.h"
#include "trace/record.h"

/* Appends encoded records. The stages' times are left out, since a summary keeps their records. */
void loader_waits_store(const struct loader_waits *waits, const struct stack_table *stacks,
                        struct record_origin origin, struct buffer *out);

/* Adds one of those records, whose numbers are not trusted. False when out of memory. */
bool loader_waits_load(struct loader_waits *waits, struct stack_table *stacks,
                       const struct record *record);

#endif
