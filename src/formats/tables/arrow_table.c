#include "formats/tables/arrow_table.h"

#include <stdio.h>

enum { NUMBER_BYTES = 24 };

static struct python_reply out_of_memory(struct error *error)
{
    error_format(error, 0, "out of memory");
    return (struct python_reply){REPLY_FAILED};
}

struct python_reply arrow_table_open(struct arrow_table *table, const char *format,
                                     enum table_purpose purpose, size_t threads,
                                     struct error *error)
{
    static const char *const PURPOSES[] = {"look", "read", "check"};
    char thread_count[NUMBER_BYTES];
    snprintf(thread_count, sizeof thread_count, "%zu", threads);
    const char *words[] = {"open", format, table->path, thread_count, PURPOSES[purpose]};
    struct python_reply reply =
        python_reader_ask(table->reader, words, COUNT_OF(words), table->path, error);
    if (reply.status != REPLY_DATA)
        return reply;
    struct cursor *data = &reply.data;
    table->rows = cursor_u64(data);
    table->block_rows = cursor_u64(data);
    table->block_bytes = cursor_u64(data);
    bool has_image = false;
    for (uint64_t left = cursor_u64(data); left > 0 && !data->failed; left--) {
        struct row_column *column = ARRAY_PUSH(&table->columns);
        if (!column || !row_column_init(column, reply_bytes(data)))
            return out_of_memory(error);
        reply_copy_text(data, column->type, sizeof column->type);
        if (!cursor_u64(data))
            continue;
        /* As in an archive, the first of several images stands for the sample. */
        strcpy(column->type, "image");
        column->role = has_image ? COLUMN_DATA : COLUMN_IMAGE;
        column->class_use = NAMES_NO_CLASS;
        has_image = true;
    }
    return reply;
}

bool arrow_table_select(struct arrow_table *table, size_t column)
{
    struct row_field *field = ARRAY_PUSH(&table->fields);
    if (field)
        field->column = column;
    return field != NULL;
}

static struct python_reply begin(struct arrow_table *table, struct error *error)
{
    size_t count = table->fields.count;
    const char **words = calloc(count + 1, sizeof *words);
    char (*numbers)[NUMBER_BYTES] = calloc(count + 1, sizeof *numbers);
    struct python_reply reply = out_of_memory(error);
    if (words && numbers) {
        words[0] = "rows";
        for (size_t i = 0; i < count; i++) {
            snprintf(numbers[i], NUMBER_BYTES, "%zu", table->fields.items[i].column);
            words[i + 1] = numbers[i];
        }
        reply = python_reader_ask(table->reader, words, count + 1, table->path, error);
    }
    free((void *)words);
    free(numbers);
    return reply;
}

struct python_reply arrow_table_next(struct arrow_table *table, struct error *error)
{
    struct python_reply reply = table->has_begun
                                    ? python_reader_ask(table->reader, NULL, 0, table->path, error)
                                    : begin(table, error);
    table->has_begun = true;
    if (reply.status != REPLY_DATA ||
        arrow_values_load(&table->batch, reply.data, table->fields.count, error))
        return reply;
    error_prepend(error, "%s", table->path);
    return (struct python_reply){REPLY_FAILED};
}

bool arrow_table_row(struct arrow_table *table, uint64_t row, struct error *error)
{
    return arrow_values_row(&table->batch, row, table->fields.items, table->fields.count, error) ||
           error_wrap(error, "%s", table->path);
}

void arrow_table_close(struct arrow_table *table)
{
    python_reader_give_back(table->reader);
    row_columns_free(&table->columns);
    ARRAY_FREE(&table->fields);
    arrow_values_free(&table->batch);
}
