#include "tools/bench/image/preprocess.h"

#include "base/clock.h"
#include "formats/example.h"
#include "formats/members.h"
#include "formats/npy.h"
#include "tools/bench/image/colour.h"
#include "tools/bench/pipeline/formats.h"
#include "tools/bench/pipeline/seeds.h"

#include <inttypes.h>
#include <math.h>

const char *const PREPROCESS_PART_NAMES[] = {"parse", "decode", "resize", "distort"};

static void end_part(struct preprocess *preprocess, enum preprocess_part part)
{
    int64_t now_ns = clock_monotonic_ns();
    preprocess->part_ns[part] += now_ns - preprocess->lap_ns;
    preprocess->lap_ns = now_ns;
}

static bool find_boxes(struct preprocess *preprocess, struct span record, struct error *error)
{
    static const char *const SIDES[] = {"image/object/bbox/xmin", "image/object/bbox/ymin",
                                        "image/object/bbox/xmax", "image/object/bbox/ymax"};
    struct feature sides[COUNT_OF(SIDES)] = {0}, feature;
    struct example_reader reader = example_read(record.bytes, record.size);
    while (example_next(&reader, &feature) == READ_ITEM)
        for (size_t i = 0; i < COUNT_OF(SIDES); i++)
            if (feature_is_named(&feature, SIDES[i]))
                sides[i] = feature;
    struct box box;
    while (feature_next_float(&sides[0], &box.left) && feature_next_float(&sides[1], &box.top) &&
           feature_next_float(&sides[2], &box.right) &&
           feature_next_float(&sides[3], &box.bottom)) {
        struct box *added = ARRAY_PUSH(&preprocess->boxes);
        if (!added)
            return error_no_memory(error);
        *added = box;
    }
    return true;
}

/* Narrows `bytes` from a tf.Example to the image in it. */
static bool parse_example(struct preprocess *preprocess, struct span *bytes, int64_t *label,
                          struct error *error)
{
    struct example_image found;
    if (!example_find_image(bytes->bytes, bytes->size, &found, error) ||
        !find_boxes(preprocess, *bytes, error))
        return false;
    if (!found.encoded.bytes)
        return error_set(error, "it has no image/encoded feature; --input_preprocessor=none reads "
                                "records without decoding them");
    *bytes = found.encoded;
    *label = found.has_label ? found.label : LABEL_NONE;
    return true;
}

/* Plans the resize, and gives the part of the image that it will read. */
static bool choose_window(struct preprocess *preprocess, const struct plan *plan,
                          const struct image_info *info, uint64_t position, struct random *random,
                          struct window *needed)
{
    static const enum resize_method TURNS[] = {RESIZE_NEAREST, RESIZE_BILINEAR, RESIZE_BICUBIC,
                                               RESIZE_AREA};
    enum resize_method method = plan->settings.resize_method;
    if (method == RESIZE_ROUND_ROBIN)
        method = TURNS[position % plan->step_samples % COUNT_OF(TURNS)];
    uint32_t size = plan->image_size;
    struct window crop = {0};
    struct resize_span across, down;
    if (method == RESIZE_CROP) {
        method = crop_unscaled(info->width, info->height, size, &across, &down) ? RESIZE_NEAREST
                                                                                : RESIZE_BILINEAR;
    } else if (plan->settings.eval) {
        crop_centre(info->width, info->height, size, &across, &down);
    } else {
        crop = crop_at_random(info->width, info->height, preprocess->boxes.items,
                              preprocess->boxes.count, random);
        across = (struct resize_span){crop.width, size, 0, size, random_below(random, 2)};
        down = (struct resize_span){crop.height, size, 0, size, false};
    }
    struct resizer *resizer = &preprocess->resizer;
    if (!resizer_plan(resizer, method, across, down))
        return false;
    *needed = (struct window){crop.left + resizer->across.low, crop.top + resizer->down.low,
                              resizer->across.length, resizer->down.length};
    return true;
}

static struct colour_change draw_colour_change(struct random *random)
{
    struct colour_change change;
    change.brightness = (float)random_between(random, -32.0 / 255, 32.0 / 255);
    change.saturation = (float)random_between(random, 0.5, 1.5);
    change.hue = (float)random_between(random, -0.2 * M_PI, 0.2 * M_PI);
    change.contrast = (float)random_between(random, 0.5, 1.5);
    return change;
}

