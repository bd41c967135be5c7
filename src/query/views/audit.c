#include "query/views/audit.h"

#include "base/units.h"

#include <math.h>

// clang-format off
#define FIELD_COLUMNS(X) \
    X("loader",        "Loader",  -10, TEXT_CELL(field->loader->is_apart ? "evaluation" : "training")) \
    X("site",          NULL,        0, TEXT_CELL(*site ? site : NULL)) \
    X("type",          "Type",     -8, TEXT_CELL(VALUE_TYPE_NAMES[sums->type])) \
    X("shape",         "Shape",   -14, TEXT_CELL(sums->shape)) \
    X("samples",       NULL,        0, CELL(COUNT, sums->samples)) \
    X("min",           "Min",       9, REAL_CELL_IF(sums->values > 0, REAL, field->least)) \
    X("max",           "Max",       9, REAL_CELL_IF(sums->values > 0, REAL, field->most)) \
    X("mean",          NULL,        0, REAL_CELL_IF(sums->values > 0 && isfinite(field->mean), REAL, field->mean)) \
    X("deviation",     NULL,        0, REAL_CELL_IF(sums->values > 0 && isfinite(field->deviation), REAL, field->deviation)) \
    X("with_nan",      NULL,        0, CELL(COUNT, sums->with_nan)) \
    X("with_infinity", NULL,        0, CELL(COUNT, MAX(sums->with_infinity, sums->with_minus_infinity))) \
    X("padding_share", "Padding",   7, REAL_CELL_IF(sums->padding_of > 0, SHARE, (double)sums->padding / (double)sums->padding_of)) \
    X("classes",       NULL,        0, CELL_IF(field->classes, COUNT, field->classes->classes)) \
    X("field",         "Field",     0, TEXT_CELL(sums->name))
// clang-format on

void fields_list(struct table *table, const struct audit *audit)
{
    static const struct column COLUMNS[] = {FIELD_COLUMNS(AS_TYPED_COLUMN)};
    table_begin_with(table, "fields", COLUMNS, COUNT_OF(COLUMNS));
    for (size_t i = 0; i < audit->fields.list.count; i++) {
        const struct pooled_field *field = &audit->fields.list.items[i];
        const struct audit_field_record *sums = &field->sums;
        const char *site = field->loader->setup->properties.site;
        table_write_row(table, (struct cell[]){FIELD_COLUMNS(AS_CELL)});
    }
    table_end(table);
}

void audit_write_extent(FILE *out, const struct audit *audit)
{
    const struct audit_pass_record *sums = &audit->training_sums;
    if (sums->batches == 0) {
        fputs("No batch was audited.\n", out);
        return;
    }
    fprintf(out, "The audit looked at %s in %s of %s.\n",
            units_plural((uint64_t)sums->samples, "sample").text,
            units_count((uint64_t)MAX(sums->batches - sums->unread_batches, 0)).text,
            units_plural((uint64_t)sums->batches, "step").text);
}
