/* Decoding only the part of an image that is wanted. */
#ifndef FEEDSCOPE_TOOLS_BENCH_IMAGE_DECODE_H
#define FEEDSCOPE_TOOLS_BENCH_IMAGE_DECODE_H

#include "formats/image_codec.h"
#include "tools/bench/image/crop.h"

/* One thread's scratch space. A zeroed one is ready. */
struct image_decoder {
    struct buffer pixels;
};

/* Rows of RGB bytes, from the window's top left corner. */
struct pixel_view {
    const uint8_t *pixels;
    size_t stride_bytes;
};

/* `info` is the image's, from image_probe. The view is valid until the next image. JPEGs get the
 * fast DCT and smooth upsampling, which are TensorFlow's defaults. CMYK images and other formats
 * are decoded whole. */
bool decode_window(struct span encoded, const struct image_info *info, struct window window,
                   struct image_decoder *scratch, struct pixel_view *view, struct error *error);

void image_decoder_free(struct image_decoder *scratch);

#endif
