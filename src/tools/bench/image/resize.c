#include "tools/bench/image/resize.h"

#include "tools/bench/image/vector.h"

#include <math.h>

const char *const RESIZE_METHOD_NAMES[] = {"bilinear",    "nearest", "bicubic", "area",
                                           "round_robin", "crop",    NULL};

#define CHANNELS ((size_t)3)
enum { BAND_ROWS = 4 };

static uint32_t count_taps(enum resize_method method, float scale)
{
    static const uint32_t FIXED[] = {
        [RESIZE_BILINEAR] = 2, [RESIZE_NEAREST] = 1, [RESIZE_BICUBIC] = 4};
    return method == RESIZE_AREA ? (uint32_t)ceilf(scale) + 1 : FIXED[method];
}

/* Keys' kernel with a = -0.75. */
static float cubic_weight(float distance)
{
    const float a = -0.75F;
    if (distance <= 1)
        return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
    return ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a;
}

/* The weight of a source pixel in the output pixel that covers `start` to `end` of the source. */
static float tap_weight(enum resize_method method, float pixel, float start, float end, float scale)
{
    switch (method) {
    case RESIZE_BILINEAR:
        return 1 - fabsf(pixel - start);
    case RESIZE_BICUBIC: /* TensorFlow looks the kernel up in a table of 1,024 steps */
        return cubic_weight(rintf(fabsf(pixel - start) * 1024) / 1024);
    case RESIZE_AREA:
        return MAX(MIN(pixel + 1, end) - MAX(pixel, start), 0) / scale;
    default:
        return 1;
    }
}

static bool plan_axis(struct resize_axis *axis, enum resize_method method, struct resize_span span)
{
    float scale = (float)span.source_size / (float)span.scaled_size;
    axis->taps_per_pixel = count_taps(method, scale);
    axis->count = span.count;
    size_t total = (size_t)span.count * axis->taps_per_pixel;
    if (!ARRAY_RESERVE(&axis->taps, total))
        return false;

    int32_t last = (int32_t)span.source_size - 1;
    uint32_t low = UINT32_MAX, high = 0;
    struct resize_tap *tap = axis->taps.items;
    for (uint32_t out = span.first; out < span.first + span.count; out++) {
        float start = (float)out * scale, end = (float)(out + 1) * scale;
        int32_t pixel = (int32_t)start - (method == RESIZE_BICUBIC);
        for (uint32_t i = 0; i < axis->taps_per_pixel; i++, pixel++, tap++) {
            int32_t inside = MIN(MAX(pixel, 0), last);
            tap->offset = (uint32_t)(span.mirrored ? last - inside : inside);
            tap->weight = tap_weight(method, (float)pixel, start, end, scale);
            low = MIN(low, tap->offset);
            high = MAX(high, tap->offset);
        }
    }
    for (size_t i = 0; i < total; i++)
        axis->taps.items[i].offset -= low;
    axis->low = low;
    axis->length = high - low + 1;
    return true;
}

bool resizer_plan(struct resizer *resizer, enum resize_method method, struct resize_span across,
                  struct resize_span down)
{
    /* One float more than the rows, for the fourth lane of the last pixel. */
    return plan_axis(&resizer->across, method, across) && plan_axis(&resizer->down, method, down) &&
           ARRAY_EXTEND(&resizer->rows, resizer->across.length * CHANNELS * BAND_ROWS + 1);
}

struct pass {
    const uint8_t *pixels;
    size_t stride_bytes;
    float gain, bias;
    float *out;
};

/* Blends source rows into one row of floats. The weights across add up to one, so the gain and the
 * bias can be applied here, where the loop is widest. */
