/* Decoding only the part of an image that is wanted. */
#ifndef FEEDSCOPE_BENCH_DECODE_H
#define FEEDSCOPE_BENCH_DECODE_H

#include "bench/crop.h"
#include "dataset/image_codec.h"

/* Rows of RGB bytes, from the window's top left corner. */
struct pixel_view {
    const uint8_t *pixels;
    size_t stride_bytes;
};

/* `info` is the image's, from image_probe. The view points into `scratch`. JPEGs get the fast DCT
 * and smooth upsampling, which are TensorFlow's defaults. PNG and CMYK images are decoded whole. */
bool decode_window(struct span encoded, const struct image_info *info, struct window window,
                   struct buffer *scratch, struct pixel_view *view, struct error *error);

#endif
