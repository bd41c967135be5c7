/* The audit's work inside the job: fingerprints and statistics of each batch.
 *
 * python/feedscope/probe/audit finds where a batch's values lie, and calls these with the GIL held.
 * They only read those values, and keep no pointer to them. They are not a public API. */
#ifndef FEEDSCOPE_MARKS_AUDIT_AUDITOR_H
#define FEEDSCOPE_MARKS_AUDIT_AUDITOR_H

#include "marks/audit/rows.h"

enum { MOST_FIELDS = 32 };

struct auditor;

#pragma GCC visibility push(default)

/* For one pass. `earlier_passes` of the same loader make it keep fewer keys. NULL when out of
 * memory. */
struct auditor *feedscope_audit_open(int64_t loader, int64_t dataset, int64_t is_subset,
                                     int64_t earlier_passes);

/* What records call the pass. */
int64_t feedscope_audit_pass(const struct auditor *auditor);

/* Names a field before its first batch, and again when its shape varies. */
void feedscope_audit_name(struct auditor *auditor, int32_t field, int32_t dimensions,
                          const char *name, const char *shape);

/* A batch of `samples`. With no rows it is only counted. `index_count` is 0 if its indices are not
 * known. `studies` asks for the costly statistics. */
void feedscope_audit_batch(struct auditor *auditor, const struct rows *rows, int32_t count,
                           int32_t samples, const int64_t *indices, int32_t index_count,
                           int32_t worker, int32_t studies);

/* Sends what is left unless `is_inherited`, as in a forked child, and frees the auditor. */
void feedscope_audit_close(struct auditor *auditor, int32_t is_inherited);

#pragma GCC visibility pop

#endif
