/* BMP and PPM images, which have no library of their own. stb_image reads both. */
#include "base/array.h"
#include "base/cursor.h"
#include "formats/image_plugin/readers.h"

#include <stb_image.h>

enum { FILL_BYTES = 128 };

/* stb_image makes up zeros past the end of a file, so the cursor has to notice that. It asks for
 * FILL_BYTES to fill its buffer, and otherwise for just what it needs. */
static int on_read(void *context, char *out, int wanted)
{
    struct cursor *file = context;
    size_t size = MIN((size_t)wanted, file->left);
    const uint8_t *bytes = cursor_take(file, wanted == FILL_BYTES ? MAX(size, 1) : (size_t)wanted);
    if (bytes)
        memcpy(out, bytes, size);
    return bytes ? (int)size : 0;
}

static void on_skip(void *context, int size)
{
    cursor_take(context, (uint64_t)size);
}

static int on_end(void *context)
{
    return ((const struct cursor *)context)->left == 0;
}

static const stbi_io_callbacks CALLBACKS = {on_read, on_skip, on_end};

static const char *title_of(const struct image_info *info)
{
    return info->format == IMAGE_BMP ? "BMP" : "PPM";
}

static bool has_runs(struct span image)
{
    enum { HEADER_SIZE_OFFSET = 14, OLD_HEADER_BYTES = 12, PLAIN = 0, BIT_FIELDS = 3 };
    struct cursor header = cursor_over(image.bytes, image.size);
    cursor_take(&header, HEADER_SIZE_OFFSET);
    bool is_old = cursor_u32(&header) == OLD_HEADER_BYTES;
    cursor_take(&header, OLD_HEADER_BYTES);
    uint32_t method = cursor_u32(&header);
    return !is_old && method != PLAIN && method != BIT_FIELDS;
}

static bool probe(struct span image, struct image_info *info, struct error *error)
{
    if (info->format == IMAGE_PPM && image.bytes[1] != '5' && image.bytes[1] != '6')
        return refuse_kind("a PPM in text, or of one bit a pixel", error);
    if (info->format == IMAGE_BMP && has_runs(image))
        return refuse_kind("a compressed BMP", error);
    int width, height, channels;
    int size = (int)MIN(image.size, IMAGE_LIMIT_BYTES);
    if (!stbi_info_from_memory(image.bytes, size, &width, &height, &channels))
        return error_set(error, "the %s's header is damaged", title_of(info));
    info->width = (uint32_t)width;
    /* A BMP whose rows run from the top has a negative height. */
    info->height = (uint32_t)labs(height);
    info->channels = (uint32_t)channels;
    return true;
}

/* stb_image does not scale a PPM's values. The largest is the last word before the pixels. */
static bool runs_to_255(struct span image, const struct image_info *info)
{
    uint64_t tail_bytes = (uint64_t)info->width * info->height * info->channels + strlen("255\n");
    return image.size > tail_bytes && memcmp(image.bytes + image.size - tail_bytes, "255", 3) == 0;
}

static bool decode(struct span image, const struct image_info *info, uint8_t *pixels,
                   struct error *error)
{
    static const char OTHER_PPM[] = "a PPM that is not one image with values from 0 to 255";
    bool is_ppm = info->format == IMAGE_PPM;
    if (is_ppm && stbi_is_16_bit_from_memory(image.bytes, (int)MIN(image.size, IMAGE_LIMIT_BYTES)))
        return refuse_kind(OTHER_PPM, error);
    struct cursor file = cursor_over(image.bytes, image.size);
    bool is_short = is_ppm && image.size <= (uint64_t)info->width * info->height * info->channels;
    int width, height, channels;
    uint8_t *decoded = is_short ? NULL
                                : stbi_load_from_callbacks(&CALLBACKS, &file, &width, &height,
                                                           &channels, RGB_BYTES);
    bool ok = decoded && !file.failed && (uint32_t)width == info->width &&
              (uint32_t)height == info->height;
    if (ok)
        memcpy(pixels, decoded, (size_t)info->width * info->height * RGB_BYTES);
    else
        error_format(error, 0, "the %s %s", title_of(info),
                     is_short || file.failed ? "is truncated" : "cannot be decoded");
    stbi_image_free(decoded);
    return ok && (!is_ppm || runs_to_255(image, info) || refuse_kind(OTHER_PPM, error));
}

const struct image_reader BITMAP_READER = {probe, decode};
