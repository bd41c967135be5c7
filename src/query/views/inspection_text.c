#include "base/units.h"
#include "query/views/dataset_table.h"
#include "query/views/inspection.h"
#include "render/text.h"

#include <inttypes.h>

#define LABEL "%-10s"

struct phrase {
    char text[256];
};

static struct phrase number_range(struct range range)
{
    struct phrase phrase;
    int length = snprintf(phrase.text, sizeof phrase.text, "%" PRId64, range.least);
    if (range.most != range.least)
        sprintf(phrase.text + length, " to %" PRId64, range.most);
    return phrase;
}

static struct phrase size_range(struct range range)
{
    struct phrase phrase;
    int length =
        snprintf(phrase.text, sizeof phrase.text, "%s", units_bytes((uint64_t)range.least).text);
    if (range.most != range.least)
        sprintf(phrase.text + length, " to %s, mean %s", units_bytes((uint64_t)range.most).text,
                units_bytes(range.total / range.count).text);
    return phrase;
}

static struct phrase shape_text(const uint64_t *sizes, size_t rank)
{
    struct phrase phrase = {"scalar"};
    size_t length = 0;
    for (size_t axis = 0; axis < rank && length < sizeof phrase.text; axis++)
        length += (size_t)snprintf(phrase.text + length, sizeof phrase.text - length, "%s%" PRIu64,
                                   axis > 0 ? " x " : "", sizes[axis]);
    return phrase;
}

static void write_formats(FILE *out, const struct inspection *result)
{
    const char *label = "Format";
    for (enum dataset_format format = FORMAT_UNKNOWN + 1; format < FORMAT_COUNT; format++) {
        for (enum compression compression = 0; compression < COMPRESSION_COUNT; compression++) {
            const struct file_tally *tally = &result->formats[format][compression];
            if (tally->files == 0)
                continue;
            fprintf(out, LABEL "%s", label, format_name(format));
            if (compression != COMPRESSION_NONE)
                fprintf(out, " (%s)", compression_name(compression));
            if (tally->files < result->total.files)
                fprintf(out, ": %s, %s", units_plural(tally->files, "file").text,
                        units_plural(tally->records, "record").text);
            fputc('\n', out);
            label = "";
        }
    }
}

static void write_totals(FILE *out, const struct inspection *result)
{
    fprintf(out, LABEL "%s, %s", "Files", units_count(result->total.files).text,
            units_bytes(result->total.bytes).text);
    uint64_t others = result->other_files;
    if (others > 0)
        fprintf(out, " (ignored %s)", units_plural(others, "other file").text);
    fprintf(out, "\n" LABEL "%s", "Records", units_count(result->total.records).text);
    if (result->record_sizes.count > 0)
        fprintf(out, " of %s", size_range(result->record_sizes).text);
    if (result->tokens > 0)
        fprintf(out, ", with %s in all", units_plural(result->tokens, "token").text);
    if (result->opaque_records > 0)
        fprintf(out, " (%s not tf.Example)", units_count(result->opaque_records).text);
    if (result->split_records[SPLIT_NONE] < result->total.records) {
        fprintf(out, "\n" LABEL, "Splits");
        const char *separator = "";
        for (enum split split = 0; split <= SPLIT_NONE; split++) {
            if (result->split_records[split] == 0)
                continue;
            fprintf(out, "%s%s %s", separator, split == SPLIT_NONE ? "other" : split_name(split),
                    units_count(result->split_records[split]).text);
            separator = ", ";
        }
    }
    fputc('\n', out);
}

static void write_classes(FILE *out, const struct field_table *classes)
{
    struct range sizes = {.least = INT64_MAX};
    for (size_t i = 0; i < classes->fields.count; i++) {
        sizes.least = MIN(sizes.least, (int64_t)classes->fields.items[i].records);
        sizes.most = MAX(sizes.most, (int64_t)classes->fields.items[i].records);
    }
    if (classes->fields.count > 0)
        fprintf(out, LABEL "%s%s, with %s record%s each\n", "Classes",
                classes->is_cut ? "more than " : "", units_count(classes->fields.count).text,
                number_range(sizes).text, sizes.most == 1 ? "" : "s");
}

static void write_image_count(FILE *out, uint64_t count, const char *name, bool *is_first)
{
    if (count == 0)
        return;
    fprintf(out, *is_first ? LABEL : "%s", *is_first ? "Images" : ", ");
    fprintf(out, "%s %s", units_count(count).text, name);
    *is_first = false;
}

