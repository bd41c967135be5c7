#include "query/views/listings.h"

#include "render/arrow.h"

#include <errno.h>

// clang-format off
#define FILE_COLUMNS(X) \
    X("category",           "Kind",       -10, TEXT_CELL(CATEGORY_NAMES[category])) \
    X("size",               "Size",         9, KNOWN_CELL(BYTES, size_bytes)) \
    X("opens",              "Opens",        6, COUNTER_CELL(COUNT, counters, opens)) \
    X("reads",              "Reads",        9, COUNTER_CELL(COUNT, counters, reads)) \
    X("bytes_read",         "Read",         9, COUNTER_CELL(BYTES, counters, bytes_read)) \
    X("storage_bytes_read", "Storage",      9, CELL_IF(storage_is_known, BYTES, counters->storage_bytes_read)) \
    X("writes",             "Writes",       7, COUNTER_CELL(COUNT, counters, writes)) \
    X("bytes_written",      "Written",      9, COUNTER_CELL(BYTES, counters, bytes_written)) \
    X("maps",               NULL,           0, COUNTER_CELL(COUNT, counters, maps)) \
    X("read_seconds",       NULL,           0, COUNTER_CELL(DURATION, counters, read_ns)) \
    X("write_seconds",      NULL,           0, COUNTER_CELL(DURATION, counters, write_ns)) \
    X("seconds",            "Time",         8, CELL_IF(counters_know_time(counters), DURATION, counters_time_ns(counters))) \
    X("path",               "Path",         0, TEXT_CELL(catalog_path(catalog, id))) \
    X("renamed_to",         NULL,           0, TEXT_CELL(totals->renamed_to[id])) \
    X("faults",             NULL,           0, CELL_IF(knows_faults, COUNT, counters->faults)) \
    X("fault_seconds",      NULL,           0, CELL_IF(knows_faults && counters_know_fault_time(counters), DURATION, counters->fault_ns)) \
    X("storage_is_lower_bound", NULL,       0, CELL(BOOL, (file->flags & FILE_STORAGE_AT_LEAST) != 0))

#define EVENT_COLUMNS(X) \
    X("start",         "Start",       11, CELL(INSTANT, operation->start_ns)) \
    X("end",           NULL,           0, CELL(INSTANT, operation->end_ns)) \
    X("seconds",       "Took",         8, CELL_IF(!(operation->flags & OPERATION_UNTIMED), DURATION, operation->end_ns - operation->start_ns)) \
    X("host",          NULL,           0, TEXT_CELL(catalog->recordings.items[catalog_process_of(catalog, operation->thread)->recording].host)) \
    X("rank",          NULL,           0, KNOWN_CELL(ID, catalog_process_of(catalog, operation->thread)->rank)) \
    X("pid",           "Pid",          7, KNOWN_CELL(ID, catalog_process_of(catalog, operation->thread)->pid)) \
    X("tid",           "Thread",       7, KNOWN_CELL(ID, catalog->threads.items[operation->thread].tid)) \
    X("layer",         NULL,           0, TEXT_CELL(LAYER_NAMES[operation->layer])) \
    X("op",            NULL,           0, TEXT_CELL(OP_NAMES[operation->op])) \
    X("call",          "Call",        -9, TEXT_CELL(CALL_KINDS[operation->call].name)) \
    X("offset",        "Offset",      11, KNOWN_CELL(ID, operation->offset)) \
    X("bytes_asked",   NULL,           0, CELL_IF(operation_has_range(operation), COUNT, operation->bytes_asked)) \
    X("bytes",         NULL,           0, CELL(COUNT, operation_bytes_moved(operation))) \
    X("result",        "Result",       9, CELL(ID, operation->result)) \
    X("error",         NULL,           0, TEXT_CELL(error_name(operation->result))) \
    X("storage_bytes", "Storage",      9, KNOWN_CELL(BYTES, catalog_storage_bytes(catalog, operation))) \
    X("fingerprint",   "Fingerprint", -16, CELL_IF(operation->flags & OPERATION_FINGERPRINTED, HASH, operation->fingerprint)) \
    X("detail",        NULL,           0, CELL_IF(has_detail(operation), ID, operation->detail)) \
    X("path",          "Path",         0, TEXT_CELL(catalog_path(catalog, operation->file))) \
    X("target",        NULL,           0, TEXT_CELL(operation->target == NO_FILE ? NULL : catalog_path(catalog, operation->target))) \
    X("fingerprint_bytes", NULL,       0, CELL_IF(operation->flags & OPERATION_FINGERPRINTED, COUNT, operation_bytes_covered(operation))) \
    X("text",          NULL,           0, TEXT_CELL(catalog_start_of(catalog, operation))) \
    X("status",        NULL,           0, CELL_IF(is_request(operation), ID, request_status(operation->detail))) \
    X("retries",       NULL,           0, CELL_IF(is_request(operation), COUNT, request_retries(operation->detail))) \
    X("first_byte_seconds", NULL,      0, CELL_IF(is_request(operation), DURATION, request_first_byte_ns(operation->detail)))
