#include "formats/survey/inspect.h"

#include "formats/example.h"
#include "formats/walk.h"

#include <inttypes.h>
#include <pthread.h>

struct inspector {
    struct inspection *result;
    pthread_mutex_t lock;
    bool out_of_memory;
    struct layout_facts layout;
    struct field unlisted; /* counts the fields that no table has room for */
};

static void range_add(struct range *range, int64_t value)
{
    range->least = range->count == 0 ? value : MIN(range->least, value);
    range->most = range->count == 0 ? value : MAX(range->most, value);
    range->total += (uint64_t)value;
    range->count++;
}

/* A sum with an unknown term stays unknown. */
static void add_known(uint64_t *sum, uint64_t term)
{
    if (__builtin_add_overflow(*sum, term, sum))
        *sum = UNKNOWN_NUMBER;
}

/* Counts one more record for the field. */
static struct field *count_field(struct inspector *inspector, struct field_table *table,
                                 const char *name, size_t length)
{
    length = strnlen(name, length);
    bool is_full = table->fields.count == INSPECT_NAMES_LIMIT;
    uint32_t id = is_full ? names_find(&table->names, name, length)
                          : names_intern(&table->names, name, length);
    if (id == NAME_NONE || !ARRAY_EXTEND(&table->fields, (size_t)id + 1)) {
        table->is_cut = true;
        inspector->out_of_memory |= !is_full;
        return &inspector->unlisted;
    }
    struct field *field = &table->fields.items[id];
    field->name = names_text(&table->names, id);
    field->records++;
    return field;
}

static void count_image(struct image_tally *tally, const struct image_info *info)
{
    tally->formats[info ? info->format : IMAGE_UNKNOWN]++;
    if (!info)
        return;
    tally->greyscale += info->channels < 3;
    tally->cmyk += info->format == IMAGE_JPEG && info->channels == 4;
    tally->progressive += info->progressive;
    range_add(&tally->widths, info->width);
    range_add(&tally->heights, info->height);
}

static void count_features(struct inspector *inspector, struct span record)
{
    static const char *const TYPES[] = {"empty", "bytes", "float", "int64"};
    struct example_reader reader = example_read(record.bytes, record.size);
    struct feature feature;
    while (example_next(&reader, &feature) == READ_ITEM) {
        struct field *field = count_field(inspector, &inspector->result->features,
                                          (const char *)feature.name.bytes, feature.name.size);
        if (!field->type || field->type == TYPES[FEATURE_EMPTY])
            field->type = TYPES[feature.type];
        else if (feature.type != FEATURE_EMPTY && field->type != TYPES[feature.type])
            field->type = "mixed";
        int64_t values = 0;
        for (struct span bytes; feature_next_bytes(&feature, &bytes); values++)
            range_add(&field->sizes, (int64_t)bytes.size);
        for (int64_t integer; feature_next_int64(&feature, &integer); values++)
            range_add(&field->integers, integer);
        for (float number; feature_next_float(&feature, &number);)
            values++;
        range_add(&field->values, values);
    }
}

static void count_class_folder(struct inspector *inspector, const char *path)
{
    const char *class;
    size_t length = class_in_folders(path, &class);
    if (length > 0)
        count_field(inspector, &inspector->result->classes, class, length);
}

static void count_label(struct inspector *inspector, struct row_value label)
{
    char number[24];
    if (label.kind == DATUM_INTEGER)
        label.bytes = (struct span){
            (uint8_t *)number, (size_t)snprintf(number, sizeof number, "%" PRId64, label.integer)};
    count_field(inspector, &inspector->result->classes, (const char *)label.bytes.bytes,
                label.bytes.size);
}

static void count_parts(struct inspector *inspector, const struct sample *sample)
{
    for (size_t i = 0; i < sample->parts->part_count; i++) {
        const struct tar_part *part = &sample->parts->parts[i];
        struct field *field =
            count_field(inspector, &inspector->result->parts, part->suffix, sizeof part->suffix);
        range_add(&field->sizes, (int64_t)part->size);
    }
    if (sample->parts->part_count == 1 && tar_sample_image(sample->parts))
        count_class_folder(inspector, sample->name);
}

static bool finish(struct inspector *inspector, struct error *error)
{
    bool ok = !inspector->out_of_memory;
    pthread_mutex_unlock(&inspector->lock);
    return ok || error_no_memory(error);
}

