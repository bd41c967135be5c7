#include "formats/survey/identity.h"

#include "formats/example.h"
#include "formats/npy.h"

#include <xxhash.h>

/* Pieces are summed, since a tf.Example's features and a sample's parts come in any order. */
static void add_piece(struct identity *identity, struct span piece, uint64_t seed)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(piece.bytes, piece.size, seed);
    identity->hash[0] += hash.high64;
    identity->hash[1] += hash.low64;
    identity->size += piece.size;
}

static void add_features(struct identity *identity, struct span record)
{
    struct example_reader reader = example_read(record.bytes, record.size);
    struct feature feature;
    while (example_next(&reader, &feature) == READ_ITEM)
        if (!feature_is_named(&feature, "label"))
            add_piece(identity, (struct span){feature.list.next, feature.list.left},
                      XXH3_64bits(feature.name.bytes, feature.name.size) + feature.type);
}

static void add_record(struct identity *identity, struct span record)
{
    struct example_image image;
    struct error error;
    if (example_find_image(record.bytes, record.size, &image, &error)) {
        identity->filename = image.filename;
        if (image.encoded.size > 0)
            add_piece(identity, image.encoded, 0);
        else
            add_features(identity, record);
    }
    if (identity->size == 0)
        add_piece(identity, record, 0);
}

static bool is_label(const struct tar_part *part)
{
    return strcmp(part->suffix, "cls") == 0;
}

static void add_parts(struct identity *identity, const struct tar_sample *sample)
{
    const struct tar_part *image = tar_sample_image(sample);
    if (image) {
        add_piece(identity, image->data, 0);
        return;
    }
    size_t data_parts = 0;
    for (size_t i = 0; i < sample->part_count; i++)
        data_parts += !is_label(&sample->parts[i]);
    for (const struct tar_part *part = sample->parts; part < sample->parts + sample->part_count;
         part++) {
        struct span data = part->data;
        struct npy_header header;
        struct error error;
        if (npy_parse_header(data.bytes, data.size, &header, &error))
            data = (struct span){data.bytes + header.data_offset, data.size - header.data_offset};
        if (!is_label(part) || data_parts == 0)
            add_piece(identity, data,
                      data_parts > 1 ? XXH3_64bits(part->suffix, strlen(part->suffix)) : 0);
    }
}

/* A single field counts without its name, so that it matches a file with the same bytes. */
static void add_fields(struct identity *identity, const struct row *row)
{
    size_t count = 0;
    for (size_t i = 0; i < row->field_count; i++)
        count += row->columns[row->fields[i].column].role == row->compared;
    for (size_t i = 0; i < row->field_count; i++) {
        const struct row_field *field = &row->fields[i];
        const struct row_column *column = &row->columns[field->column];
        uint64_t seed = (count > 1 ? column->name_hash : 0) +
                        (field->value.kind == DATUM_BYTES ? 0 : field->value.kind);
        if (column->role == row->compared && field->value.kind != DATUM_NULL)
            add_piece(identity, row_value_bytes(&field->value), seed);
    }
}

static void add_if_chosen(struct identity *identity, const struct survey_options *options,
                          struct span name, struct span data)
{
    if (!survey_chooses(options, (const char *)name.bytes, name.size))
        return;
    add_piece(identity, data, options->column_count > 1 ? XXH3_64bits(name.bytes, name.size) : 0);
    identity->chosen++;
}

static void add_chosen(struct identity *identity, const struct survey_options *options,
                       const struct sample *sample)
{
    for (size_t i = 0; sample->parts && i < sample->parts->part_count; i++) {
        const struct tar_part *part = &sample->parts->parts[i];
        add_if_chosen(identity, options,
                      (struct span){(const uint8_t *)part->suffix, strlen(part->suffix)},
                      part->data);
    }
    struct example_reader reader = example_read(sample->content.bytes, sample->content.size);
    for (struct feature feature; example_next(&reader, &feature) == READ_ITEM;) {
        struct span all = {feature.list.next, feature.list.left}, first, second;
        bool is_single =
            feature_next_bytes(&feature, &first) && !feature_next_bytes(&feature, &second);
        add_if_chosen(identity, options, feature.name, is_single ? first : all);
    }
}

struct identity identity_of(const struct scan *scan, const struct sample *sample)
{
    struct identity identity = {0};
    bool is_record = scan->kind.format == FORMAT_TFRECORD;
    if (scan->options->column_count > 0 && (sample->parts || is_record)) {
        add_chosen(&identity, scan->options, sample);
        identity.lacks_chosen = identity.chosen < scan->options->column_count;
    } else if (sample->row) {
        add_fields(&identity, sample->row);
    } else if (sample->parts) {
        add_parts(&identity, sample->parts);
    } else if (is_record) {
        add_record(&identity, sample->content);
    } else {
        add_piece(&identity, sample->content, 0);
    }
    return identity;
}
