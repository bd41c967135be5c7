/* Reading the values of a batch. */
#ifndef FEEDSCOPE_MARKS_AUDIT_ROWS_H
#define FEEDSCOPE_MARKS_AUDIT_ROWS_H

#include "trace/audit_records.h"

#include <stddef.h>

/* Some samples' values of one field. Those of one sample are a row, which lies in one piece. Text
 * is `elements` bytes in all, with a NUL after each row. python/feedscope/probe/audit/leaves.py
 * makes these. */
struct rows {
    int64_t field;
    int64_t first_sample; /* -1 if the rows are not samples */
    int64_t count;
    const char *start;
    int64_t type;
    int64_t stride_bytes;
    int64_t elements;
    int64_t width;         /* the first dimension of a row, or 0 */
    int64_t may_be_mapped; /* the memory is not its array's own */
};

enum { HAS_NAN = 1, HAS_INFINITY = 2, HAS_MINUS_INFINITY = 4 };

static inline bool type_is_real(int64_t type)
{
    return type >= VALUE_FLOAT16;
}

static inline bool type_is_integer(int64_t type)
{
    return type >= VALUE_BOOL && type < VALUE_FLOAT16;
}

size_t rows_row_bytes(const struct rows *rows);

static inline const char *rows_at(const struct rows *rows, int64_t row)
{
    return rows->start + row * rows->stride_bytes;
}

/* Whether they lie in a mapped file, or in a page that is not there. Reading them could then wait
 * for storage. */
bool rows_are_mapped(const struct rows *rows);

/* Adds `factor` times a fingerprint of each row to `sums`. It is without the padding of one that
 * holds integers. Of a large row it covers evenly spaced pieces, unless those are all alike. */
void rows_add_fingerprints(const struct rows *rows, uint64_t factor, uint64_t *sums);

/* Whether their fingerprints leave values out. */
bool rows_are_sampled(const struct rows *rows);

/* Which of HAS_NAN and the others it has: in all of it, or in the pieces of its fingerprint. */
unsigned row_oddities(const struct rows *rows, const char *row, bool reads_all);

/* Whether no value of any of the rows is NaN or infinite. It is false if that is not quick to tell.
 */
bool rows_are_plainly_finite(const struct rows *rows);

/* How many values are in a run at the row's start or end, or 0. */
size_t row_padding(const struct rows *rows, const char *row);

/* Converts `count` values. */
void values_load(int64_t type, const char *values, size_t count, double *out);

#endif
