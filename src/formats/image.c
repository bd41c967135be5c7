#include "formats/image.h"

#include "base/array.h"
#include "base/cursor.h"
#include "base/units.h"
#include "formats/image_codec.h"
#include "formats/image_plugin.h"

#include <ctype.h>
#include <inttypes.h>
#include <isa-l/crc.h>

static const char PNG_SIGNATURE[] = "\x89PNG\r\n\x1a\n";

enum jpeg_marker {
    MARKER_TEMPORARY = 0x01,
    MARKER_BASELINE = 0xc0,
    MARKER_PROGRESSIVE = 0xc2,
    MARKER_HUFFMAN_TABLES = 0xc4,
    MARKER_ARITHMETIC_TABLES = 0xcc,
    MARKER_LAST_FRAME = 0xcf,
    MARKER_FIRST_RESTART = 0xd0,
    MARKER_LAST_RESTART = 0xd7,
    MARKER_END = 0xd9,
    MARKER_SCAN = 0xda,
    MARKER_QUANTISATION_TABLES = 0xdb,
    MARKER_RESTART_INTERVAL = 0xdd,
    MARKER_FIRST_APPLICATION = 0xe0,
    MARKER_LAST_APPLICATION = 0xef,
    MARKER_COMMENT = 0xfe,
    MARKER_PREFIX = 0xff,
};

static uint16_t big_u16(struct cursor *cursor)
{
    return __builtin_bswap16(cursor_u16(cursor));
}

static uint32_t big_u32(struct cursor *cursor)
{
    return __builtin_bswap32(cursor_u32(cursor));
}

