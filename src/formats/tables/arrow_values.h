/* The values in a batch of Arrow arrays, as python/feedscope/readers/arrow_columns.py lays it out.
 * The buffers are Arrow's own. They come from the file, so every offset in them is checked. */
#ifndef FEEDSCOPE_FORMATS_TABLES_ARROW_VALUES_H
#define FEEDSCOPE_FORMATS_TABLES_ARROW_VALUES_H

#include "base/array.h"
#include "base/cursor.h"
#include "formats/tables/row.h"

/* As `Kind` in arrow_columns.py. */
enum node_kind {
    NODE_NULL,
    NODE_SIGNED,
    NODE_UNSIGNED,
    NODE_REAL,
    NODE_BYTES,
    NODE_LIST,
    NODE_STRUCT,
    NODE_MEDIA
};

/* An array. Its children follow it. */
struct arrow_node {
    enum node_kind kind;
    uint64_t width, length, offset, child_count;
    struct span name, validity, values, data;
    size_t end;           /* the node after its last descendant */
    struct buffer nested; /* of a column: its latest value, if that is a list or a struct */
};

/* A zeroed one is empty. */
struct arrow_values {
    uint64_t rows;
    ARRAY(struct arrow_node) nodes;
    bool is_damaged;
};

/* Replaces the batch. It borrows the reply's bytes. */
bool arrow_values_load(struct arrow_values *batch, struct cursor reply, size_t columns,
                       struct error *error);

/* Fills in the value of one field for each column. They last until the next call. */
bool arrow_values_row(struct arrow_values *batch, uint64_t row, struct row_field *fields,
                      size_t columns, struct error *error);

void arrow_values_free(struct arrow_values *batch);

#endif
