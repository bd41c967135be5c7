#include "dataset/inflater.h"

#include "base/array.h"
#include "base/cursor.h"

#include <inttypes.h>
#include <limits.h>

#define ZLIB_CONST
#include <zlib.h>

enum { OUTPUT_BYTES = 256 * 1024, GZIP_WINDOW_BITS = MAX_WBITS + 16 };

enum inflater_state { INSIDE_STREAM, BETWEEN_STREAMS, DAMAGE_FOUND, DAMAGE_REPORTED };

struct inflater {
    z_stream stream;
    enum compression compression;
    enum inflater_state state;
    struct cursor input;
    uint64_t consumed_bytes;
    uint8_t output[OUTPUT_BYTES];
};

const char *compression_name(enum compression compression)
{
    static const char *const NAMES[] = {"none", "gzip", "zlib"};
    return NAMES[compression];
}

enum compression compression_guess(const uint8_t *bytes, size_t size)
{
    if (size >= 3 && memcmp(bytes, "\x1f\x8b\x08", 3) == 0)
        return COMPRESSION_GZIP;
    if (size >= 2 && (bytes[0] & 0x8f) == Z_DEFLATED && (bytes[0] << 8 | bytes[1]) % 31 == 0)
        return COMPRESSION_ZLIB;
    return COMPRESSION_NONE;
}

struct inflater *inflater_new(enum compression compression)
{
    struct inflater *inflater = malloc(sizeof *inflater);
    if (!inflater)
        return NULL;
    memset(inflater, 0, offsetof(struct inflater, output));
    inflater->compression = compression;
    int window_bits = compression == COMPRESSION_GZIP ? GZIP_WINDOW_BITS : MAX_WBITS;
    if (inflateInit2(&inflater->stream, window_bits) != Z_OK) {
        free(inflater);
        return NULL;
    }
    return inflater;
}

void inflater_feed(struct inflater *inflater, const void *bytes, size_t size)
{
    inflater->input = cursor_over(bytes, size);
}

static void consume(struct inflater *inflater, size_t size)
{
    cursor_take(&inflater->input, size);
    inflater->consumed_bytes += size;
}

/* Streams may be joined with cat, and padded with zeros to a block size. */
static void start_next_stream(struct inflater *inflater)
{
    while (inflater->input.left > 0 && *inflater->input.next == 0)
        consume(inflater, 1);
    if (inflater->input.left > 0) {
        inflateReset(&inflater->stream);
        inflater->state = INSIDE_STREAM;
    }
}

ssize_t inflater_next(struct inflater *inflater, const uint8_t **bytes, struct error *error)
{
    z_stream *stream = &inflater->stream;
    *bytes = inflater->output;
    for (;;) {
        if (inflater->state == BETWEEN_STREAMS)
            start_next_stream(inflater);
        if (inflater->state == DAMAGE_FOUND) {
            inflater->state = DAMAGE_REPORTED;
            error_format(error, 0, "the %s stream is damaged at or before offset %" PRIu64 " (%s)",
                         compression_name(inflater->compression), inflater->consumed_bytes,
                         stream->msg ? stream->msg : "it cannot be decompressed");
            return -1;
        }
        if (inflater->state != INSIDE_STREAM)
            return 0;

        stream->next_in = inflater->input.next;
        stream->avail_in = (uInt)MIN(inflater->input.left, UINT_MAX);
        stream->next_out = inflater->output;
        stream->avail_out = OUTPUT_BYTES;
        int result = inflate(stream, Z_NO_FLUSH);
        consume(inflater, (size_t)(stream->next_in - inflater->input.next));
        if (result == Z_STREAM_END)
            inflater->state = BETWEEN_STREAMS;
        else if (result != Z_OK && result != Z_BUF_ERROR)
            inflater->state = DAMAGE_FOUND;
        if (stream->avail_out < OUTPUT_BYTES || result == Z_BUF_ERROR)
            return OUTPUT_BYTES - (ssize_t)stream->avail_out;
    }
}

bool inflater_finish(const struct inflater *inflater, struct error *error)
{
    if (inflater->state != INSIDE_STREAM)
        return true;
    return error_set(error, "the %s stream is cut off at offset %" PRIu64,
                     compression_name(inflater->compression), inflater->consumed_bytes);
}

void inflater_free(struct inflater *inflater)
{
    if (inflater)
        inflateEnd(&inflater->stream);
    free(inflater);
}