static bool make_image(struct preprocess *preprocess, const struct plan *plan,
                       struct sample *sample, uint64_t position, float *image, struct error *error)
{
    struct span encoded = {sample->record->bytes, sample->record->size};
    struct image_info info;
    preprocess->boxes.count = 0;
    if (plan->fileset->format == FORMAT_TFRECORD &&
        !parse_example(preprocess, &encoded, &sample->label, error))
        return false;
    if (!image_probe(encoded.bytes, encoded.size, &info, error))
        return false;
    end_part(preprocess, PART_PARSE);

    struct random random = seeded_for(plan->data_seed, SEED_AUGMENT, position);
    struct window window;
    if (!choose_window(preprocess, plan, &info, position, &random, &window))
        return error_no_memory(error);
    end_part(preprocess, PART_RESIZE);

    struct pixel_view view;
    if (!decode_window(encoded, &info, window, &preprocess->decoder, &view, error))
        return false;
    end_part(preprocess, PART_DECODE);

    resizer_run(&preprocess->resizer, view.pixels, view.stride_bytes, 1 / 127.5F, -1, image);
    end_part(preprocess, PART_RESIZE);

    if (plan->settings.distortions && !plan->settings.eval) {
        colour_distort(image, plan->image_floats / RGB_BYTES, draw_colour_change(&random));
        end_part(preprocess, PART_DISTORT);
    }
    return true;
}

static bool check_array(struct span npy, struct error *error)
{
    struct npy_header header;
    return npy_parse_header(npy.bytes, npy.size, &header, error) &&
           (header.data_bytes <= npy.size - header.data_offset ||
            error_set(error, "the array is cut off"));
}

/* In pieces, so that each is still in the processor's cache when it is copied after its CRC. */
static ssize_t lend_piece(void *context, const uint8_t **bytes, struct error *error)
{
    (void)error;
    struct cursor *rest = context;
    size_t size = MIN(rest->left, (size_t)256 << 10);
    *bytes = cursor_take(rest, size);
    return (ssize_t)size;
}

/* The work of numpy.load: each array is inflated if need be, checked and copied out. */
static bool unpack_npz(struct preprocess *preprocess, const char *path, struct span zip,
                       struct error *error)
{
    struct cursor rest = cursor_over(zip.bytes, zip.size);
    struct member_reader *members =
        members_open_source(path, (struct source){lend_piece, &rest}, error);
    if (!members)
        return false;
    struct buffer *array = &preprocess->array;
    struct member member;
    enum read_status status;
    while ((status = members_next(members, &member, error)) == READ_ITEM) {
        array->size = 0;
        if (!members_read(members, SAMPLE_LIMIT_BYTES, array, error))
            break;
        if (!check_array((struct span){array->bytes, array->size}, error)) {
            error_prepend(error, "%s: %s", path, member.name);
            break;
        }
    }
    members_close(members);
    end_part(preprocess, PART_DECODE);
    return status == READ_END;
}

bool preprocess_sample(struct preprocess *preprocess, const struct plan *plan,
                       struct sample *sample, uint64_t position, float *image, struct error *error)
{
    enum dataset_format format = plan->fileset->format;
    const char *path = fileset_path(plan->fileset, sample->file);
    struct span raw = {sample->record->bytes, sample->record->size};
    preprocess->lap_ns = clock_monotonic_ns();
    if (format == FORMAT_NPZ)
        return unpack_npz(preprocess, path, raw, error);
    if (format == FORMAT_HDF5)
        return true; /* libhdf5 unpacked the row as it read it */
    if (format == FORMAT_NPY ? check_array(raw, error)
                             : make_image(preprocess, plan, sample, position, image, error))
        return true;
    if (format_has_one_sample_a_file(format))
        return error_wrap(error, "%s", path);
    if (format_row(format)->is_table)
        return error_wrap(error,
                          "%s: row %" PRIu64
                          " (--input_preprocessor=none reads rows without decoding them)",
                          path, sample->offset);
    return error_wrap(error, "%s: the sample at offset %" PRIu64, path, sample->offset);
}

void preprocess_free(struct preprocess *preprocess)
{
    resizer_free(&preprocess->resizer);
    image_decoder_free(&preprocess->decoder);
    buffer_free(&preprocess->array);
    ARRAY_FREE(&preprocess->boxes);
}
