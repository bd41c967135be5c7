/* Telling what an encoded image is, and whether it is whole, without decoding it. */
#ifndef FEEDSCOPE_FORMATS_IMAGE_H
#define FEEDSCOPE_FORMATS_IMAGE_H

#include "formats/reading.h"

#define IMAGE_LIMIT_PIXELS UINT64_C(100000000)
#define IMAGE_LIMIT_BYTES ((uint64_t)256 << 20)

enum { RGB_BYTES = 3 };

/* formats/image_plugin.h reads those after PNG. */
enum image_format {
    IMAGE_UNKNOWN,
    IMAGE_JPEG,
    IMAGE_PNG,
    IMAGE_WEBP,
    IMAGE_BMP,
    IMAGE_TIFF,
    IMAGE_GIF,
    IMAGE_PPM,
    IMAGE_FORMAT_COUNT
};

struct image_format_names {
    const char *key;    /* in results: "jpeg" */
    const char *title;  /* in messages: "JPEG" */
    const char *suffix; /* "jpg" */
};

const struct image_format_names *image_format_names(enum image_format format);

static inline bool image_needs_plugin(enum image_format format)
{
    return format > IMAGE_PNG;
}

struct image_info {
    enum image_format format;
    uint32_t width;
    uint32_t height;
    uint32_t channels; /* as stored. A JPEG with four is CMYK */
    bool progressive;
};

/* By the first bytes alone. */
enum image_format image_format_of(const void *bytes, size_t size);

/* Reads the header. It refuses other formats, kinds of JPEG that common decoders do not take, and
 * more than IMAGE_LIMIT_PIXELS. The caller adds the image's name to the error, whose code is
 * ENOTSUP if the image may be sound, and only feedscope cannot read it. */
bool image_probe(const void *bytes, size_t size, struct image_info *info, struct error *error);

/* Probes, then follows a JPEG's segments and scans, or a PNG's chunks and their CRCs, to the end
 * marker. Damage inside a JPEG's scan that looks like no marker shows only in decoding.
 * Other formats have no such structure, so they are decoded. */
bool image_check(const void *bytes, size_t size, struct image_info *info, struct error *error);

#endif
