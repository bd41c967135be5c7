#include "tools/bench/image/crop.h"

#include <math.h>

static const double SMALLEST_AREA = 0.05, SMALLEST_COVER = 0.1;
static const double NARROWEST = 0.75, WIDEST = 1.33;
static const float EVALUATION_MARGIN = 1.145F;
enum { ATTEMPTS = 100 };

/* The aspect is drawn first and then the height, evenly among those that fit, which is how
 * TensorFlow's sample_distorted_bounding_box spreads its windows. */
static bool draw_window(uint32_t width, uint32_t height, struct random *random,
                        struct window *window)
{
    double aspect = NARROWEST + (WIDEST - NARROWEST) * random_unit(random);
    double area = (double)width * height;
    double tallest = MIN(height, ceil((width + 0.5) / aspect) - 1);
    double shortest = MIN(rint(sqrt(SMALLEST_AREA * area / aspect)), tallest);
    window->height =
        (uint32_t)shortest + (uint32_t)random_below(random, (uint64_t)(tallest - shortest) + 1);
    window->width = (uint32_t)rint(window->height * aspect);
    if (window->width > width || (double)window->width * window->height < SMALLEST_AREA * area)
        return false;
    window->left = (uint32_t)random_below(random, width - window->width + 1);
    window->top = (uint32_t)random_below(random, height - window->height + 1);
    return true;
}

static double overlap(double start, double end, uint32_t window_start, uint32_t window_length)
{
    return MAX(MIN(end, window_start + window_length) - MAX(start, window_start), 0);
}

/* False for a box that is empty, reversed or not a number. */
static bool covers(struct window window, struct box box, uint32_t width, uint32_t height)
{
    double left = (double)box.left * width, right = (double)box.right * width;
    double top = (double)box.top * height, bottom = (double)box.bottom * height;
    double shared = overlap(left, right, window.left, window.width) *
                    overlap(top, bottom, window.top, window.height);
    return shared > 0 && shared >= SMALLEST_COVER * (right - left) * (bottom - top);
}

struct window crop_at_random(uint32_t width, uint32_t height, const struct box *boxes,
                             size_t box_count, struct random *random)
{
    static const struct box EVERYTHING = {0, 0, 1, 1};
    if (box_count == 0) {
        boxes = &EVERYTHING;
        box_count = 1;
    }
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        struct window window;
        if (!draw_window(width, height, random, &window))
            continue;
        for (size_t i = 0; i < box_count; i++)
            if (covers(window, boxes[i], width, height))
                return window;
    }
    return (struct window){0, 0, width, height};
}

static struct resize_span centre_span(uint32_t source_size, double scaled, uint32_t size)
{
    uint32_t scaled_size = MAX((uint32_t)MIN(scaled, 0x1p31), size);
    return (struct resize_span){source_size, scaled_size, (scaled_size - size) / 2, size, false};
}

bool crop_unscaled(uint32_t width, uint32_t height, uint32_t size, struct resize_span *across,
                   struct resize_span *down)
{
    double ratio = MAX((double)size / MIN(width, height), 1);
    *across = centre_span(width, width * ratio, size);
    *down = centre_span(height, height * ratio, size);
    return MIN(width, height) >= size;
}

void crop_centre(uint32_t width, uint32_t height, uint32_t size, struct resize_span *across,
                 struct resize_span *down)
{
    /* In single precision and in this order, so that it rounds as TensorFlow's graph does. */
    float ratio = (float)size / (float)MIN(width, height);
    *across = centre_span(width, (float)width * ratio * EVALUATION_MARGIN, size);
    *down = centre_span(height, (float)height * ratio * EVALUATION_MARGIN, size);
}
