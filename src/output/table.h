/* Rows written as they come, as aligned text, CSV or a JSON list, from one list of columns. */
#ifndef FEEDSCOPE_OUTPUT_TABLE_H
#define FEEDSCOPE_OUTPUT_TABLE_H

#include "output/json.h"

enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_CSV };

struct column {
    const char *key;     /* in JSON and CSV */
    const char *heading; /* in text; NULL leaves the column out of it */
    int width;           /* in text; negative aligns it to the left, and 0 is for the last */
};

struct cell {
    enum {
        CELL_NULL,
        CELL_ID,
        CELL_COUNT,
        CELL_BYTES,
        CELL_INSTANT,
        CELL_DURATION,
        CELL_HASH,
        CELL_BOOL,
        CELL_SHARE,
        CELL_TEXT
    } type;
    union {
        int64_t number; /* times are in nanoseconds */
        double share;
        const char *text;
    };
};

#define NULL_CELL ((struct cell){CELL_NULL})
#define CELL(type, value) ((struct cell){CELL_##type, .number = (int64_t)(value)})
#define CELL_IF(condition, type, value) ((condition) ? CELL(type, value) : NULL_CELL)
/* Null if it is negative, as NOT_KNOWN is. */
#define KNOWN_CELL(type, value) CELL_IF((value) >= 0, type, value)
/* Null if it is NULL. */
#define TEXT_CELL(value) ((struct cell){CELL_TEXT, .text = (value)})

/* A list of columns is a macro whose rows are X(key, heading, width, cell). */
#define AS_COLUMN(key, heading, width, cell) {key, heading, width},
#define AS_CELL(key, heading, width, cell) cell,
/* Writes the cell to the `json` that is in scope. */
#define AS_JSON(key, heading, width, cell) cell_write_json(json, key, cell);

struct table {
    FILE *out;
    enum format format;
    const struct column *columns;
    size_t column_count;
    struct json json;
};

/* Set the first four fields. JSON is an object that holds the rows as a list named `key`. */
void table_begin(struct table *table, const char *key);
void table_write_row(struct table *table, const struct cell *cells);
void table_end(struct table *table);

/* For a JSON object that is not a row. */
void cell_write_json(struct json *json, const char *key, struct cell cell);

#endif
