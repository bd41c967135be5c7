#include "import/darshan/unpack.h"

#include "base/array.h"
#include "base/prefault.h"
#include "base/units.h"

#include <bzlib.h>
#include <libdeflate.h>
#include <limits.h>
#include <zlib.h>

/* Real logs shrink 2 to 15 times. */
#define LIMIT_BASE_BYTES (256 * MIB)
#define LIMIT_RATIO 100
#define USUAL_RATIO 3

enum outcome { WHOLE, NEEDS_ROOM, BROKEN, NO_MEMORY };

static uint64_t limit_bytes(const struct darshan_unpacker *unpacker)
{
    return LIMIT_BASE_BYTES + LIMIT_RATIO * unpacker->stored_bytes;
}

void darshan_unpacker_free(struct darshan_unpacker *unpacker)
{
    libdeflate_free_decompressor(unpacker->inflater);
}

/* Room that is never written costs no memory. */
static bool set_capacity(struct buffer *out, size_t capacity)
{
    uint8_t *bytes = realloc(out->bytes, capacity);
    if (!bytes)
        return false;
    out->bytes = bytes;
    out->capacity = capacity;
    return true;
}

static bool enlarge(struct buffer *out, size_t capacity, size_t packed_bytes,
                    struct prefault *pages)
{
    prefault_stop(pages);
    if (!set_capacity(out, capacity))
        return false;
    prefault_add(pages, out->bytes + out->size, 1);
    prefault_start(pages, capacity - out->size, USUAL_RATIO * packed_bytes);
    return true;
}

static enum outcome inflate_stream(struct darshan_unpacker *unpacker, bool is_gzip,
                                   struct cursor *packed, struct buffer *out)
{
    if (!unpacker->inflater && !(unpacker->inflater = libdeflate_alloc_decompressor()))
        return NO_MEMORY;
    size_t taken = 0, made = 0;
    enum libdeflate_result result =
        (is_gzip ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex)(
            unpacker->inflater, packed->next, packed->left, out->bytes + out->size,
            out->capacity - out->size, &taken, &made);
    if (result != LIBDEFLATE_SUCCESS)
        return result == LIBDEFLATE_INSUFFICIENT_SPACE ? NEEDS_ROOM : BROKEN;
    cursor_take(packed, taken);
    out->size += made;
    return WHOLE;
}

/* Unlike libdeflate it can go on where it stopped, so `stream` lasts from one call to the next. */
static enum outcome bunzip_stream(bz_stream *stream, struct cursor *packed, struct buffer *out)
{
    if (!stream->state && BZ2_bzDecompressInit(stream, 0, 0) != BZ_OK)
        return NO_MEMORY;
    int result = BZ_OK;
    for (bool moves = true; moves && result == BZ_OK;) {
        stream->next_in = (char *)packed->next;
        stream->avail_in = (unsigned)MIN(packed->left, UINT_MAX);
        stream->next_out = (char *)out->bytes + out->size;
        stream->avail_out = (unsigned)MIN(out->capacity - out->size, UINT_MAX);
        result = BZ2_bzDecompress(stream);
        size_t taken = (size_t)((uint8_t *)stream->next_in - packed->next);
        size_t made = (size_t)((uint8_t *)stream->next_out - (out->bytes + out->size));
        cursor_take(packed, taken);
        out->size += made;
        moves = taken > 0 || made > 0;
    }
    if (result == BZ_OK && out->size == out->capacity)
        return NEEDS_ROOM;
    BZ2_bzDecompressEnd(stream);
    return result == BZ_STREAM_END ? WHOLE : result == BZ_MEM_ERROR ? NO_MEMORY : BROKEN;
}

static enum outcome unpack_streams(struct darshan_unpacker *unpacker, enum darshan_packing packing,
                                   struct cursor packed, struct buffer *out)
{
    uint64_t allowed = limit_bytes(unpacker) - unpacker->used_bytes;
    uint64_t guess = 4 * packed.left + 16 * KIB;
    bz_stream stream = {0};
    struct prefault pages = {0};
    enum outcome outcome = NEEDS_ROOM;
    while (outcome == NEEDS_ROOM ? out->capacity < allowed : outcome == WHOLE && packed.left > 0) {
        if (outcome == NEEDS_ROOM &&
            !enlarge(out, MIN(MAX(guess, 4 * out->capacity), allowed), packed.left, &pages))
            outcome = NO_MEMORY;
        else if (packing == PACKING_BZIP2)
            outcome = bunzip_stream(&stream, &packed, out);
        else
            outcome = inflate_stream(unpacker, packing == PACKING_GZIP, &packed, out);
    }
    prefault_stop(&pages);
    if (stream.state)
        BZ2_bzDecompressEnd(&stream);
    return outcome;
}

bool darshan_unpack(struct darshan_unpacker *unpacker, enum darshan_packing packing,
                    struct cursor packed, struct buffer *out, struct error *error)
{
    if (packed.left == 0)
        return true;
    enum outcome outcome = NEEDS_ROOM;
    if (packing != PACKING_NONE) {
        outcome = unpack_streams(unpacker, packing, packed, out);
    } else if (packed.left <= limit_bytes(unpacker) - unpacker->used_bytes) {
        buffer_put(out, packed.next, packed.left);
        outcome = out->failed ? NO_MEMORY : WHOLE;
    }
    if (outcome == NEEDS_ROOM)
        return error_set(error,
                         "decompression passes its limit of %s, which is %s plus %d times the "
                         "size on disk; no real log comes near that",
                         units_bytes(limit_bytes(unpacker)).text,
                         units_bytes(LIMIT_BASE_BYTES).text, LIMIT_RATIO);
    if (outcome == BROKEN)
        return error_set(error, "the compressed data is damaged or truncated");
    if (outcome == NO_MEMORY || !set_capacity(out, out->size + 1))
        return error_no_memory(error);
    unpacker->used_bytes += out->size;
    return true;
}

enum darshan_packing darshan_packing_of(struct cursor bytes)
{
    const uint8_t *start = cursor_take(&bytes, 3);
    if (start && memcmp(start, "\x1f\x8b\x08", 3) == 0)
        return PACKING_GZIP;
    if (start && memcmp(start, "BZh", 3) == 0)
        return PACKING_BZIP2;
    return start && start[0] == 0x78 && (start[0] << 8 | start[1]) % 31 == 0 ? PACKING_ZLIB
                                                                             : PACKING_NONE;
}

size_t darshan_unpack_start(struct cursor packed, uint8_t *start, size_t size)
{
    if (darshan_packing_of(packed) == PACKING_BZIP2) {
        bz_stream stream = {0};
        struct buffer out = {start, 0, size};
        if (bunzip_stream(&stream, &packed, &out) == NEEDS_ROOM)
            BZ2_bzDecompressEnd(&stream);
        return out.size;
    }
    enum { GZIP_WINDOW = 16 + MAX_WBITS };
    z_stream stream = {.next_in = (uint8_t *)packed.next,
                       .avail_in = (unsigned)MIN(packed.left, UINT_MAX),
                       .next_out = start,
                       .avail_out = (unsigned)size};
    if (inflateInit2(&stream, GZIP_WINDOW) != Z_OK)
        return 0;
    inflate(&stream, Z_SYNC_FLUSH);
    inflateEnd(&stream);
    return size - stream.avail_out;
}
