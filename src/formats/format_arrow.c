/* Parquet files, and Arrow's own files and streams. Feather is the former under another name. */
#include "base/file.h"
#include "formats/survey/row_scan.h"
#include "formats/tables/arrow_table.h"

#include <fcntl.h>
#include <unistd.h>

static bool is_parquet(struct span head)
{
    /* A page or the footer follows, each of which starts with a byte that text does not. */
    return span_has_magic(head, 0, "PAR1\x15") || span_has_magic(head, 0, "PAR1\x19");
}

/* A stream has no magic: it starts with a marker, a length, and a short offset into a schema. */
static bool is_arrow(struct span head)
{
    enum { LONGEST_SCHEMA_BYTES = 64 << 20, LONGEST_OFFSET_BYTES = 64 };
    struct cursor stream = cursor_over(head.bytes, head.size);
    uint32_t marker = cursor_u32(&stream), length = cursor_u32(&stream), root = cursor_u32(&stream);
    return span_has_magic(head, 0, "ARROW1") ||
           (marker == UINT32_MAX && length % 8 == 0 && length < LONGEST_SCHEMA_BYTES && root > 0 &&
            root % 4 == 0 && root < MIN(length, LONGEST_OFFSET_BYTES));
}

static bool is_lfs_pointer(const char *path)
{
    uint8_t head[sizeof GIT_LFS_POINTER];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = descriptor < 0 ? 0 : file_read_at(descriptor, head, sizeof head, 0);
    if (descriptor >= 0)
        close(descriptor);
    return span_has_magic((struct span){head, (size_t)MAX(got, 0)}, 0, GIT_LFS_POINTER);
}

static enum column_role first_role(const column_list *columns)
{
    enum column_role role = COLUMN_SIDE;
    for (size_t i = 0; i < columns->count; i++)
        role = MIN(role, columns->items[i].role);
    return role;
}

static bool is_needed(const struct scan *scan, const struct row_column *column,
                      enum column_role compared)
{
    if (scan->listener->depth == SCAN_ALL)
        return scan->options->decode && strcmp(column->type, "image") == 0;
    if (scan->listener->depth == SCAN_SAMPLES)
        return column->role == compared || column->names_split;
    /* The `labels` of a tokenised dataset are as large as its text. */
    return column->names_split ||
           (column->class_use != NAMES_NO_CLASS && !strstr(column->type, "list<"));
}

static bool select_columns(struct scan *scan, struct arrow_table *table, struct error *error)
{
    for (size_t i = 0; i < table->columns.count; i++)
        row_scan_mark_if_chosen(scan, &table->columns.items[i]);
    enum column_role compared = first_role(&table->columns);
    for (size_t i = 0; i < table->columns.count; i++)
        if (is_needed(scan, &table->columns.items[i], compared) && !arrow_table_select(table, i))
            return error_no_memory(error);
    return row_scan_check_chosen(scan, &table->columns, error);
}

static bool tell_batch(struct scan *scan, struct arrow_table *table, struct error *error)
{
    if (table->fields.count == 0) {
        scan->samples += table->batch.rows;
        scan->untold_samples += table->batch.rows;
    }
    for (uint64_t row = 0; table->fields.count > 0 && row < table->batch.rows; row++)
        if (!arrow_table_row(table, row, error) ||
            !row_scan_tell(scan, &table->columns, &table->fields, UNKNOWN_NUMBER, error))
            return false;
    if (table->rows != UNKNOWN_NUMBER && table->rows > 0)
        scan_advance(scan, (uint64_t)((double)scan->kind.bytes / (double)table->rows *
                                      (double)table->batch.rows));
    return true;
}

static bool scan_rows(struct scan *scan, struct arrow_table *table, struct error *error)
{
    if (scan->listener->depth == SCAN_OUTLINE && table->fields.count == 0 &&
        table->rows != UNKNOWN_NUMBER) {
        scan->samples = scan->untold_samples = table->rows;
        return true;
    }
    for (struct python_reply reply; (reply = arrow_table_next(table, error)).status != REPLY_END;)
        if (reply.status == REPLY_FAILED ||
            !(reply.status == REPLY_DATA ? tell_batch(scan, table, error)
                                         : scan_damage(scan, reply.damage_offset, error)))
            return false;
    return true;
}