static void write_images(FILE *out, const struct image_tally *images)
{
    bool is_first = true;
    for (size_t i = IMAGE_UNKNOWN + 1; i <= IMAGE_FORMAT_COUNT; i++) {
        enum image_format format = i % IMAGE_FORMAT_COUNT; /* the unknown ones come last */
        write_image_count(out, images->formats[format], image_format_names(format)->title,
                          &is_first);
    }
    write_image_count(out, images->greyscale, "greyscale", &is_first);
    write_image_count(out, images->cmyk, "CMYK", &is_first);
    write_image_count(out, images->progressive, "progressive", &is_first);
    if (images->widths.count > 0)
        fprintf(out, "; %s wide, %s high", number_range(images->widths).text,
                number_range(images->heights).text);
    if (!is_first)
        fputc('\n', out);
}

static void write_features(FILE *out, const struct field_table *features)
{
    struct dataset_table table = {.alignment = "llrll"};
    dataset_table_add_all(&table,
                          (const char *[]){"Feature", "Type", "Records", "Values", "Range", NULL});
    for (size_t i = 0; i < features->fields.count; i++) {
        const struct field *field = &features->fields.items[i];
        struct phrase range = {""};
        if (field->sizes.count > 0)
            range = size_range(field->sizes);
        else if (field->integers.count > 0)
            range = number_range(field->integers);
        dataset_table_add_all(
            &table, (const char *[]){field->name, field->type, units_count(field->records).text,
                                     number_range(field->values).text, range.text, NULL});
    }
    dataset_table_write(out, &table);
}

static void write_parts(FILE *out, const struct field_table *parts)
{
    struct dataset_table table = {.alignment = "lrl"};
    dataset_table_add_all(&table, (const char *[]){"Part", "Records", "Size", NULL});
    for (size_t i = 0; i < parts->fields.count; i++) {
        const struct field *part = &parts->fields.items[i];
        dataset_table_add_all(&table, (const char *[]){*part->name ? part->name : "(no suffix)",
                                                       units_count(part->records).text,
                                                       size_range(part->sizes).text, NULL});
    }
    dataset_table_write(out, &table);
}

static void write_columns(FILE *out, const struct field_table *columns)
{
    struct dataset_table table = {.alignment = "llr"};
    dataset_table_add_all(&table, (const char *[]){"Column", "Type", "Records", NULL});
    for (size_t i = 0; i < columns->fields.count; i++) {
        const struct field *column = &columns->fields.items[i];
        dataset_table_add_all(&table, (const char *[]){*column->name ? column->name : "(no name)",
                                                       column->type,
                                                       units_count(column->records).text, NULL});
    }
    dataset_table_write(out, &table);
}

static void write_advice(FILE *out, const struct advice_list *list)
{
    for (const struct advice *advice = list->items; advice < list->items + list->count; advice++) {
        fprintf(out, "\n%s%s", advice->id, advice->path ? ": " : "");
        text_write(out, advice->path ? advice->path : "");
        fputs("\n  ", out);
        text_write(out, advice->evidence);
        fprintf(out, "\n  %s\n", advice->fix);
    }
}

static void write_arrays(FILE *out, const struct inspection *result)
{
    struct dataset_table table = {.alignment = "llllll"};
    dataset_table_add_all(
        &table, (const char *[]){"Array", "Type", "Shape", "Chunks", "Compression", "Size", NULL});
    for (size_t i = 0; i < result->arrays.count; i++) {
        const struct array_kind *kind = &result->arrays.items[i];
        const struct array_outline *array = &kind->outline;
        const char *name = *array->name ? array->name : kind->first_path;
        if (kind->files > 1)
            dataset_table_add(&table, "%s (%s)", name, units_plural(kind->files, "file").text);
        else
            dataset_table_add(&table, "%s", name);
        dataset_table_add_all(
            &table, (const char *[]){array->dtype, shape_text(array->shape, array->rank).text,
                                     array->chunks[0] ? shape_text(array->chunks, array->rank).text
                                                      : array->layout,
                                     *array->compression ? array->compression : "none", NULL});
        if (array->holds_sequences)
            dataset_table_add(&table, "varies");
        else if (array->stored_bytes == UNKNOWN_NUMBER || array->stored_bytes == array->bytes)
            dataset_table_add(&table, "%s", units_bytes(array->bytes).text);
        else
            dataset_table_add(&table, "%s, stored in %s", units_bytes(array->bytes).text,
                              units_bytes(array->stored_bytes).text);
    }
    dataset_table_write(out, &table);
}

void inspection_write_text(FILE *out, const struct inspection *result)
{
    write_formats(out, result);
    write_totals(out, result);
    write_classes(out, &result->classes);
    write_images(out, &result->images);
    write_features(out, &result->features);
    write_parts(out, &result->parts);
    write_columns(out, &result->columns);
    write_arrays(out, result);
    write_advice(out, &result->advice);
}
