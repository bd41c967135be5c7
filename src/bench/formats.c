#include "bench/formats.h"

#include "base/units.h"
#include "dataset/image.h"
#include "dataset/tar_samples.h"
#include "dataset/tfrecord.h"

struct reading {
    const struct fileset_entry *entry;
    uint32_t file;
    struct input *input;
    const struct record_sink *sink;
    uint32_t record_shares;
    uint32_t *others_ahead; /* records of other workers before this one's next */
};

/* Called once for each record of a file that holds many. */
static bool is_for_another_worker(const struct reading *reading)
{
    bool is_own = *reading->others_ahead == 0;
    *reading->others_ahead = (is_own ? reading->record_shares : *reading->others_ahead) - 1;
    return !is_own;
}

/* The functions of `input`, and the sink, leave the path out of their errors. */
static bool fail_in(const struct reading *reading, struct error *error)
{
    return error_wrap(error, "%s", reading->entry->path);
}

static struct record *new_record(const struct reading *reading, size_t size, uint64_t offset,
                                 struct error *error)
{
    struct record *record = record_new(reading->sink->pool, size, error);
    if (record) {
        record->file = reading->file;
        record->offset = offset;
    }
    return record;
}

static bool deliver(const struct reading *reading, struct record *record, struct error *error)
{
    return reading->sink->accept(reading->sink->context, record, error);
}

static bool cut_tfrecords(const struct reading *reading, struct tfrecord_parser *parser,
                          struct error *error)
{
    const uint8_t *bytes;
    ssize_t size;
    while ((size = input_borrow(reading->input, &bytes, error)) > 0) {
        tfrecord_parser_feed(parser, bytes, (size_t)size);
        struct tfrecord framed;
        enum read_status status;
        while ((status = tfrecord_parser_next(parser, &framed, error)) == READ_ITEM) {
            if (is_for_another_worker(reading))
                continue;
            struct record *record = new_record(reading, framed.size, framed.offset, error);
            if (!record)
                return false;
            if (reading->sink->keeps_long)
                record_fill_for_later(record, framed.bytes);
            else
                memcpy(record->bytes, framed.bytes, framed.size);
            if (!deliver(reading, record, error))
                return false;
        }
        if (status == READ_FAILED)
            return false;
    }
    return size == 0 && tfrecord_parser_finish(parser, error);
}

static bool read_tfrecords(const struct reading *reading, struct error *error)
{
    struct tfrecord_parser parser = {0};
    bool ok = cut_tfrecords(reading, &parser, error);
    tfrecord_parser_free(&parser);
    return ok || fail_in(reading, error);
}

static ssize_t lend_to_archive(void *context, const uint8_t **bytes, struct error *error)
{
    const struct reading *reading = context;
    ssize_t size = input_borrow(reading->input, bytes, error);
    if (size < 0)
        fail_in(reading, error);
    return size;
}

/* The record is the sample's image, or all of its parts if it has none. */
static bool deliver_tar_sample(const struct reading *reading, const struct tar_sample *sample,
                               struct error *error)
{
    const struct tar_part *image = tar_sample_image(sample);
    const struct tar_part *parts = image ? image : sample->parts;
    size_t count = image ? 1 : sample->part_count, size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].data.size;
    struct record *record = new_record(reading, size, sample->offset, error);
    if (!record)
        return false;
    uint8_t *end = record->bytes;
    for (size_t i = 0; i < count; i++)
        if (parts[i].data.size > 0)
            end = mempcpy(end, parts[i].data.bytes, parts[i].data.size);
    if (!tar_sample_label(sample, &record->label))
        record->label = LABEL_NONE;
    return deliver(reading, record, error);
}

static bool read_tar(const struct reading *reading, struct error *error)
{
    struct source source = {lend_to_archive, (void *)reading};
    struct tar_samples samples = {members_open_source(reading->entry->path, source, error)};
    if (!samples.members)
        return false;
    struct tar_sample sample;
    enum read_status status;
    while ((status = tar_samples_next(&samples, &sample, error)) == READ_ITEM) {
        if (!is_for_another_worker(reading) && !deliver_tar_sample(reading, &sample, error)) {
            fail_in(reading, error);
            break;
        }
    }
    members_close(samples.members);
    tar_samples_free(&samples);
    return status == READ_END;
}

static bool read_whole(const struct reading *reading, struct error *error)
{
    uint64_t size = reading->input->file_bytes;
    uint64_t limit =
        reading->entry->format == FORMAT_IMAGE ? IMAGE_LIMIT_BYTES : SAMPLE_LIMIT_BYTES;
    if (size > limit)
        return error_set(error, "%s takes %s, more than the limit of %s for one sample",
                         reading->entry->path, units_bytes(size).text, units_bytes(limit).text);
    struct record *record = new_record(reading, size, 0, error);
    ssize_t got = record ? input_read(reading->input, record->bytes, size, error) : -1;
    if (got < 0) {
        record_give_back(reading->sink->pool, record);
        return fail_in(reading, error);
    }
    record->size = (size_t)got;
    if (reading->entry->label > 0)
        record->label = reading->entry->label;
    return deliver(reading, record, error) || fail_in(reading, error);
}

static const struct {
    bool (*read)(const struct reading *reading, struct error *error);
    bool holds_arrays;
} FORMATS[FORMAT_COUNT] = {
    [FORMAT_TFRECORD] = {read_tfrecords}, [FORMAT_TAR] = {read_tar},
    [FORMAT_IMAGE] = {read_whole},        [FORMAT_NPZ] = {read_whole, true},
    [FORMAT_NPY] = {read_whole, true},
};

bool format_is_readable(enum dataset_format format)
{
    return FORMATS[format].read;
}

bool format_has_one_sample_a_file(enum dataset_format format)
{
    return FORMATS[format].read == read_whole;
}

bool format_holds_arrays(enum dataset_format format)
{
    return FORMATS[format].holds_arrays;
}

bool format_read_file(const struct fileset *fileset, uint32_t file, struct input *input,
                      const struct record_sink *sink, struct error *error)
{
    uint32_t others_ahead = fileset_first_kept_record(fileset, file);
    struct reading reading = {&fileset->files.items[file], file,         input, sink,
                              fileset->record_shares,      &others_ahead};
    if (!input_open(input, reading.entry->path, error))
        return fail_in(&reading, error);
    bool ok = FORMATS[fileset->format].read(&reading, error);
    input_close(input);
    return ok;
}
