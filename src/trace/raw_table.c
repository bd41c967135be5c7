#include "trace/raw_table.h"

#include "base/map.h"

#include <math.h>
#include <string.h>

static int64_t merge_integers(enum raw_merge how, int64_t left, int64_t right)
{
    int64_t sum;
    if (left == -1 || right == -1)
        return -1;
    if (how == RAW_ADDED)
        return __builtin_add_overflow(left, right, &sum) ? -1 : sum;
    if (how == RAW_LARGEST)
        return MAX(left, right);
    return how == RAW_COMMON && left == right ? left : -1;
}

static double merge_reals(enum raw_merge how, double left, double right, bool share_a_clock)
{
    bool is_time = how == RAW_EARLIEST || how == RAW_LATEST;
    if (isnan(left) || isnan(right) || (is_time && !share_a_clock && left + right > 0))
        return NAN;
    if (how == RAW_ADDED)
        return left + right;
    if (how == RAW_EARLIEST && left > 0 && right > 0)
        return MIN(left, right);
    if (is_time || how == RAW_LARGEST)
        return MAX(left, right);
    return how == RAW_COMMON && left == right ? left : NAN;
}

static void merge_row(struct raw_table *merged, size_t index, const struct raw_row *row,
                      const union raw_value *values)
{
    struct raw_row *sum = &merged->rows.items[index];
    sum->rank = sum->rank == row->rank ? row->rank : -1;
    sum->log = sum->log == row->log ? row->log : NULL;
    for (size_t i = 0; i < merged->columns.count; i++) {
        const struct raw_column *column = &merged->columns.items[i];
        union raw_value *value = &merged->values.items[index * merged->columns.count + i];
        if (column->type == RAW_INTEGER)
            value->integer = merge_integers(column->merge, value->integer, values[i].integer);
        else if (column->type == RAW_REAL)
            value->real = merge_reals(column->merge, value->real, values[i].real, sum->log);
        else if (column->type == RAW_ID)
            value->id = value->id == values[i].id ? value->id : 0;
        else if (!value->text || !values[i].text || strcmp(value->text, values[i].text) != 0)
            value->text = NULL;
    }
}

static bool add_row(struct raw_table *merged, const struct raw_row *row,
                    const union raw_value *values)
{
    size_t index = merged->rows.count, width = merged->columns.count;
    if (!ARRAY_EXTEND(&merged->rows, index + 1) ||
        !ARRAY_EXTEND(&merged->values, (index + 1) * width + 1))
        return false;
    merged->rows.items[index] = *row;
    memcpy(&merged->values.items[index * width], values, width * sizeof *values);
    return true;
}

bool raw_table_merge(struct raw_table *merged, const struct raw_table *table, const bool *taken)
{
    *merged = (struct raw_table){table->name, table->layer};
    struct map places = {0}; /* by id, plus one */
    bool ok = ARRAY_EXTEND(&merged->columns, table->columns.count);
    for (size_t i = 0; ok && i < table->columns.count; i++)
        merged->columns.items[i] = table->columns.items[i];
    for (size_t i = 0; ok && i < table->rows.count; i++) {
        if (!taken[i])
            continue;
        const struct raw_row *row = &table->rows.items[i];
        uint64_t *place = map_insert(&places, row->id);
        if (place && *place > 0 && *place <= merged->rows.count)
            merge_row(merged, *place - 1, row, raw_table_values(table, i));
        else if ((ok = place && add_row(merged, row, raw_table_values(table, i))))
            *place = merged->rows.count;
    }
    map_free(&places);
    return ok;
}