static bool on_sample(const struct scan *scan, const struct sample *sample, struct error *error)
{
    struct inspector *inspector = scan->listener->context;
    struct inspection *result = inspector->result;
    bool is_record = scan->kind.format == FORMAT_TFRECORD;
    bool is_image = scan->kind.format == FORMAT_IMAGE;
    struct example_image found = {.encoded = sample->content};
    bool is_example =
        is_record && example_find_image(sample->content.bytes, sample->content.size, &found, error);
    struct image_info info;
    bool has_info = (is_image || is_example) &&
                    image_probe(found.encoded.bytes, found.encoded.size, &info, error);

    struct sample labelled = *sample;
    if (is_example && found.has_label)
        labelled.label = (struct row_value){DATUM_INTEGER, .integer = found.label};

    pthread_mutex_lock(&inspector->lock);
    if (sample->size != UNKNOWN_NUMBER) {
        range_add(&result->record_sizes, (int64_t)sample->size);
        add_known(&result->payload_bytes, sample->size);
    }
    inspector->out_of_memory |= !layout_add_sample(&inspector->layout, scan, &labelled);
    result->split_records[scan_split(scan, sample)]++;
    result->opaque_records += is_record && !is_example;
    if (is_image || (is_example && found.encoded.bytes))
        count_image(&result->images, has_info ? &info : NULL);
    if (is_image)
        count_class_folder(inspector, input_relative(scan->input));
    if (is_example)
        count_features(inspector, sample->content);
    if (labelled.label.kind != DATUM_NULL)
        count_label(inspector, labelled.label);
    if (sample->parts)
        count_parts(inspector, sample);
    return finish(inspector, error);
}

static struct array_kind *find_array_kind(struct inspection *result,
                                          const struct array_outline *array)
{
    char key[4096];
    int length =
        snprintf(key, sizeof key, "%s %s %s ", array->dtype, array->layout, array->compression);
    for (size_t axis = 0; axis < array->rank; axis++)
        length += sprintf(key + length, "%" PRIu64 "/%" PRIu64 " ", array->shape[axis],
                          array->chunks[axis]);
    snprintf(key + length, sizeof key - (size_t)length, ":%s", array->name);
    uint32_t id = names_intern(&result->array_keys, key, strlen(key));
    if (id == NAME_NONE || !ARRAY_EXTEND(&result->arrays, (size_t)id + 1))
        return NULL;
    struct array_kind *kind = &result->arrays.items[id];
    if (kind->files == 0) {
        *kind = (struct array_kind){.outline = *array, .first_input = SIZE_MAX};
        kind->outline.name = (char *)names_text(&result->array_keys, id) + length + 1;
        kind->outline.bytes = kind->outline.stored_bytes = 0;
    }
    return kind;
}

static bool on_array(const struct scan *scan, const struct array_outline *array,
                     struct error *error)
{
    struct inspector *inspector = scan->listener->context;
    pthread_mutex_lock(&inspector->lock);
    struct array_kind *kind = find_array_kind(inspector->result, array);
    inspector->out_of_memory |= !kind;
    inspector->result->split_records[scan_split(scan, &(struct sample){.name = array->name})] +=
        array->samples;
    layout_add_array(&inspector->layout, scan, array);
    add_known(&inspector->result->payload_bytes,
              array->holds_sequences ? UNKNOWN_NUMBER : array->bytes);
    if (kind) {
        kind->files++;
        kind->outline.bytes += array->bytes;
        add_known(&kind->outline.stored_bytes, array->stored_bytes);
        if (scan->input_id < kind->first_input) {
            kind->first_input = scan->input_id;
            kind->first_path = scan->input->path;
        }
    }
    return finish(inspector, error);
}

static bool on_columns(const struct scan *scan, const column_list *columns, struct error *error)
{
    struct inspector *inspector = scan->listener->context;
    struct inspection *result = inspector->result;
    pthread_mutex_lock(&inspector->lock);
    for (size_t i = 0; i < columns->count; i++) {
        const struct row_column *column = &columns->items[i];
        struct field *field =
            count_field(inspector, &result->columns, column->name, strlen(column->name));
        field->records += column->records - 1;
        uint32_t type = names_intern(&result->types, column->type, strlen(column->type));
        inspector->out_of_memory |= type == NAME_NONE;
        const char *name = type == NAME_NONE ? "" : names_text(&result->types, type);
        if (!field->type || strcmp(field->type, "empty") == 0)
            field->type = name;
        else if (field->type != name && strcmp(name, "empty") != 0)
            field->type = "mixed";
    }
    return finish(inspector, error);
}

