/* JSON with one value a line, plain or compressed, and .json files that list objects. */
#include "base/json_stream.h"
#include "formats/file_source.h"
#include "formats/survey/row_scan.h"
#include "formats/tables/python_json.h"

#include <string.h>

/* Objects whose keys are data would add a column with every row. */
enum { COLUMNS_LIMIT = 100000 };

struct json_scan {
    struct scan *scan;
    struct file_source file;
    struct names keys; /* by column */
    column_list columns;
    field_list fields;
    struct buffer nested;
    bool listener_failed;
    struct error listener_error;
};

static struct span span_of(const char *text, size_t length)
{
    return (struct span){(const uint8_t *)text, length};
}

/* For a list or an object it gives only the kind. */
static struct row_value value_of(const struct json_value *json)
{
    double real;
    if (json->type == JSON_NULL || json->type >= JSON_ARRAY)
        return (struct row_value){json->type == JSON_NULL ? DATUM_NULL : DATUM_NESTED};
    /* An integer that is too long stays text, so that it loses no digit. */
    if (json->type == JSON_NUMBER && strpbrk(json->text, ".eE") && json_as_double(json, &real))
        return row_value_of_real(real);
    return row_value_of_bytes(span_of(json->text, json->length));
}

static void put_value(const struct json_value *json, struct buffer *out)
{
    if (json->type < JSON_ARRAY) {
        nested_put(out, value_of(json));
        return;
    }
    struct nested_value nested = nested_begin(out);
    JSON_FOR_EACH(member, json)
    {
        put_value(member, out);
        if (json->type == JSON_OBJECT)
            nested_name_member(&nested, span_of(member->key, strlen(member->key)));
    }
    nested_end(&nested);
}

static uint64_t text_bytes(const struct json_value *json)
{
    uint64_t bytes = json->type < JSON_ARRAY ? json->length : 0;
    JSON_FOR_EACH(member, json)
    bytes += text_bytes(member);
    return bytes;
}

static bool add_field(struct json_scan *table, const char *key, const struct json_value *json,
                      struct error *error)
{
    uint32_t column = names_intern(&table->keys, key, strlen(key));
    struct row_field *field = column == NAME_NONE ? NULL : ARRAY_PUSH(&table->fields);
    if (!field)
        return error_no_memory(error);
    if (column == COLUMNS_LIMIT)
        return error_set(error, "the rows have more keys than the limit of %d", COLUMNS_LIMIT);
    *field = (struct row_field){column, value_of(json)};
    if (field->value.kind == DATUM_NESTED) {
        size_t start = table->nested.size;
        put_value(json, &table->nested);
        field->value.bytes.size = table->nested.size - start;
    }
    if (table->nested.failed)
        return error_no_memory(error);
    return column < table->columns.count ||
           row_scan_add_column(table->scan, &table->columns, span_of(key, strlen(key)), error);
}

static bool on_element(void *context, const struct json_value *json, struct error *error)
{
    struct json_scan *table = context;
    table->fields.count = table->nested.size = 0;
    if (json->type != JSON_OBJECT && !add_field(table, "value", json, error))
        return false;
    JSON_FOR_EACH(member, json->type == JSON_OBJECT ? json : NULL)
    if (!add_field(table, member->key, member, error))
        return false;
    /* The buffer has stopped moving. */
    for (size_t i = 0, start = 0; i < table->fields.count; i++) {
        struct row_value *value = &table->fields.items[i].value;
        if (value->kind == DATUM_NESTED) {
            value->bytes.bytes = table->nested.bytes + start;
            start += value->bytes.size;
        }
    }
    scan_advance_to(table->scan, table->file.bytes_read);
    table->listener_failed = !row_scan_tell(table->scan, &table->columns, &table->fields,
                                            text_bytes(json), &table->listener_error);
    return !table->listener_failed || error_set(error, "the scan ended");
}

/* `stream` lacks only its source. */
static bool read_json(const struct scan *scan, struct file_source *file, struct json_stream stream,
                      struct error *error)
{
    bool ok = file_source_open(file, scan->input->path, scan->kind.compression, error);
    struct python_json respelt = {file->source};
    stream.source = python_json_source(&respelt);
    ok = ok && json_stream_read(scan->input->path, &stream, error);
    python_json_free(&respelt);
    file_source_close(file);
    return ok;
}

struct first_elements {
    size_t count, objects;
    bool are_sound;
};

static bool count_element(void *context, const struct json_value *json, struct error *error)
{
    (void)error;
    struct first_elements *first = context;
    first->count++;
    first->objects += json->type == JSON_OBJECT;
    return true;
}

static struct first_elements read_two(const struct scan *scan, bool is_lines)
{
    struct file_source file;
    struct error ignored;
    struct first_elements first = {0};
    first.are_sound = read_json(
        scan, &file,
        (struct json_stream){count_element, &first, .most_elements = 2, .is_lines = is_lines},
        &ignored);
    return first;
}

/* Most .json files are settings. One that starts with two objects is a table. */
static bool lists_objects(const struct scan *scan)
{
    return name_is_plain_json(scan->input->path) && read_two(scan, false).objects == 2;
}

/* A file that is named for lines may still be one list. */
static bool has_lines(const struct scan *scan)
{
    if (name_is_plain_json(scan->input->path))
        return false;
    struct first_elements first = read_two(scan, true);
    return first.are_sound ? first.count != 1 : first.count > 0;
}

static bool scan_json_lines(struct scan *scan, struct error *error)
{
    struct json_scan table = {scan};
    scan->lacks_checksums = !scan->kind.has_stream_checksum;
    bool ok =
        read_json(scan, &table.file,
                  (struct json_stream){on_element, &table, .is_lines = has_lines(scan)}, error);
    if (table.listener_failed)
        *error = table.listener_error;
    else
        ok = (ok || scan_damage(scan, UNKNOWN_NUMBER, error)) &&
             row_scan_finish(scan, &table.columns, error);
    names_free(&table.keys);
    row_columns_free(&table.columns);
    ARRAY_FREE(&table.fields);
    buffer_free(&table.nested);
    return ok;
}

const struct file_format JSON_LINES_FORMAT = {
    .name = "jsonl",
    .title = "JSONL",
    .noun = "JSONL file",
    .name_patterns = {"*.@(jsonl|ndjson)" COMPRESSION_SUFFIX},
    .is_table = true,
    .is_text = true,
    .is_streamed = true,
    .claims = lists_objects,
    .scan = scan_json_lines,
};
