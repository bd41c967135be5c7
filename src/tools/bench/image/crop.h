/* Choosing the part of an image that training and evaluation see, as tf_cnn_benchmarks does. */
#ifndef FEEDSCOPE_TOOLS_BENCH_IMAGE_CROP_H
#define FEEDSCOPE_TOOLS_BENCH_IMAGE_CROP_H

#include "base/random.h"
#include "tools/bench/image/resize.h"

/* In pixels. */
struct window {
    uint32_t left, top, width, height;
};

/* Around an object, in shares of the image's width and height. */
struct box {
    float left, top, right, bottom;
};

/* A window of 5% to 100% of the area, with an aspect of 0.75 to 1.33, that covers a tenth of one of
 * the boxes. Without boxes the image is the box. After 100 misses it is the whole image. */
struct window crop_at_random(uint32_t width, uint32_t height, const struct box *boxes,
                             size_t box_count, struct random *random);

/* Keeps the middle `size` pixels of both sides as they are. An image that is too small for that is
 * first enlarged, and then the result is false. */
bool crop_unscaled(uint32_t width, uint32_t height, uint32_t size, struct resize_span *across,
                   struct resize_span *down);

/* Scales the shorter side to 1.145 times `size`, and keeps the middle `size` of both. */
void crop_centre(uint32_t width, uint32_t height, uint32_t size, struct resize_span *across,
                 struct resize_span *down);

#endif
