/* Decoding whole images, and encoding JPEGs. Pixels are rows of 8-bit RGB with no padding. */
#ifndef FEEDSCOPE_FORMATS_IMAGE_CODEC_H
#define FEEDSCOPE_FORMATS_IMAGE_CODEC_H

#include "base/buffer.h"
#include "formats/image.h"

/* Probes the image and replaces the content of `pixels`. Greyscale and CMYK are converted, and
 * alpha is dropped, as TensorFlow and Pillow drop it. Damage that a decoder could paper over is an
 * error. */
bool image_decode(const void *bytes, size_t size, struct image_info *info, struct buffer *pixels,
                  struct error *error);

struct jpeg_settings {
    int quality;
    bool full_chroma; /* 4:4:4 in place of 4:2:0 */
};

/* Replaces the content of `out`. */
bool image_encode_jpeg(const uint8_t *pixels, uint32_t width, uint32_t height,
                       struct jpeg_settings settings, struct buffer *out, struct error *error);

#endif
