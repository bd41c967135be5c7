#include "formats/inflater.h"

#include "base/array.h"
#include "base/cursor.h"
#include "formats/decompressors.h"

#include <inttypes.h>
#include <isa-l/igzip_lib.h>

enum { OUTPUT_BYTES = 256 * 1024, DEFLATE_METHOD = 8 };

static const char ZSTD_FRAME[] = "\x28\xb5\x2f\xfd";

enum inflater_state { IN_HEADER, IN_DATA, BETWEEN_STREAMS, DAMAGE_FOUND, DAMAGE_REPORTED };

struct inflater {
    enum compression compression;
    enum inflater_state state;
    const char *damage;
    struct cursor input;
    uint64_t consumed_bytes;
    const struct decompressor *library; /* NULL for gzip and zlib, which ISA-L reads */
    void *library_state;
    /* isal_inflate can read headers itself, but forgets their flags from one piece to the next. */
    struct isal_gzip_header gzip_header;
    struct isal_zlib_header zlib_header;
    struct inflate_state stream;
    uint8_t output[OUTPUT_BYTES];
};

const char *compression_name(enum compression compression)
{
    static const char *const NAMES[] = {"none", "gzip", "zlib", "bzip2", "xz", "zstd"};
    return NAMES[compression];
}

enum compression compression_guess(const uint8_t *bytes, size_t size)
{
    if (size >= 3 && memcmp(bytes, "\x1f\x8b\x08", 3) == 0)
        return COMPRESSION_GZIP;
    if (size >= 5 && memcmp(bytes, "BZh", 3) == 0 && bytes[3] >= '1' && bytes[3] <= '9' &&
        (bytes[4] == '1' || bytes[4] == 0x17))
        return COMPRESSION_BZIP2;
    if (size >= 6 && memcmp(bytes, "\3757zXZ\0", 6) == 0)
        return COMPRESSION_XZ;
    /* pzstd starts with a frame that holds no data. */
    if (size >= 4 && (memcmp(bytes, ZSTD_FRAME, 4) == 0 || memcmp(bytes, "P*M\x18", 4) == 0))
        return COMPRESSION_ZSTD;
    if (size >= 2 && (bytes[0] & 0x8f) == DEFLATE_METHOD && (bytes[0] << 8 | bytes[1]) % 31 == 0)
        return COMPRESSION_ZLIB;
    return COMPRESSION_NONE;
}

bool compression_has_checksum(enum compression compression, struct span head)
{
    enum { XZ_CHECK_OFFSET = 7, ZSTD_FLAGS_OFFSET = 4, ZSTD_CHECKSUM_FLAG = 4 };
    if (compression == COMPRESSION_XZ)
        return head.size > XZ_CHECK_OFFSET && head.bytes[XZ_CHECK_OFFSET] != 0;
    if (compression == COMPRESSION_ZSTD)
        return head.size > ZSTD_FLAGS_OFFSET && memcmp(head.bytes, ZSTD_FRAME, 4) == 0 &&
               head.bytes[ZSTD_FLAGS_OFFSET] & ZSTD_CHECKSUM_FLAG;
    return compression != COMPRESSION_NONE;
}

static void find_damage(struct inflater *inflater, const char *damage)
{
    inflater->state = DAMAGE_FOUND;
    inflater->damage = damage;
}

static void end_library_stream(struct inflater *inflater)
{
    if (inflater->library_state)
        inflater->library->end(inflater->library_state);
    inflater->library_state = NULL;
}

static void start_stream(struct inflater *inflater)
{
    if (inflater->library) {
        end_library_stream(inflater);
        inflater->state = IN_DATA;
        if (!(inflater->library_state = inflater->library->begin()))
            find_damage(inflater, "there is no memory to decompress it");
        return;
    }
    isal_inflate_init(&inflater->stream);
    isal_gzip_header_init(&inflater->gzip_header);
    inflater->state = IN_HEADER;
}

