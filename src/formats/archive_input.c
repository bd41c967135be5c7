#include "formats/archive_input.h"

#include "base/array.h"
#include "base/file.h"

#include <archive.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAGIC_BYTES = 4 };

static uint64_t bytes_left(const struct archive_input *input)
{
    return input->file_bytes - MIN(input->position, input->file_bytes);
}

static ssize_t read_file(void *context, const uint8_t **bytes, struct error *error)
{
    struct archive_input *input = context;
    *bytes = input->piece;
    ssize_t got =
        file_read_at(input->descriptor, input->piece, MIN(input->piece_bytes, bytes_left(input)),
                     input->file_start + input->position);
    if (got < 0)
        error_format(error, errno, "cannot read %s", input->name);
    return got;
}

static ssize_t read_raw(struct archive_input *input, const uint8_t **bytes)
{
    if (input->head_pending) {
        input->head_pending = false;
        *bytes = input->head.bytes;
        return (ssize_t)input->head.size;
    }
    ssize_t got = input->source.read(input->source.context, bytes, &input->error);
    input->has_failed |= got < 0;
    input->position += (uint64_t)MAX(got, 0);
    return got;
}

static ssize_t lend_raw(void *input, const uint8_t **bytes, struct error *error)
{
    (void)error; /* it is the input's own */
    return read_raw(input, bytes);
}

static ssize_t read_inflated(struct archive_input *input, const uint8_t **bytes)
{
    ssize_t got = inflater_pull(input->inflater, (struct source){lend_raw, input}, input->name,
                                bytes, &input->error);
    input->has_failed |= got < 0;
    return got;
}

static la_ssize_t on_read(struct archive *archive, void *context, const void **bytes)
{
    (void)archive;
    struct archive_input *input = context;
    const uint8_t *piece = NULL;
    ssize_t got = input->inflater ? read_inflated(input, &piece) : read_raw(input, &piece);
    *bytes = piece;
    return got;
}

static la_int64_t on_skip(struct archive *archive, void *context, la_int64_t wanted)
{
    (void)archive;
    struct archive_input *input = context;
    /* Skipping past the end would hide that the file is cut off. */
    uint64_t skipped = MIN((uint64_t)wanted, bytes_left(input));
    input->position += skipped;
    return (la_int64_t)skipped;
}

static la_int64_t on_seek(struct archive *archive, void *context, la_int64_t offset, int whence)
{
    (void)archive;
    struct archive_input *input = context;
    uint64_t base = whence == SEEK_END   ? input->file_bytes
                    : whence == SEEK_CUR ? input->position
                                         : 0;
    int64_t position = (int64_t)(base + (uint64_t)offset);
    if (position < 0)
        return ARCHIVE_FATAL;
    input->head_pending = false;
    input->position = (uint64_t)position;
    return position;
}

static bool read_head(struct archive_input *input, struct error *error)
{
    for (ssize_t got = 1; got > 0 && input->head.size < COMPRESSION_MAGIC_BYTES;) {
        const uint8_t *bytes;
        got = read_raw(input, &bytes);
        if (got < 0) {
            *error = input->error;
            return false;
        }
        buffer_put(&input->head, bytes, (size_t)got);
        if (input->head.failed)
            return error_no_memory(error);
    }
    input->head_pending = true;
    return true;
}

/* Small reads suit only a plain tar, whose data can be skipped. */
static bool widen_reads(struct archive_input *input)
{
    enum { WIDE_BYTES = 64 * 1024 };
    if (!input->piece || input->piece_bytes >= WIDE_BYTES)
        return true;
    free(input->piece);
    input->piece_bytes = WIDE_BYTES;
    input->piece = malloc(WIDE_BYTES);
    return input->piece != NULL;
}

bool archive_input_use_file(struct archive_input *input, uint64_t offset, uint64_t size,
                            size_t read_bytes, struct error *error)
{
    struct stat status;
    if (fstat(input->descriptor, &status) != 0)
        return error_system(error, errno, "cannot read %s", input->name);
    input->file_start = MIN(offset, (uint64_t)status.st_size);
    input->file_bytes = MIN(size, (uint64_t)status.st_size - input->file_start);
    input->source = (struct source){read_file, input};
    input->piece_bytes = read_bytes;
    input->piece = malloc(read_bytes);
    return input->piece || error_no_memory(error);
}

bool archive_input_identify(struct archive_input *input, struct error *error)
{
    if (!read_head(input, error))
        return false;
    const struct buffer *head = &input->head;
    enum compression compression = compression_guess(head->bytes, head->size);
    /* zlib's two bytes are too often the start of a file's name. */
    bool is_compressed = compression != COMPRESSION_NONE && compression != COMPRESSION_ZLIB;
    input->is_zip = head->size >= MAGIC_BYTES && (memcmp(head->bytes, "PK\3\4", MAGIC_BYTES) == 0 ||
                                                  memcmp(head->bytes, "PK\5\6", MAGIC_BYTES) == 0);
    if (is_compressed && !(input->inflater = inflater_new(compression)))
        return error_no_memory(error);
    return !(is_compressed || input->is_zip) || widen_reads(input) || error_no_memory(error);
}

bool archive_input_attach(struct archive_input *input, struct archive *archive)
{
    bool can_seek = archive_input_can_seek(input);
    if (!input->is_zip) {
        archive_read_support_format_tar(archive);
    } else if (can_seek) {
        archive_read_support_format_zip_seekable(archive);
        archive_read_set_seek_callback(archive, on_seek);
    } else {
        archive_read_support_format_zip_streamable(archive);
    }
    return archive_read_open2(archive, input, NULL, on_read, can_seek ? on_skip : NULL, NULL) ==
           ARCHIVE_OK;
}

void archive_input_drain(struct archive_input *input)
{
    const uint8_t *bytes;
    while (input->inflater && read_inflated(input, &bytes) > 0)
        continue;
}

void archive_input_close(struct archive_input *input)
{
    inflater_free(input->inflater);
    if (input->descriptor >= 0)
        close(input->descriptor);
    buffer_free(&input->head);
    free(input->piece);
}
