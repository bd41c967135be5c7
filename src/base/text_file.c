#include "base/text_file.h"

#include "base/array.h"
#include "base/cursor.h"
#include "base/encoding.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { PIECE_BYTES = 256 * 1024 };

struct text_file {
    const char *path;
    gzFile stream; /* or else the next two */
    struct source source;
    struct cursor lent;
    struct text_decoder decoder;
    char raw[PIECE_BYTES];
};

struct text_file *text_file_open(const char *path, struct error *error)
{
    struct text_file *file = calloc(1, sizeof *file);
    if (file && (file->stream = gzopen(path, "rbe"))) {
        file->path = path;
        gzbuffer(file->stream, PIECE_BYTES / 4);
        return file;
    }
    error_format(error, errno, "cannot read %s", path);
    free(file);
    return NULL;
}

struct text_file *text_file_open_source(const char *path, struct source source, struct error *error)
{
    if (!source.read)
        return text_file_open(path, error);
    struct text_file *file = calloc(1, sizeof *file);
    if (file) {
        file->path = path;
        file->source = source;
    } else {
        error_format(error, ENOMEM, "cannot read %s", path);
    }
    return file;
}

/* Each of these two adds to the `*size` bytes in `raw`, until it is full or the file ends. */
static bool read_source(struct text_file *file, size_t *size, struct error *error)
{
    while (*size < PIECE_BYTES) {
        if (file->lent.left == 0) {
            const uint8_t *bytes;
            ssize_t got = file->source.read(file->source.context, &bytes, error);
            if (got <= 0)
                return got == 0;
            file->lent = cursor_over(bytes, (size_t)got);
        }
        size_t taken = MIN(file->lent.left, PIECE_BYTES - *size);
        memcpy(file->raw + *size, file->lent.next, taken);
        cursor_take(&file->lent, taken);
        *size += taken;
    }
    return true;
}

static bool read_stream(struct text_file *file, size_t *size, struct error *error)
{
    int got = gzread(file->stream, file->raw + *size, (unsigned)(PIECE_BYTES - *size));
    int cause = errno, status = Z_OK;
    if (got <= 0)
        gzerror(file->stream, &status);
    if (status == Z_ERRNO)
        return error_system(error, cause, "cannot read %s", file->path);
    if (status != Z_OK)
        return error_set(error, "%s: the gzip stream is %s", file->path,
                         status == Z_BUF_ERROR ? "cut off" : "damaged");
    *size += (size_t)got;
    return true;
}

static bool fill(struct text_file *file, size_t *size, struct error *error)
{
    size_t held = *size = file->decoder.unread_bytes;
    return (file->stream ? read_stream : read_source)(file, size, error) &&
           (held == 0 || *size > held ||
            error_set(error, "%s is cut off inside a UTF-16 character", file->path));
}

bool text_file_next(struct text_file *file, const char **piece, size_t *size, struct error *error)
{
    struct text_decoder *decoder = &file->decoder;
    if (!fill(file, size, error))
        return false;
    *piece = file->raw;
    const char *raw_end = file->raw + *size;
    if (!text_decoder_next(decoder, piece, size))
        return errno == EILSEQ
                   ? error_set(error, "%s starts as UTF-16, but is not", file->path)
                   : error_system(error, errno, "cannot convert %s from UTF-16", file->path);
    memmove(file->raw, raw_end - decoder->unread_bytes, decoder->unread_bytes);
    return *size > 0 || decoder->unread_bytes == 0 || fill(file, size, error);
}

void text_file_close(struct text_file *file)
{
    if (!file)
        return;
    text_decoder_free(&file->decoder);
    if (file->stream)
        gzclose(file->stream);
    free(file);
}
