#include "query/views/dataset_table.h"
#include "query/views/inspection.h"

static void write_range(struct json *json, const char *key, struct range range, bool has_mean)
{
    if (range.count == 0) {
        json_null(json, key);
        return;
    }
    json_begin_row(json, key);
    json_int(json, "min", range.least);
    json_int(json, "max", range.most);
    if (has_mean)
        json_double(json, "mean", (double)range.total / (double)range.count);
    json_end_object(json);
}

static void write_tally(struct json *json, const struct file_tally *tally)
{
    json_uint(json, "files", tally->files);
    json_uint(json, "records", tally->records);
    json_uint(json, "bytes", tally->bytes);
}

static void write_formats(struct json *json, const struct inspection *result)
{
    json_begin_array(json, "formats");
    for (enum dataset_format format = FORMAT_UNKNOWN + 1; format < FORMAT_COUNT; format++) {
        for (enum compression compression = 0; compression < COMPRESSION_COUNT; compression++) {
            if (result->formats[format][compression].files == 0)
                continue;
            json_begin_row(json, NULL);
            json_string(json, "format", format_name(format));
            json_string(json, "compression", compression_name(compression));
            write_tally(json, &result->formats[format][compression]);
            json_end_object(json);
        }
    }
    json_end_array(json);
}

static void write_fields(struct json *json, const char *key, const struct field_table *table)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < table->fields.count; i++) {
        const struct field *field = &table->fields.items[i];
        json_begin_row(json, NULL);
        json_string(json, "name", field->name);
        json_uint(json, "records", field->records);
        if (field->type) {
            json_string(json, "type", field->type);
            write_range(json, "values", field->values, true);
            write_range(json, "integers", field->integers, false);
        }
        if (field->type || field->sizes.count > 0)
            write_range(json, "bytes", field->sizes, true);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_images(struct json *json, const struct image_tally *images)
{
    if (images->widths.count + images->formats[IMAGE_UNKNOWN] == 0) {
        json_null(json, "images");
        return;
    }
    json_begin_object(json, "images");
    for (enum image_format format = 0; format < IMAGE_FORMAT_COUNT; format++)
        json_uint(json, image_format_names(format)->key, images->formats[format]);
    json_uint(json, "greyscale", images->greyscale);
    json_uint(json, "cmyk", images->cmyk);
    json_uint(json, "progressive", images->progressive);
    write_range(json, "width", images->widths, true);
    write_range(json, "height", images->heights, true);
    json_end_object(json);
}

static void write_sizes(struct json *json, const char *key, const uint64_t *sizes, size_t rank)
{
    json_begin_array(json, key);
    for (size_t axis = 0; axis < rank; axis++)
        json_uint(json, NULL, sizes[axis]);
    json_end_array(json);
}

static void write_array(struct json *json, const struct array_kind *kind)
{
    const struct array_outline *array = &kind->outline;
    json_begin_row(json, NULL);
    json_string(json, "name", *array->name ? array->name : NULL);
    json_path(json, "path", kind->first_path);
    json_uint(json, "files", kind->files);
    json_string(json, "dtype", array->dtype);
    write_sizes(json, "shape", array->shape, array->rank);
    json_string(json, "layout", array->layout);
    if (array->chunks[0])
        write_sizes(json, "chunks", array->chunks, array->rank);
    else
        json_null(json, "chunks");
    json_string(json, "compression", *array->compression ? array->compression : "none");
    json_known_uint(json, "bytes", array->holds_sequences ? UNKNOWN_NUMBER : array->bytes);
    json_known_uint(json, "stored_bytes",
                    array->holds_sequences ? UNKNOWN_NUMBER : array->stored_bytes);
    json_end_object(json);
}

static void write_columns(struct json *json, const struct field_table *columns)
{
    json_begin_array(json, "columns");
    for (size_t i = 0; i < columns->fields.count; i++) {
        json_begin_row(json, NULL);
        json_string(json, "name", columns->fields.items[i].name);
        json_string(json, "type", columns->fields.items[i].type);
        json_uint(json, "records", columns->fields.items[i].records);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_advice(struct json *json, const struct advice_list *list)
{
    json_begin_array(json, "advice");
    for (const struct advice *advice = list->items; advice < list->items + list->count; advice++) {
        json_begin_object(json, NULL);
        json_string(json, "id", advice->id);
        if (advice->path)
            json_path(json, "path", advice->path);
        else
            json_null(json, "path");
        json_string(json, "evidence", advice->evidence);
        json_string(json, "fix", advice->fix);
        json_end_object(json);
    }
    json_end_array(json);
}

void inspection_write_member(struct json *json, const char *key, const struct inspection *result)
{
    json_begin_object(json, key);
    json_string(json, "format", inspection_format(result));
    json_string(json, "compression", inspection_compression(result));
    write_tally(json, &result->total);
    json_known_uint(json, "payload_bytes", result->payload_bytes);
    write_range(json, "record_bytes", result->record_sizes, true);
    json_uint(json, "other_files", result->other_files);
    json_uint(json, "opaque_records", result->opaque_records);
    write_formats(json, result);
    json_begin_row(json, "splits");
    for (enum split split = 0; split < SPLIT_NONE; split++)
        if (result->split_records[split] > 0)
            json_uint(json, split_name(split), result->split_records[split]);
    json_end_object(json);
    write_images(json, &result->images);
    write_fields(json, "features", &result->features);
    write_fields(json, "parts", &result->parts);
    write_columns(json, &result->columns);
    write_fields(json, "classes", &result->classes);
    json_bool(json, "lists_complete",
              !result->features.is_cut && !result->parts.is_cut && !result->columns.is_cut &&
                  !result->classes.is_cut);
    json_begin_array(json, "arrays");
    for (size_t i = 0; i < result->arrays.count; i++)
        write_array(json, &result->arrays.items[i]);
    json_end_array(json);
    json_known_uint(json, "tokens",
                    result->formats[FORMAT_TOKENS][COMPRESSION_NONE].files > 0 ? result->tokens
                                                                               : UNKNOWN_NUMBER);
    write_advice(json, &result->advice);
    json_end_object(json);
}

void inspection_write_json(FILE *out, const struct inspection *result)
{
    inspection_write_member(&(struct json){.out = out}, NULL, result);
}
