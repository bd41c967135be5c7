/* The rows of a Parquet, Arrow or Feather file, which pyarrow decodes. Errors name the file. */
#ifndef FEEDSCOPE_FORMATS_TABLES_ARROW_TABLE_H
#define FEEDSCOPE_FORMATS_TABLES_ARROW_TABLE_H

#include "formats/python_reader.h"
#include "formats/tables/arrow_values.h"

enum table_purpose {
    TABLE_LOOK,  /* at its size and a few small columns */
    TABLE_READ,  /* the selected columns */
    TABLE_CHECK, /* every column, whichever are selected */
};

/* Zero it, and set the path, which is borrowed, and the reader, which it gives back. */
struct arrow_table {
    const char *path;
    struct python_reader *reader;
    uint64_t rows; /* UINT64_MAX where only reading tells */
    /* The largest run of rows that is decoded to get one of them, or zeros. */
    uint64_t block_rows, block_bytes;
    column_list columns;
    field_list fields; /* one for each selected column */
    struct arrow_values batch;
    bool has_begun;
};

/* Reads the columns and the size. `format` is "parquet" or "arrow". */
struct python_reply arrow_table_open(struct arrow_table *table, const char *format,
                                     enum table_purpose purpose, size_t threads,
                                     struct error *error);

/* Select columns in their order, before the first batch. False when out of memory. */
bool arrow_table_select(struct arrow_table *table, size_t column);

/* With REPLY_DATA, `batch.rows` rows are ready. */
struct python_reply arrow_table_next(struct arrow_table *table, struct error *error);

/* Puts one of the batch's rows in `fields`. */
bool arrow_table_row(struct arrow_table *table, uint64_t row, struct error *error);

void arrow_table_close(struct arrow_table *table);

#endif
