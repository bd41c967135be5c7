/* The statistics of one field of a pass's batches. */
#ifndef FEEDSCOPE_MARKS_AUDIT_FIELD_H
#define FEEDSCOPE_MARKS_AUDIT_FIELD_H

#include "marks/audit/classes.h"

/* Zeroed, it has seen nothing. */
struct field {
    struct audit_field_record record;
    char name[64], shape[64];
    int64_t studied_rows;
    double count, least, most, shift, sum, squares; /* the sums are of each value less `shift` */
    struct class_counts *classes;                   /* or NULL */
    bool has_no_classes;
};

/* `indices` has one for each sample of the batch, or is NULL. */
void field_add(struct field *field, const struct rows *rows, const int64_t *indices, bool studies);

/* Brings its record up to date. */
void field_conclude(struct field *field);

/* Whether each row follows on from the one before: it is the same window moved a little, or it is
 * much more like its neighbour than like distant rows. */
bool rows_are_ordered(const struct rows *rows);

#endif