// clang-format on

void files_list(struct table *table, const struct file_totals *totals, size_t limit)
{
    static const struct column COLUMNS[] = {FILE_COLUMNS(AS_TYPED_COLUMN)};
    const struct catalog *catalog = totals->selection->catalog;
    table_begin_with(table, "files", COLUMNS, COUNT_OF(COLUMNS));
    for (size_t i = 0; i < MIN(totals->listed.count, limit) && !table_has_failed(table); i++) {
        uint32_t id = totals->listed.items[i];
        const struct catalog_file *file = &catalog->files.items[id];
        const struct counters *counters = &totals->counters[id];
        uint8_t category = totals->selection->categories[id];
        int64_t size_bytes = file_totals_size(totals, id);
        bool knows_faults = catalog_knows_faults(catalog, file);
        bool storage_is_known = knows_faults && file->flags & FILE_STORAGE_KNOWN;
        table_write_row(table, (struct cell[]){FILE_COLUMNS(AS_CELL)});
    }
    table_end(table);
}

void events_begin_table(struct table *table)
{
    static const struct column COLUMNS[] = {EVENT_COLUMNS(AS_TYPED_COLUMN)};
    table_begin_with(table, "events", COLUMNS, COUNT_OF(COLUMNS));
}

void events_begin(struct table *table, FILE *out, enum format format)
{
    *table = (struct table){out, format};
    events_begin_table(table);
}

static const char *error_name(int64_t result)
{
    enum { LAST_ERRNO = 4095 };
    return result < 0 && result >= -LAST_ERRNO ? strerrorname_np((int)-result) : NULL;
}

static inline bool is_request(const struct operation *operation)
{
    return operation->layer == LAYER_OBJECT && operation->op != OP_CONNECT;
}

static inline bool has_detail(const struct operation *operation)
{
    const unsigned DETAILED_OPS =
        1U << OP_OPEN | 1U << OP_SEEK | 1U << OP_SHUTDOWN | 1U << OP_EXIT | 1U << OP_WAIT;
    return operation_has_range(operation) ? !operation_transfers(operation)
                                          : DETAILED_OPS >> operation->op & 1;
}

void events_write(struct table *table, const struct catalog *catalog,
                  const struct operation *operation)
{
    table_write_row(table, (struct cell[]){EVENT_COLUMNS(AS_CELL)});
}

#define AS_ARROW_RUN(key, heading, width, cell) \
    if (column->is_wanted) { \
        void *values = column->values; \
        uint64_t valid = 0; \
        for (size_t i = 0; i < count; i++) { \
            const struct operation *operation = &operations[i]; \
            valid |= (uint64_t)arrow_batch_put(batch, column, values, first_row + i, cell) << i; \
        } \
        arrow_column_mark(column, first_row, valid); \
    } \
    column++;

void events_add_run(struct arrow_batch *batch, const struct catalog *catalog,
                    const struct operation *operations, size_t count)
{
    if (count == 0 || !arrow_batch_make_room(batch))
        return;
    struct arrow_column *column = batch->columns;
    size_t first_row = batch->rows;
    EVENT_COLUMNS(AS_ARROW_RUN)
    batch->rows += count;
}
