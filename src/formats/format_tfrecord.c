/* TFRecord files: plain, gzip or zlib. */
#include "base/file.h"
#include "formats/survey/scan.h"
#include "formats/tfrecord_file.h"

enum { PAGE_BYTES = 4096 };

static bool is_tfrecord(struct span head)
{
    return head.size >= TFRECORD_HEADER_BYTES && tfrecord_header_is_intact(head.bytes);
}

static bool index_tfrecord(const struct indexing *file)
{
    /* Small records share a page, and so a read. */
    uint8_t window[PAGE_BYTES + TFRECORD_HEADER_BYTES];
    uint64_t window_start = 0, window_end = 0;
    for (uint64_t offset = 0; offset < file->file_bytes;) {
        if (offset + TFRECORD_HEADER_BYTES > window_end) {
            size_t wanted = MAX(PAGE_BYTES - offset % PAGE_BYTES, TFRECORD_HEADER_BYTES);
            ssize_t got = file_read_at(file->descriptor, window, wanted, offset);
            if (got < TFRECORD_HEADER_BYTES)
                return false;
            window_start = offset;
            window_end = offset + (uint64_t)got;
        }
        const uint8_t *header = window + (offset - window_start);
        struct cursor fields = cursor_over(header, TFRECORD_HEADER_BYTES);
        uint64_t length = cursor_u64(&fields), left = file->file_bytes - offset;
        if (!tfrecord_header_is_intact(header) || left < TFRECORD_FRAMING_BYTES ||
            length > left - TFRECORD_FRAMING_BYTES ||
            !file->add(file->context, offset, length + TFRECORD_FRAMING_BYTES))
            return false;
        offset += length + TFRECORD_FRAMING_BYTES;
    }
    return true;
}

static bool cut_records(const struct streaming *file, struct tfrecord_parser *parser,
                        struct error *error)
{
    const uint8_t *bytes;
    ssize_t size;
    while ((size = file->source.read(file->source.context, &bytes, error)) > 0) {
        tfrecord_parser_feed(parser, bytes, (size_t)size);
        struct tfrecord record;
        enum read_status status;
        while ((status = tfrecord_parser_next(parser, &record, error)) == READ_ITEM) {
            const struct streamed_sample sample = {{record.bytes, record.size}, record.offset};
            if (!file->accept(file->context, &sample, error))
                return false;
        }
        if (status == READ_FAILED)
            return error_wrap(error, "%s", file->path);
    }
    return size == 0 &&
           (tfrecord_parser_finish(parser, error) || error_wrap(error, "%s", file->path));
}

static bool read_tfrecord(const struct streaming *file, struct error *error)
{
    struct tfrecord_parser parser = {0};
    bool ok = cut_records(file, &parser, error);
    tfrecord_parser_free(&parser);
    return ok;
}

static bool scan_tfrecord(struct scan *scan, struct error *error)
{
    struct tfrecord_file file;
    if (!tfrecord_file_open(&file, scan->input->path, error))
        return scan_damage(scan, UNKNOWN_NUMBER, error);
    bool ok = true;
    struct tfrecord record;
    enum read_status status;
    for (uint64_t counted = 0;
         ok && (status = tfrecord_file_next(&file, &record, error)) != READ_END;) {
        if (status == READ_FAILED) {
            ok = scan_damage(scan, record.offset, error);
            continue;
        }
        const struct sample sample = {.index = scan->samples++,
                                      .offset = record.offset,
                                      .size = record.size,
                                      .content = {record.bytes, record.size}};
        scan->sample_bytes += record.size;
        ok = scan->listener->on_sample(scan, &sample, error);
        if (file.bytes_read > counted)
            scan_advance(scan, file.bytes_read - counted);
        counted = file.bytes_read;
    }
    tfrecord_file_close(&file);
    return ok;
}

const struct file_format TFRECORD_FORMAT = {
    .name = "tfrecord",
    .title = "TFRecord",
    .noun = "TFRecord file",
    .name_patterns = {"*.@(tfrecord|tfrecords|tfrec)?(.gz|.zlib)",
                      "*-+([0-9])-of-+([0-9])?(.gz|.zlib)"},
    .may_be_compressed = true,
    .is_streamed = true,
    .detect = is_tfrecord,
    .index = index_tfrecord,
    .read_samples = read_tfrecord,
    .scan = scan_tfrecord,
};
