#include "tools/bench/pipeline/formats.h"

#include "base/units.h"
#include "tools/bench/pipeline/zip_images.h"

#include <string.h>

struct reading {
    const struct fileset *fileset;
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

static ssize_t lend_bytes(void *context, const uint8_t **bytes, struct error *error)
{
    const struct reading *reading = context;
    ssize_t size = input_borrow(reading->input, bytes, error);
    if (size < 0)
        fail_in(reading, error);
    return size;
}

static bool accept_sample(void *context, const struct streamed_sample *given, struct error *error)
{
    const struct reading *reading = context;
    struct streamed_sample copy = *given, *sample = &copy;
    if ((reading->fileset->format == FORMAT_ZIP && !zip_images_keep(reading->fileset, sample)) ||
        is_for_another_worker(reading))
        return true;
    struct record *record = new_record(reading, sample->data.size, sample->offset, error);
    if (!record)
        return fail_in(reading, error);
    if (reading->sink->keeps_long)
        record_fill_for_later(record, sample->data.bytes);
    else
        memcpy(record->bytes, sample->data.bytes, sample->data.size);
    record->label = sample->has_label ? sample->label : LABEL_NONE;
    return deliver(reading, record, error) || fail_in(reading, error);
}

static bool read_whole(const struct reading *reading, struct error *error)
{
    uint64_t size = reading->input->file_bytes;
    uint64_t limit = format_row(reading->entry->format)->whole_file_limit_bytes;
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

/* The library chooses its own requests, so they are taken from the kernel's counts. */
static bool read_by_library(struct reading *reading, struct error *error)
{
    const struct file_format *format = format_row(reading->fileset->format);
    struct input *input = reading->input;
    if (input->direct)
        return error_set(error, "%s's library reads through the page cache; leave out --direct_io",
                         format->title);
    struct library_reading file = {reading->entry->path, reading->fileset->split, accept_sample,
                                   reading};
    bool ok = format->read_by_library(&file, error);
    input->requests = file.reads.calls;
    input->bytes_read = file.reads.bytes;
    input->fetched_elsewhere = file.reads.storage_bytes;
    return ok &&
           (file.reads.are_known ||
            error_set(error,
                      "this kernel does not count a thread's reads, which bench needs for %s files",
                      format->title));
}

bool format_read_file(const struct fileset *fileset, uint32_t file, struct input *input,
                      const struct record_sink *sink, struct error *error)
{
    uint32_t others_ahead = fileset_first_kept_record(fileset, file);
    struct reading reading = {fileset, &fileset->files.items[file], file,         input,
                              sink,    fileset->record_shares,      &others_ahead};
    if (!input_open(input, reading.entry->path, error))
        return fail_in(&reading, error);
    const struct streaming stream = {
        reading.entry->path, {lend_bytes, &reading}, accept_sample, &reading};
    const struct file_format *format = format_row(fileset->format);
    bool ok = format_has_one_sample_a_file(fileset->format) ? read_whole(&reading, error)
              : format->read_by_library                     ? read_by_library(&reading, error)
                                                            : format->read_samples(&stream, error);
    input_close(input);
    return ok;
}
