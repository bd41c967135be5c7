/* The fields of the batches, pooled over passes and ranks. */
#ifndef FEEDSCOPE_ANALYSIS_AUDIT_FIELDS_H
#define FEEDSCOPE_ANALYSIS_AUDIT_FIELDS_H

#include "analysis/audit/audited_passes.h"

extern const char *const VALUE_TYPE_NAMES[VALUE_TYPES];

struct pooled_field {
    const struct loop_loader *loader; /* one of those that it is pooled over */
    struct audit_field_record sums;   /* its `least` and the next three are not kept up to date */
    double least, most, mean, deviation; /* if `sums.values` is not 0 */
    bool is_input;                       /* it is the batch's first field with an array a sample */
    /* From the longest pass, if the field holds classes. Otherwise NULL. */
    const struct audit_classes_record *classes;
};

/* Training's come first, each in the order of its batch. */
struct pooled_fields {
    ARRAY(struct pooled_field) list;
};

/* False when out of memory. */
bool fields_pool(struct pooled_fields *fields, const struct audited_passes *passes,
                 const struct loop *loop);
void fields_free(struct pooled_fields *fields);

#endif