static bool starts_with(const void *bytes, size_t size, const char *magic)
{
    return size >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

const struct image_format_names *image_format_names(enum image_format format)
{
    static const struct image_format_names NAMES[IMAGE_FORMAT_COUNT] = {
        [IMAGE_UNKNOWN] = {"other", "broken or of another format", ""},
        [IMAGE_JPEG] = {"jpeg", "JPEG", "jpg"},
        [IMAGE_PNG] = {"png", "PNG", "png"},
        [IMAGE_WEBP] = {"webp", "WebP", "webp"},
        [IMAGE_BMP] = {"bmp", "BMP", "bmp"},
        [IMAGE_TIFF] = {"tiff", "TIFF", "tiff"},
        [IMAGE_GIF] = {"gif", "GIF", "gif"},
        [IMAGE_PPM] = {"ppm", "PPM", "ppm"},
    };
    return &NAMES[format];
}

/* Two letters alone would also match text and bare pixels. */
static bool is_bmp(struct cursor file)
{
    enum { HEADER_SIZE_OFFSET = 14, SHORTEST_HEADER_BYTES = 12, LONGEST_HEADER_BYTES = 124 };
    bool has_magic = starts_with(file.next, file.left, "BM");
    cursor_take(&file, HEADER_SIZE_OFFSET);
    uint32_t header_bytes = cursor_u32(&file);
    return has_magic && header_bytes >= SHORTEST_HEADER_BYTES &&
           header_bytes <= LONGEST_HEADER_BYTES;
}

static bool is_ppm(struct cursor file)
{
    uint8_t letter = cursor_u8(&file), kind = cursor_u8(&file), next = cursor_u8(&file);
    if (letter != 'P' || kind < '1' || kind > '6' || !isspace(next))
        return false;
    while (isspace(next))
        next = cursor_u8(&file);
    return next == '#' || isdigit(next);
}

enum image_format image_format_of(const void *bytes, size_t size)
{
    enum { TIFF_MAGIC_BYTES = 4, RIFF_KIND_OFFSET = 8 };
    static const char TIFF_MAGICS[][TIFF_MAGIC_BYTES + 1] = {"II*\0", "MM\0*", "II+\0", "MM\0+"};
    if (starts_with(bytes, size, "\xff\xd8\xff"))
        return IMAGE_JPEG;
    if (starts_with(bytes, size, PNG_SIGNATURE))
        return IMAGE_PNG;
    if (size > RIFF_KIND_OFFSET && starts_with(bytes, size, "RIFF") &&
        starts_with((const char *)bytes + RIFF_KIND_OFFSET, size - RIFF_KIND_OFFSET, "WEBP"))
        return IMAGE_WEBP;
    if (starts_with(bytes, size, "GIF87a") || starts_with(bytes, size, "GIF89a"))
        return IMAGE_GIF;
    for (size_t i = 0; size >= TIFF_MAGIC_BYTES && i < COUNT_OF(TIFF_MAGICS); i++)
        if (memcmp(bytes, TIFF_MAGICS[i], TIFF_MAGIC_BYTES) == 0)
            return IMAGE_TIFF;
    if (is_bmp(cursor_over(bytes, size)))
        return IMAGE_BMP;
    return is_ppm(cursor_over(bytes, size)) ? IMAGE_PPM : IMAGE_UNKNOWN;
}

static bool check_size(const struct image_info *info, struct error *error)
{
    if (info->width == 0 || info->height == 0)
        return error_set(error, "its header gives a width or height of 0");
    if ((uint64_t)info->width * info->height > IMAGE_LIMIT_PIXELS)
        return error_set(error, "it is %" PRIu32 "x%" PRIu32 ", more than the limit of %s pixels",
                         info->width, info->height, units_count(IMAGE_LIMIT_PIXELS).text);
    return true;
}

/* Moves past the next marker, and so past a scan's coded data, and gives it. 0 if there is none. */
static uint8_t next_marker(struct cursor *file)
{
    while (file->left > 0) {
        const uint8_t *prefix = memchr(file->next, MARKER_PREFIX, file->left);
        if (!prefix)
            break;
        cursor_take(file, (size_t)(prefix - file->next));
        uint8_t marker;
        do
            marker = cursor_u8(file);
        while (marker == MARKER_PREFIX);
        if (marker > MARKER_TEMPORARY &&
            (marker < MARKER_FIRST_RESTART || marker > MARKER_LAST_RESTART))
            return marker;
    }
    cursor_fail(file);
    return 0;
}

static bool is_frame(uint8_t marker)
{
    return marker >= MARKER_BASELINE && marker <= MARKER_LAST_FRAME &&
           marker != MARKER_HUFFMAN_TABLES && marker != MARKER_ARITHMETIC_TABLES;
}

static bool is_other_segment(uint8_t marker)
{
    return marker == MARKER_HUFFMAN_TABLES || marker == MARKER_ARITHMETIC_TABLES ||
           (marker >= MARKER_SCAN && marker <= MARKER_RESTART_INTERVAL) ||
           (marker >= MARKER_FIRST_APPLICATION && marker <= MARKER_LAST_APPLICATION) ||
           marker == MARKER_COMMENT;
}

static bool read_frame(uint8_t marker, struct cursor frame, struct image_info *info,
                       struct error *error)
{
    enum { COMPONENT_BYTES = 3, ARITHMETIC_BIT = 8, KIND_BITS = 7 };
    uint8_t bits = cursor_u8(&frame);
    info->height = big_u16(&frame);
    info->width = big_u16(&frame);
    info->channels = cursor_u8(&frame);
    info->progressive = (marker & ~ARITHMETIC_BIT) == MARKER_PROGRESSIVE;
    if (frame.failed || frame.left != (size_t)info->channels * COMPONENT_BYTES)
        return error_set(error, "the JPEG's frame header is damaged");
    if ((marker & KIND_BITS) > (MARKER_PROGRESSIVE & KIND_BITS))
        return error_set(error, "it is a lossless or hierarchical JPEG, which is not supported");
    if (bits != 8 || info->channels == 0 || info->channels == 2 || info->channels > 4)
        return error_set(
            error, "it is a JPEG with %" PRIu32 " channels of %d bits, which is not supported",
            info->channels, bits);
    return check_size(info, error);
}

static bool scan_header_is_sound(struct cursor scan, const struct image_info *info)
{
    enum { COMPONENT_BYTES = 2, TRAILING_BYTES = 3 };
    size_t components = cursor_u8(&scan);
    return components > 0 && components <= info->channels &&
           scan.left == components * COMPONENT_BYTES + TRAILING_BYTES;
}

static bool read_jpeg(struct cursor file, bool to_end, struct image_info *info, struct error *error)
{
    size_t size = file.left;
    bool has_tables = false;
    bool has_scan = false;
    cursor_u16(&file);
    for (uint8_t marker; (marker = next_marker(&file)) != MARKER_END;) {
        size_t offset = size - file.left - 2;
        if (marker && (is_frame(marker) ? info->width > 0 : !is_other_segment(marker)))
            return error_set(error, "the JPEG has a stray marker 0xff%02x at offset %zu", marker,
                             offset);
        uint16_t length = big_u16(&file);
        if (!file.failed && length < sizeof length)
            return error_set(error, "the JPEG's segment at offset %zu is damaged", offset);
        struct cursor segment = cursor_split(&file, length - sizeof length);
        if (file.failed)
            return error_set(error,
                             "the JPEG is truncated: it stops at offset %zu, before its end marker",
                             size);
        if (is_frame(marker) && !read_frame(marker, segment, info, error))
            return false;
        if (is_frame(marker) && !to_end)
            return true;
        if (marker == MARKER_SCAN && !(has_tables && scan_header_is_sound(segment, info)))
            return error_set(error, "the JPEG's scan at offset %zu has a damaged or missing header",
                             offset);
        has_tables |= marker == MARKER_QUANTISATION_TABLES;
        has_scan |= marker == MARKER_SCAN;
    }
    return has_scan || error_set(error, "the JPEG ends before any image data");
}

static bool read_png_header(struct cursor chunk, struct image_info *info, struct error *error)
{
    static const uint8_t CHANNELS_BY_COLOUR_TYPE[] = {1, 0, 3, 3, 2, 0, 4};
    info->width = big_u32(&chunk);
    info->height = big_u32(&chunk);
    cursor_u8(&chunk);
    uint8_t type = cursor_u8(&chunk);
    info->channels = type < COUNT_OF(CHANNELS_BY_COLOUR_TYPE) ? CHANNELS_BY_COLOUR_TYPE[type] : 0;
    if (chunk.failed || info->channels == 0)
        return error_set(error, "the PNG's header is damaged");
    return check_size(info, error);
}

static bool read_png(struct cursor file, bool to_end, struct image_info *info, struct error *error)
{
    enum { TYPE_BYTES = 4 };
    size_t size = file.left;
    cursor_take(&file, strlen(PNG_SIGNATURE));
    for (;;) {
        size_t offset = size - file.left;
        uint64_t length = big_u32(&file);
        const uint8_t *type = cursor_take(&file, TYPE_BYTES);
        struct cursor chunk = cursor_split(&file, length);
        uint32_t crc = big_u32(&file);
        if (file.failed)
            return error_set(
                error, "the PNG is truncated: it stops at offset %zu, before its end marker", size);
        if (crc != crc32_gzip_refl(0, type, TYPE_BYTES + length))
            return error_set(error, "the PNG's chunk at offset %zu fails its CRC", offset);
        if (info->width == 0 && memcmp(type, "IHDR", TYPE_BYTES) != 0)
            return error_set(error, "the PNG's header is missing");
        if (info->width == 0 && !read_png_header(chunk, info, error))
            return false;
        if (!to_end || memcmp(type, "IEND", TYPE_BYTES) == 0)
            return true;
    }
}

static bool refuse_format(const void *bytes, size_t size, struct error *error)
{
    if (size == 0)
        return error_set(error, "it is empty");
    if (starts_with(bytes, size, "<"))
        return error_set(error, "it looks like a web page, and is not an image");
    if (starts_with(bytes, size, GIT_LFS_POINTER))
        return error_set(error, "it looks like a Git LFS pointer, and is not an image");
    return error_set(error, "it is not a JPEG, PNG, WebP, BMP, TIFF, GIF or PPM image");
}

static bool read_with_plugin(struct span image, bool to_end, struct image_info *info,
                             struct error *error)
{
    if (to_end) {
        struct buffer pixels = {0};
        bool ok = image_decode(image.bytes, image.size, info, &pixels, error);
        buffer_free(&pixels);
        return ok;
    }
    const struct image_plugin *plugin = image_plugin_load(error);
    return plugin && plugin->readers[info->format]->probe(image, info, error) &&
           check_size(info, error);
}

static bool read_image(const void *bytes, size_t size, bool to_end, struct image_info *info,
                       struct error *error)
{
    *info = (struct image_info){.format = image_format_of(bytes, size)};
    if (info->format == IMAGE_JPEG)
        return read_jpeg(cursor_over(bytes, size), to_end, info, error);
    if (info->format == IMAGE_PNG)
        return read_png(cursor_over(bytes, size), to_end, info, error);
    if (image_needs_plugin(info->format))
        return read_with_plugin((struct span){bytes, size}, to_end, info, error);
    return refuse_format(bytes, size, error);
}

bool image_probe(const void *bytes, size_t size, struct image_info *info, struct error *error)
{
    return read_image(bytes, size, false, info, error);
}

bool image_check(const void *bytes, size_t size, struct image_info *info, struct error *error)
{
    return read_image(bytes, size, true, info, error);
}