struct inflater *inflater_new(enum compression compression)
{
    struct inflater *inflater = malloc(sizeof *inflater);
    if (!inflater)
        return NULL;
    memset(inflater, 0, offsetof(struct inflater, stream));
    static const struct decompressor *const LIBRARIES[COMPRESSION_COUNT] = {
        [COMPRESSION_BZIP2] = &BZIP2_DECOMPRESSOR,
        [COMPRESSION_XZ] = &XZ_DECOMPRESSOR,
        [COMPRESSION_ZSTD] = &ZSTD_DECOMPRESSOR};
    inflater->compression = compression;
    inflater->library = LIBRARIES[compression];
    start_stream(inflater);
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

static void read_header(struct inflater *inflater)
{
    bool is_gzip = inflater->compression == COMPRESSION_GZIP;
    int result = is_gzip ? isal_read_gzip_header(&inflater->stream, &inflater->gzip_header)
                         : isal_read_zlib_header(&inflater->stream, &inflater->zlib_header);
    if (result == ISAL_DECOMP_OK) {
        inflater->stream.crc_flag = is_gzip ? ISAL_GZIP_NO_HDR_VER : ISAL_ZLIB_NO_HDR_VER;
        inflater->state = IN_DATA;
    } else if (result != ISAL_END_INPUT) {
        find_damage(inflater, "a header is expected there");
    }
}

static void read_data(struct inflater *inflater)
{
    int result = isal_inflate(&inflater->stream);
    if (result != ISAL_DECOMP_OK)
        find_damage(inflater, result == ISAL_INCORRECT_CHECKSUM ? "it fails its checksum"
                                                                : "it cannot be decompressed");
    else if (inflater->stream.block_state == ISAL_BLOCK_FINISH)
        inflater->state = BETWEEN_STREAMS;
}

static void read_with_library(struct inflater *inflater)
{
    struct inflate_state *stream = &inflater->stream;
    struct decompression_step step = {stream->next_in, stream->avail_in, stream->next_out,
                                      stream->avail_out};
    const char *damage = inflater->library->step(inflater->library_state, &step);
    stream->avail_in = step.in_bytes;
    stream->avail_out = step.out_bytes;
    if (damage)
        find_damage(inflater, damage);
    else if (step.has_ended)
        inflater->state = BETWEEN_STREAMS;
}

ssize_t inflater_next(struct inflater *inflater, const uint8_t **bytes, struct error *error)
{
    struct inflate_state *stream = &inflater->stream;
    *bytes = inflater->output;
    for (;;) {
        /* Streams may be joined with cat, and padded with zeros to a block size. */
        while (inflater->state == BETWEEN_STREAMS && inflater->input.left > 0) {
            if (*inflater->input.next == 0)
                consume(inflater, 1);
            else
                start_stream(inflater);
        }
        if (inflater->state == DAMAGE_FOUND) {
            inflater->state = DAMAGE_REPORTED;
            error_format(error, 0, "the %s stream is damaged at or before offset %" PRIu64 ": %s",
                         compression_name(inflater->compression), inflater->consumed_bytes,
                         inflater->damage);
            return -1;
        }
        if (inflater->state != IN_DATA &&
            (inflater->state != IN_HEADER || inflater->input.left == 0))
            return 0;

        uint32_t offered = (uint32_t)MIN(inflater->input.left, INT32_MAX);
        stream->next_in = (uint8_t *)inflater->input.next;
        stream->avail_in = offered;
        stream->next_out = inflater->output;
        stream->avail_out = OUTPUT_BYTES;
        if (inflater->library)
            read_with_library(inflater);
        else
            (inflater->state == IN_HEADER ? read_header : read_data)(inflater);
        consume(inflater, offered - MIN(stream->avail_in, offered));
        if (stream->avail_out < OUTPUT_BYTES || (offered == 0 && inflater->state == IN_DATA))
            return OUTPUT_BYTES - (ssize_t)stream->avail_out;
    }
}

bool inflater_finish(const struct inflater *inflater, struct error *error)
{
    if (inflater->state != IN_HEADER && inflater->state != IN_DATA)
        return true;
    return error_set(error, "the %s stream is cut off at offset %" PRIu64,
                     compression_name(inflater->compression), inflater->consumed_bytes);
}

ssize_t inflater_pull(struct inflater *inflater, struct source source, const char *name,
                      const uint8_t **bytes, struct error *error)
{
    ssize_t got;
    while ((got = inflater_next(inflater, bytes, error)) == 0) {
        got = source.read(source.context, bytes, error);
        if (got < 0 || (got == 0 && inflater_finish(inflater, error)))
            return got;
        if (got == 0)
            break;
        inflater_feed(inflater, *bytes, (size_t)got);
    }
    if (got > 0)
        return got;
    error_prepend(error, "%s", name);
    return -1;
}

void inflater_free(struct inflater *inflater)
{
    if (inflater)
        end_library_stream(inflater);
    free(inflater);
}