KERNEL void blend_down(const struct pass *pass, const struct resize_tap *taps, uint32_t tap_count,
                       size_t length, float *restrict row)
{
    const float bias = pass->bias;
    for (uint32_t tap = 0; tap < tap_count; tap += 2) {
        bool paired = tap + 1 < tap_count;
        const uint8_t *restrict upper = pass->pixels + taps[tap].offset * pass->stride_bytes;
        const uint8_t *restrict lower =
            pass->pixels + taps[tap + paired].offset * pass->stride_bytes;
        float upper_weight = taps[tap].weight * pass->gain;
        float lower_weight = paired ? taps[tap + 1].weight * pass->gain : 0;
        if (tap == 0)
            for (size_t i = 0; i < length; i++)
                row[i] = bias + upper_weight * (float)upper[i] + lower_weight * (float)lower[i];
        else
            for (size_t i = 0; i < length; i++)
                row[i] = row[i] + upper_weight * (float)upper[i] + lower_weight * (float)lower[i];
    }
}

/* A few rows that are blended across together, so that each tap is loaded once for all. */
struct band {
    float *rows[BAND_ROWS];
    float *outs[BAND_ROWS];
    const float *next_out; /* batches are larger than the caches, so it is fetched meanwhile */
};

KERNEL void blend_pixels(const struct band *band, const struct resize_tap *taps, uint32_t tap_count,
                         size_t x, size_t store_bytes)
{
    float4 sums[BAND_ROWS];
    for (int row = 0; row < BAND_ROWS; row++)
        sums[row] = float4_load(band->rows[row] + taps[0].offset * CHANNELS) * taps[0].weight;
    for (uint32_t tap = 1; tap < tap_count; tap++)
        for (int row = 0; row < BAND_ROWS; row++)
            sums[row] +=
                float4_load(band->rows[row] + taps[tap].offset * CHANNELS) * taps[tap].weight;
    for (int row = 0; row < BAND_ROWS; row++)
        memcpy(band->outs[row] + x * CHANNELS, &sums[row], store_bytes);
}

/* Each store spills one lane into the next pixel, which is written next. The last must not. */
KERNEL void blend_across(const struct band *band, const struct resize_tap *taps, uint32_t tap_count,
                         size_t count)
{
    for (size_t x = 0; x + 1 < count; x++, taps += tap_count) {
        __builtin_prefetch(band->next_out + x * CHANNELS * BAND_ROWS, 1);
        blend_pixels(band, taps, tap_count, x, sizeof(float4));
    }
    blend_pixels(band, taps, tap_count, count - 1, CHANNELS * sizeof(float));
}

KERNEL void resize_rows(struct resizer *resizer, const struct pass *pass)
{
    const struct resize_axis *across = &resizer->across, *down = &resizer->down;
    size_t length = across->length * CHANNELS;
    for (size_t top = 0; top < down->count; top += BAND_ROWS) {
        struct band band = {.next_out = pass->out + MIN(top + BAND_ROWS, down->count) *
                                                        across->count * CHANNELS};
        for (size_t row = 0; row < BAND_ROWS; row++) {
            size_t y = MIN(top + row, down->count - 1); /* a short band repeats the last row */
            band.rows[row] = resizer->rows.items + row * length;
            band.outs[row] = pass->out + y * across->count * CHANNELS;
            blend_down(pass, down->taps.items + y * down->taps_per_pixel, down->taps_per_pixel,
                       length, band.rows[row]);
        }
        /* With a constant count of taps the compiler unrolls the loop over them. */
        if (across->taps_per_pixel == 2)
            blend_across(&band, across->taps.items, 2, across->count);
        else
            blend_across(&band, across->taps.items, across->taps_per_pixel, across->count);
    }
}

WIDE_VECTORS static void resize_rows_wide(struct resizer *resizer, const struct pass *pass)
{
    resize_rows(resizer, pass);
}

void resizer_run(struct resizer *resizer, const uint8_t *pixels, size_t stride_bytes, float gain,
                 float bias, float *out)
{
    struct pass pass = {pixels, stride_bytes, gain, bias, out};
    if (!resizer->baseline_only && HAS_WIDE_VECTORS())
        resize_rows_wide(resizer, &pass);
    else
        resize_rows(resizer, &pass);
}

void resizer_free(struct resizer *resizer)
{
    ARRAY_FREE(&resizer->across.taps);
    ARRAY_FREE(&resizer->down.taps);
    ARRAY_FREE(&resizer->rows);
}
