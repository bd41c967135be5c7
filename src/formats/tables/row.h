/* A table's row, in one form for Parquet, Arrow, CSV and JSON lines, so that rows can be compared
 * across formats. */
#ifndef FEEDSCOPE_FORMATS_TABLES_ROW_H
#define FEEDSCOPE_FORMATS_TABLES_ROW_H

#include "base/array.h"
#include "base/buffer.h"
#include "formats/reading.h"

/* CSV cannot tell null from empty text, or 7 from 7.0 and "7", so no value does. */
enum datum_kind { DATUM_NULL, DATUM_INTEGER, DATUM_REAL, DATUM_BYTES, DATUM_NESTED };

struct row_value {
    enum datum_kind kind;
    union {
        int64_t integer;
        double real;
        struct span bytes; /* for DATUM_NESTED, as the nested_ functions wrote them */
    };
};

struct row_value row_value_of_real(double real);
struct row_value row_value_of_bytes(struct span bytes);
/* For text that has no type, where 1.50 is a number, and so is 1,50 if that is the mark. */
struct row_value row_value_of_cell(struct span text, char decimal_mark);

/* Borrowed from the value. */
struct span row_value_bytes(const struct row_value *value);

/* A list or an object is flattened to bytes that are equal only for equal values. Begin it, put its
 * items, and end it. An object's members may come in any order, and null ones do not count. */
struct nested_value {
    struct buffer *out;
    size_t start;
    uint64_t members[2];
};

struct nested_value nested_begin(struct buffer *out);
void nested_put(struct buffer *out, struct row_value scalar);
/* The same for all of a list's items at once, where those are integers of 32 bits, as tokens are.
 * It gives the room for them, which is not aligned, or NULL when out of memory. */
uint8_t *nested_put_tokens(struct buffer *out, size_t count);
/* Makes what was put last into the object's member of this name. */
void nested_name_member(struct nested_value *object, struct span name);
void nested_end(const struct nested_value *value);

/* `duplicates` compares the columns of the first role that a row has. */
enum column_role { COLUMN_CHOSEN, COLUMN_IMAGE, COLUMN_DATA, COLUMN_SIDE };

struct row_column {
    char *name; /* owned */
    char type[64];
    enum column_role role;
    enum { NAMES_NO_CLASS, NAMES_CLASS_BY_NUMBER, NAMES_CLASS } class_use;
    bool names_split;
    uint64_t name_hash;
    uint64_t records;
    unsigned kinds_seen; /* a bit for each enum datum_kind */
    bool was_compared;
};

/* Tells what the column is for from its name: labels and row numbers are side data. */
bool row_column_init(struct row_column *column, struct span name);

typedef ARRAY(struct row_column) column_list;

void row_columns_free(column_list *columns);

struct row_field {
    size_t column;
    struct row_value value;
};

typedef ARRAY(struct row_field) field_list;

struct row {
    const struct row_column *columns;
    const struct row_field *fields;
    size_t field_count;
    enum column_role compared; /* the role of the fields that stand for the sample */
};

#endif
