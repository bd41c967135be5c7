/* Resizing RGB bytes to floats, with cropping, mirroring and normalising in the same pass.
 *
 * The sample positions and weights are those of TensorFlow 1's resize_images, which
 * tf_cnn_benchmarks calls: no half-pixel centres, no aligned corners and no antialiasing. */
#ifndef FEEDSCOPE_TOOLS_BENCH_IMAGE_RESIZE_H
#define FEEDSCOPE_TOOLS_BENCH_IMAGE_RESIZE_H

#include "base/array.h"

#include <stdint.h>

enum resize_method {
    RESIZE_BILINEAR,
    RESIZE_NEAREST,
    RESIZE_BICUBIC,
    RESIZE_AREA,
    /* The resizer does not take these two. The caller turns them into one of those above. */
    RESIZE_ROUND_ROBIN,
    RESIZE_CROP,
};
extern const char *const RESIZE_METHOD_NAMES[];

/* One direction: `source_size` pixels are scaled to `scaled_size`, and `count` of those are kept,
 * starting at `first`. */
struct resize_span {
    uint32_t source_size;
    uint32_t scaled_size;
    uint32_t first;
    uint32_t count;
    bool mirrored; /* the source is reversed before it is scaled */
};

struct resize_tap {
    uint32_t offset; /* of a source pixel, from the axis's `low` */
    float weight;
};

struct resize_axis {
    ARRAY(struct resize_tap) taps; /* `taps_per_pixel` for each of the `count` output pixels */
    uint32_t taps_per_pixel;
    uint32_t count;
    uint32_t low;    /* the first source pixel that is used */
    uint32_t length; /* from there to the last one that is used */
};

/* Tables and scratch space, reused from image to image. A zeroed resizer is ready. */
struct resizer {
    struct resize_axis across, down;
    ARRAY(float) rows;
    bool baseline_only; /* keeps to the instructions that every processor has */
};

/* Works out which source pixels are needed, and how. False when out of memory. */
bool resizer_plan(struct resizer *resizer, enum resize_method method, struct resize_span across,
                  struct resize_span down);

/* Writes pixel * gain + bias for each channel of each planned pixel, row by row. `pixels` is the
 * source pixel at (across.low, down.low). */
void resizer_run(struct resizer *resizer, const uint8_t *pixels, size_t stride_bytes, float gain,
                 float bias, float *out);

void resizer_free(struct resizer *resizer);

#endif
