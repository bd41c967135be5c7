/* How the classes of a field are mixed among a pass's batches. Their labels never leave here. */
#ifndef FEEDSCOPE_MARKS_AUDIT_CLASSES_H
#define FEEDSCOPE_MARKS_AUDIT_CLASSES_H

#include "marks/audit/rows.h"

struct class_counts;

/* NULL when out of memory. The caller frees it with `free`. */
struct class_counts *class_counts_new(void);

/* Takes the labels of one batch, and gives the largest. `is_too_varied` is set if they cannot be
 * classes. */
double class_counts_add(struct class_counts *counts, const struct rows *labels,
                        bool *is_too_varied);

void class_counts_note_lengths(struct class_counts *counts);

/* All but its `pass` and `field`. */
struct audit_classes_record class_counts_record(const struct class_counts *counts);

#endif