static bool scan_open_table(struct scan *scan, struct arrow_table *table, struct error *error)
{
    static const enum table_purpose PURPOSES[] = {
        [SCAN_OUTLINE] = TABLE_LOOK, [SCAN_SAMPLES] = TABLE_READ, [SCAN_ALL] = TABLE_CHECK};
    struct python_reply reply =
        arrow_table_open(table, format_name(scan->kind.format), PURPOSES[scan->listener->depth],
                         scan->threads, error);
    if (reply.status != REPLY_DATA)
        return reply.status == REPLY_DAMAGE && scan_damage(scan, UNKNOWN_NUMBER, error);
    scan->largest_block = (struct row_block){table->block_rows, table->block_bytes};
    if (!select_columns(scan, table, error) || !scan_rows(scan, table, error))
        return false;
    for (size_t i = 0; i < table->columns.count; i++)
        table->columns.items[i].records = scan->samples;
    return row_scan_finish(scan, &table->columns, error);
}

static bool scan_table(struct scan *scan, struct error *error)
{
    const char *path = scan->input->path;
    scan->lacks_checksums = true;
    if (!scan->kind.is_told_by_content && is_lfs_pointer(path))
        return error_set(error, "%s is a Git LFS pointer, and not the data; run `git lfs pull`",
                         path) ||
               scan_damage(scan, 0, error);
    struct arrow_table table = {path, python_reader_take(PYTHON_PYARROW, error)};
    bool ok = table.reader ? scan_open_table(scan, &table, error)
                           : error_wrap(error, "cannot read %s", path);
    arrow_table_close(&table);
    return ok;
}

/* The sample is the image, or else all the data, with the label if that is a number. */
static bool stream_row(const struct library_reading *file, const struct arrow_table *table,
                       uint64_t index, struct buffer *joined, struct error *error)
{
    enum column_role role = first_role(&table->columns);
    struct streamed_sample sample = {.offset = index};
    joined->size = 0;
    for (size_t i = 0; i < table->fields.count; i++) {
        const struct row_field *field = &table->fields.items[i];
        const struct row_column *column = &table->columns.items[field->column];
        struct span bytes = row_value_bytes(&field->value);
        if (column->role == COLUMN_IMAGE) {
            sample.data = bytes;
        } else if (column->role == role) {
            buffer_put(joined, bytes.bytes, bytes.size);
            sample.data = (struct span){joined->bytes, joined->size};
        } else if (field->value.kind == DATUM_INTEGER && !sample.has_label) {
            sample.has_label = true;
            sample.label = field->value.integer;
        }
    }
    sample.data.bytes = sample.data.size > 0 ? sample.data.bytes : (const uint8_t *)"";
    return joined->failed ? error_no_memory(error) : file->accept(file->context, &sample, error);
}

static bool stream_rows(const struct library_reading *file, struct arrow_table *table,
                        struct error *error)
{
    enum column_role role = first_role(&table->columns);
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct row_column *column = &table->columns.items[i];
        if ((column->role == role || column->class_use != NAMES_NO_CLASS) &&
            !arrow_table_select(table, i))
            return error_no_memory(error);
    }
    struct buffer joined = {0};
    struct python_reply reply;
    uint64_t index = 0;
    bool ok = true;
    while (ok && (reply = arrow_table_next(table, error)).status == REPLY_DATA)
        for (uint64_t row = 0; ok && row < table->batch.rows; row++)
            ok = arrow_table_row(table, row, error) &&
                 stream_row(file, table, index++, &joined, error);
    buffer_free(&joined);
    return ok && reply.status == REPLY_END;
}

static bool read_parquet(struct library_reading *file, struct error *error)
{
    struct arrow_table table = {file->path, python_reader_take(PYTHON_PYARROW, error)};
    if (!table.reader)
        return error_wrap(error, "cannot read %s", file->path);
    pid_t reader = python_reader_pid(table.reader);
    struct read_counts before = thread_read_counts(reader);
    bool ok = arrow_table_open(&table, "parquet", TABLE_READ, 1, error).status == REPLY_DATA;
    file->samples = table.rows;
    ok = ok && (!file->accept || stream_rows(file, &table, error));
    file->reads = read_counts_since(before, reader);
    arrow_table_close(&table);
    return ok;
}

const struct file_format PARQUET_FORMAT = {
    .name = "parquet",
    .title = "Parquet",
    .noun = "Parquet file",
    .name_patterns = {"*.@(parquet|parq|pq)"},
    .is_table = true,
    .is_streamed = true,
    .detect = is_parquet,
    .read_by_library = read_parquet,
    .scan = scan_table,
};

const struct file_format ARROW_IPC_FORMAT = {
    .name = "arrow",
    .title = "Arrow",
    .noun = "Arrow file",
    .name_patterns = {"*.@(arrow|arrows|feather)"},
    .is_table = true,
    .detect = is_arrow,
    .scan = scan_table,
};