static void tally_file(struct file_tally *tally, const struct scan *scan)
{
    tally->files++;
    tally->records += scan->samples;
    tally->bytes += scan->kind.bytes;
}

static bool on_file(const struct scan *scan, struct error *error)
{
    struct inspector *inspector = scan->listener->context;
    struct inspection *result = inspector->result;
    enum dataset_format format = scan->kind.format;
    pthread_mutex_lock(&inspector->lock);
    if (format != FORMAT_UNKNOWN) {
        tally_file(&result->formats[format][scan->kind.compression], scan);
        tally_file(&result->total, scan);
    }
    result->split_records[scan->split] += scan->untold_samples;
    result->tokens += scan->tokens;
    /* The values of a table that pyarrow reads are not looked at. */
    if (format_row(format)->is_table && !format_row(format)->is_text)
        result->payload_bytes = UNKNOWN_NUMBER;
    else if (format == FORMAT_TOKENS && scan->untold_samples > 0)
        add_known(&result->payload_bytes, scan->kind.bytes);
    inspector->out_of_memory |= !layout_add_file(&inspector->layout, scan);
    return finish(inspector, error);
}

static bool on_omission(const struct scan *scan, struct omitted omitted, struct error *error)
{
    (void)omitted;
    struct inspector *inspector = scan->listener->context;
    pthread_mutex_lock(&inspector->lock);
    inspector->result->other_files++;
    return finish(inspector, error);
}

static int compare_fields(const void *left, const void *right)
{
    return strverscmp(((const struct field *)left)->name, ((const struct field *)right)->name);
}

static int compare_array_kinds(const void *left_kind, const void *right_kind)
{
    const struct array_kind *left = left_kind;
    const struct array_kind *right = right_kind;
    if (left->first_input != right->first_input)
        return left->first_input < right->first_input ? -1 : 1;
    return strverscmp(left->outline.name, right->outline.name);
}

bool inspect_run(const struct survey_options *options, struct inspection *result,
                 struct error *error)
{
    *result = (struct inspection){0};
    struct inspector inspector = {result, PTHREAD_MUTEX_INITIALIZER};
    const struct scan_listener listener = {"reading", SCAN_OUTLINE, on_sample,  on_array,  NULL,
                                           on_file,   on_omission,  &inspector, on_columns};
    bool ok = inputs_list(options->paths, options->path_count, &result->inputs, error) &&
              scan_run(options, &result->inputs, &listener, error);
    if (ok)
        advice_give(&inspector.layout, &result->inputs, (uint64_t)options->workers,
                    &result->advice);
    layout_facts_free(&inspector.layout);
    if (!ok)
        return false;
    struct field_table *tables[] = {&result->features, &result->parts, &result->columns,
                                    &result->classes};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (tables[i]->fields.count > 1)
            qsort(tables[i]->fields.items, tables[i]->fields.count, sizeof(struct field),
                  compare_fields);
    if (result->arrays.count > 1)
        qsort(result->arrays.items, result->arrays.count, sizeof(struct array_kind),
              compare_array_kinds);
    return true;
}

static const char *common_name(const struct inspection *result, bool of_format)
{
    const char *common = NULL;
    for (enum dataset_format format = FORMAT_UNKNOWN + 1; format < FORMAT_COUNT; format++) {
        for (enum compression compression = 0; compression < COMPRESSION_COUNT; compression++) {
            const char *name = of_format ? format_name(format) : compression_name(compression);
            if (result->formats[format][compression].files > 0)
                common = !common || common == name ? name : "mixed";
        }
    }
    return common;
}

const char *inspection_format(const struct inspection *result)
{
    return common_name(result, true);
}

const char *inspection_compression(const struct inspection *result)
{
    return common_name(result, false);
}

void inspection_free(struct inspection *result)
{
    struct field_table *tables[] = {&result->features, &result->parts, &result->columns,
                                    &result->classes};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        names_free(&tables[i]->names);
        ARRAY_FREE(&tables[i]->fields);
    }
    ARRAY_FREE(&result->arrays);
    names_free(&result->array_keys);
    names_free(&result->types);
    inputs_free(&result->inputs);
}
