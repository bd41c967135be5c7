/* CSV and TSV files, plain or compressed. */
#include "base/encoding.h"
#include "formats/file_source.h"
#include "formats/survey/row_scan.h"
#include "formats/tables/csv_file.h"

#include <stdio.h>
#include <string.h>

struct csv_scan {
    struct scan *scan;
    struct file_source file;
    column_list columns;
    field_list fields;
    bool has_header;
    bool listener_failed;
    struct error listener_error;
    unsigned cells_beyond_ascii;
};

/* Tables with no header mostly start with a label or a row number. pandas names columns 0, 1, 2. */
static bool is_header(const struct scan *scan, const struct csv_row *row)
{
    if (scan->options->csv_header != CSV_HEADER_AUTO)
        return scan->options->csv_header == CSV_HEADER_YES;
    bool counts_up = row->count > 2;
    for (size_t i = 0; i < row->count; i++) {
        struct row_value value = row_value_of_cell(row->cells[i], row->decimal_mark);
        counts_up &= value.kind == DATUM_INTEGER && value.integer == (int64_t)i;
    }
    enum datum_kind first = row_value_of_cell(row->cells[0], row->decimal_mark).kind;
    return counts_up || (first != DATUM_INTEGER && first != DATUM_REAL);
}

static bool add_columns(struct csv_scan *table, const struct csv_row *header, size_t count,
                        struct error *error)
{
    for (size_t i = table->columns.count; i < count; i++) {
        char number[24];
        struct span name = {(uint8_t *)number,
                            (size_t)snprintf(number, sizeof number, "%zu", i + 1)};
        /* A first column with no name holds the row numbers that pandas and R write. */
        if (header && (header->cells[i].size > 0 || i == 0))
            name = header->cells[i];
        if (!row_scan_add_column(table->scan, &table->columns, name, error))
            return false;
    }
    return ARRAY_EXTEND(&table->fields, count) || error_no_memory(error);
}

/* Text in a Windows code page shows in the first cells that have more than ASCII. */
static void watch_encoding(struct csv_scan *table, struct span cell)
{
    enum { ENOUGH_CELLS = 1000 };
    if (table->cells_beyond_ascii >= ENOUGH_CELLS)
        return;
    uint8_t bits = 0;
    for (size_t i = 0; i < cell.size; i++)
        bits |= cell.bytes[i];
    if (bits < 0x80)
        return;
    table->cells_beyond_ascii++;
    table->scan->is_not_utf8 |= text_valid_bytes((const char *)cell.bytes) < cell.size;
}

static bool on_row(void *context, const struct csv_row *row, struct error *error)
{
    struct csv_scan *table = context;
    struct scan *scan = table->scan;
    if (table->columns.count == 0 && (table->has_header = is_header(scan, row)))
        return add_columns(table, row, row->count, error);
    if (table->has_header && row->count > table->columns.count)
        return error_set(error, "it has %zu cells, and the header only %zu", row->count,
                         table->columns.count);
    if (!add_columns(table, NULL, row->count, error))
        return false;
    uint64_t size = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        struct span cell = i < row->count ? row->cells[i] : (struct span){0};
        table->fields.items[i] = (struct row_field){i, row_value_of_cell(cell, row->decimal_mark)};
        watch_encoding(table, cell);
        size += cell.size;
    }
    scan_advance_to(scan, table->file.bytes_read);
    table->listener_failed =
        !row_scan_tell(scan, &table->columns, &table->fields, size, &table->listener_error);
    return !table->listener_failed || error_set(error, "the scan ended");
}

static bool scan_csv(struct scan *scan, struct error *error)
{
    const char *path = scan->input->path;
    struct csv_scan table = {scan};
    scan->lacks_checksums = !scan->kind.has_stream_checksum;
    bool ok = file_source_open(&table.file, path, scan->kind.compression, error) &&
              csv_file_read(path, table.file.source, on_row, &table, error);
    if (table.listener_failed)
        *error = table.listener_error;
    else
        ok = (ok || scan_damage(scan, UNKNOWN_NUMBER, error)) &&
             row_scan_finish(scan, &table.columns, error);
    file_source_close(&table.file);
    row_columns_free(&table.columns);
    ARRAY_FREE(&table.fields);
    return ok;
}

const struct file_format CSV_TABLE_FORMAT = {
    .name = "csv",
    .title = "CSV",
    .noun = "CSV file",
    .name_patterns = {"*.@(csv|tsv)" COMPRESSION_SUFFIX},
    .is_table = true,
    .is_text = true,
    .scan = scan_csv,
};
