#include "marks/audit/field.h"

#include <math.h>
#include <sys/param.h>

enum {
    AT_ONCE = 256,
    MOST_STUDIED_VALUES = 1 << 16, /* of one batch */
    LEAST_POOLED_ROWS = 8,
    LEAST_PADDED_ELEMENTS = 8,
};

static void add_values(struct field *field, int64_t type, const char *values, size_t count)
{
    double loaded[AT_ONCE], sum = 0, squares = 0;
    values_load(type, values, count, loaded);
    for (size_t i = 0; i < count; i++) {
        double value = loaded[i];
        if (!isfinite(value))
            continue;
        if (field->count++ == 0)
            field->shift = field->least = field->most = value;
        field->least = value < field->least ? value : field->least;
        field->most = value > field->most ? value : field->most;
        sum += value - field->shift;
        squares += (value - field->shift) * (value - field->shift);
    }
    field->sum += sum;
    field->squares += squares;
}

/* Of a large batch it takes evenly spaced pieces, at another place each time. */
static void study(struct field *field, const struct rows *rows)
{
    size_t elements = (size_t)rows->elements, size = rows_row_bytes(rows) / elements;
    size_t pieces_in_row = howmany(elements, AT_ONCE), pieces = pieces_in_row * (size_t)rows->count;
    size_t step = howmany(elements * (size_t)rows->count, MOST_STUDIED_VALUES) | 1;
    for (size_t piece = (size_t)field->studied_rows % MIN(step, pieces); piece < pieces;
         piece += step) {
        size_t first = piece % pieces_in_row * AT_ONCE;
        add_values(field, rows->type,
                   rows_at(rows, (int64_t)(piece / pieces_in_row)) + first * size,
                   MIN(elements - first, AT_ONCE));
    }
    field->studied_rows += rows->first_sample >= 0 ? rows->count : 1;
    if (field->record.dimensions != 1 || elements < LEAST_PADDED_ELEMENTS || rows->first_sample < 0)
        return;
    for (int64_t row = 0; row < MIN(rows->count, AT_ONCE); row++) {
        field->record.padding += (int64_t)row_padding(rows, rows_at(rows, row));
        field->record.padding_of += rows->elements;
    }
}

static void count_oddities(struct audit_field_record *record, const struct rows *rows,
                           const int64_t *indices, bool reads_all)
{
    for (int64_t row = 0; row < rows->count; row++) {
        unsigned found = row_oddities(rows, rows_at(rows, row), reads_all);
        if (found & (HAS_NAN | HAS_INFINITY) && record->first_bad_index < 0 && indices &&
            rows->first_sample >= 0)
            record->first_bad_index = indices[rows->first_sample + row];
        record->with_nan += (found & HAS_NAN) != 0;
        record->with_infinity += (found & HAS_INFINITY) != 0;
        record->with_minus_infinity += (found & HAS_MINUS_INFINITY) != 0;
    }
}

void field_add(struct field *field, const struct rows *rows, const int64_t *indices, bool studies)
{
    struct audit_field_record *record = &field->record;
    if (record->samples == 0)
        record->first_bad_index = -1;
    record->type = rows->type;
    record->samples += rows->count;
    if (rows->type < VALUE_BOOL)
        return;
    record->elements = MAX(record->elements, rows->elements);
    if (!rows_are_plainly_finite(rows))
        count_oddities(record, rows, indices, studies);
    if (studies)
        study(field, rows);
}

/* The library links nothing but libc, which has no sqrt. */
static double square_root(double value)
{
    double root = real_of_bits((bits_of_real(value) >> 1) + (INT64_C(1023) << 51));
    for (int i = 0; i < 5; i++)
        root = (root + value / root) / 2;
    return value > 0 ? root : 0;
}

void field_conclude(struct field *field)
{
    struct audit_field_record *record = &field->record;
    /* The least and the most of a field of labels would be labels. */
    bool may_be_label =
        record->elements == 1 && (!type_is_real(record->type) || !field->has_no_classes);
    if (field->studied_rows < LEAST_POOLED_ROWS || field->count == 0 || may_be_label)
        return;
    double mean = field->sum / field->count;
    record->values = (int64_t)field->count;
    record->least = bits_of_real(field->least);
    record->most = bits_of_real(field->most);
    record->mean = bits_of_real(field->shift + mean);
    record->deviation = bits_of_real(square_root(field->squares / field->count - mean * mean));
}

static double distance(const struct rows *rows, int64_t one, int64_t other)
{
    enum { COMPARED = 64 };
    double left[COMPARED], right[COMPARED], sum = 0;
    size_t count = (size_t)MIN(rows->elements, COMPARED);
    values_load(rows->type, rows_at(rows, one), count, left);
    values_load(rows->type, rows_at(rows, other), count, right);
    for (size_t i = 0; i < count; i++)
        sum += fabs(left[i] - right[i]);
    return sum;
}

/* The next row's start is found further on in this one. A run of one value would be found anywhere.
 */
static bool overlaps_next(const struct rows *rows, int64_t row)
{
    enum { LEAST_VALUES = 4, MOST_SEARCHED_BYTES = 1 << 16 };
    size_t size = rows_row_bytes(rows) / (size_t)rows->elements;
    size_t wanted = MAX(LEAST_VALUES * size, 16);
    size_t bytes = MIN(rows_row_bytes(rows), MOST_SEARCHED_BYTES);
    const char *here = rows_at(rows, row), *next = rows_at(rows, row + 1);
    return bytes > wanted && memcmp(next, next + size, wanted - size) != 0 &&
           memcmp(here, next, wanted) != 0 && memmem(here + size, bytes - size, next, wanted);
}

bool rows_are_ordered(const struct rows *rows)
{
    enum { LEAST_ROWS = 4, MOST_PAIRS = 32 };
    if (rows->count < LEAST_ROWS || rows->type < VALUE_BOOL)
        return false;
    int64_t pairs = MIN(rows->count / 2, MOST_PAIRS), overlaps = 0;
    double near = 0, far = 0;
    for (int64_t row = 0; row < pairs; row++) {
        overlaps += overlaps_next(rows, row);
        near += distance(rows, row, row + 1);
        far += distance(rows, row, row + rows->count / 2);
    }
    return overlaps * 4 > pairs * 3 || (type_is_real(rows->type) && near < 0.6 * far);
}
