/* The rows of a CSV file as spreadsheets save it, parsed by libcsv. Errors name the file and the
 * row.
 *
 * The separator is the tab, semicolon, comma or bar that gives most of the first rows one width.
 * Empty rows, and titles above the table, are skipped. */
#ifndef FEEDSCOPE_FORMATS_TABLES_CSV_FILE_H
#define FEEDSCOPE_FORMATS_TABLES_CSV_FILE_H

#include "formats/reading.h"

enum { CSV_ROW_LIMIT_BYTES = 64 << 20, CSV_COLUMNS_LIMIT = 1000000 };

/* Valid during the call. Empty cells at its end are left out, and a NUL follows each cell. */
struct csv_row {
    const struct span *cells;
    size_t count;
    uint64_t number; /* from 1, as a spreadsheet shows it */
    size_t table_width;
    char decimal_mark; /* spreadsheets use semicolons where that is a comma */
};

/* Returning false ends the reading. The file and the row are put before the message. */
typedef bool csv_visitor(void *context, const struct csv_row *row, struct error *error);

/* `source` may be zeroed, to read the file at `path` as base/text_file.h does. */
bool csv_file_read(const char *path, struct source source, csv_visitor *visit, void *context,
                   struct error *error);

#endif
