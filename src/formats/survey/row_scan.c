#include "formats/survey/row_scan.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void row_scan_mark_if_chosen(const struct scan *scan, struct row_column *column)
{
    if (survey_chooses(scan->options, column->name, strlen(column->name)))
        column->role = COLUMN_CHOSEN;
}

bool row_scan_add_column(const struct scan *scan, column_list *columns, struct span name,
                         struct error *error)
{
    struct row_column *column = ARRAY_PUSH(columns);
    if (!column || !row_column_init(column, name))
        return error_no_memory(error);
    row_scan_mark_if_chosen(scan, column);
    return true;
}

static bool refuse_missing(const struct scan *scan, const char *missing, const column_list *columns,
                           struct error *error)
{
    char names[400] = "";
    for (size_t i = 0, used = 0; i < columns->count && used < sizeof names; i++)
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", i > 0 ? ", " : "",
                                 columns->items[i].name);
    return error_set(error, "%s has no column '%s'; it has %s", scan->input->path, missing, names);
}

bool row_scan_check_chosen(const struct scan *scan, const column_list *columns, struct error *error)
{
    for (size_t i = 0; columns->count > 0 && i < scan->options->column_count; i++) {
        size_t found = 0;
        while (found < columns->count &&
               strcasecmp(columns->items[found].name, scan->options->columns[i]) != 0)
            found++;
        if (found == columns->count)
            return refuse_missing(scan, scan->options->columns[i], columns, error);
    }
    return true;
}

static void take_side_data(const struct row_column *column, const struct row_value *value,
                           struct sample *sample)
{
    enum { LONGEST_CLASS_BYTES = 128 };
    bool is_text = value->kind == DATUM_BYTES && value->bytes.size <= LONGEST_CLASS_BYTES;
    if (column->names_split && is_text) {
        sample->split = split_of_word((const char *)value->bytes.bytes, value->bytes.size);
        sample->has_split = sample->split != SPLIT_NONE;
    }
    if (sample->label.kind == DATUM_NULL && column->class_use != NAMES_NO_CLASS &&
        (value->kind == DATUM_INTEGER || (is_text && column->class_use == NAMES_CLASS)))
        sample->label = *value;
}

bool row_scan_tell(struct scan *scan, column_list *columns, const field_list *fields, uint64_t size,
                   struct error *error)
{
    struct row row = {columns->items, fields->items, fields->count, COLUMN_SIDE};
    struct sample sample = {
        .index = scan->samples++, .offset = UNKNOWN_NUMBER, .size = size, .row = &row};
    for (size_t i = 0; i < fields->count; i++) {
        struct row_column *column = &columns->items[fields->items[i].column];
        column->records++;
        column->kinds_seen |= 1U << fields->items[i].value.kind;
        row.compared = MIN(row.compared, column->role);
        take_side_data(column, &fields->items[i].value, &sample);
    }
    if (scan->options->column_count > 0 && row.compared != COLUMN_CHOSEN)
        return row_scan_check_chosen(scan, columns, error) &&
               error_set(error, "%s: row %" PRIu64 " has none of the columns to compare",
                         scan->input->path, sample.index);
    for (size_t i = 0; i < fields->count; i++) {
        struct row_column *column = &columns->items[fields->items[i].column];
        column->was_compared |= column->role == row.compared;
    }
    return scan->listener->on_sample(scan, &sample, error);
}

static const char *type_of(unsigned kinds_seen)
{
    if (kinds_seen & 1U << DATUM_NESTED)
        return "nested";
    if (kinds_seen & 1U << DATUM_BYTES)
        return "text";
    if (kinds_seen & 1U << DATUM_REAL)
        return "number";
    return kinds_seen & 1U << DATUM_INTEGER ? "integer" : "empty";
}

bool row_scan_finish(struct scan *scan, column_list *columns, struct error *error)
{
    for (size_t i = 0; i < columns->count; i++) {
        struct row_column *column = &columns->items[i];
        if (!*column->type)
            snprintf(column->type, sizeof column->type, "%s", type_of(column->kinds_seen));
    }
    scan->sample_bytes = MAX(scan->sample_bytes, scan->kind.bytes);
    return row_scan_check_chosen(scan, columns, error) &&
           (!scan->listener->on_columns || scan->listener->on_columns(scan, columns, error));
}
