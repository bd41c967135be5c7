#include "tools/dataset/pack/record.h"

#include "base/units.h"
#include "formats/example.h"
#include "formats/image_codec.h"
#include "formats/tfrecord.h"
#include "tools/dataset/pack/webdataset.h"

bool image_is_refused(const struct image *image, struct error *why)
{
    if (image->size == SIZE_OF_LINK)
        error_format(why, 0,
                     "the archive holds it as a link or a sparse file; make the archive "
                     "with tar --dereference --hard-dereference");
    else if (image->size > IMAGE_LIMIT_BYTES)
        error_format(why, 0, "it is larger than the limit of %s",
                     units_bytes(IMAGE_LIMIT_BYTES).text);
    return image->size > IMAGE_LIMIT_BYTES;
}

bool record_builder_reject(struct record_builder *builder, const struct image *image,
                           struct error *error)
{
    static pthread_mutex_t warning_lock = PTHREAD_MUTEX_INITIALIZER;
    char path[PATH_MAX];
    image_list_path(&builder->plan->image_list, image, path);
    struct error why = *error;
    if (!builder->options->skip_bad)
        return error_set(error, "%s: %s (--skip-bad leaves such images out)", path, why.message);
    pthread_mutex_lock(&warning_lock);
    progress_clear(builder->options->progress);
    builder->options->warn("skipped %s: %s", path, why.message);
    pthread_mutex_unlock(&warning_lock);
    builder->skipped++;
    return true;
}

/* Gives the image to store, which in a TFRecord is a JPEG. */
static const struct buffer *prepare(struct record_builder *builder, struct image_info *info,
                                    struct error *error)
{
    static const struct jpeg_settings LEAST_LOSS = {.quality = 100, .full_chroma = true};
    const struct buffer *input = &builder->input;
    /* Such an image is checked by decoding it. */
    bool is_rare = image_needs_plugin(image_format_of(input->bytes, input->size));
    if (!(is_rare ? image_probe : image_check)(input->bytes, input->size, info, error))
        return NULL;
    bool converts = builder->options->format == PACK_TFRECORD &&
                    (info->format != IMAGE_JPEG || info->channels > RGB_BYTES);
    if ((converts || is_rare || builder->options->decode) &&
        !image_decode(input->bytes, input->size, info, &builder->pixels, error))
        return NULL;
    if (!converts)
        return input;
    if (!image_encode_jpeg(builder->pixels.bytes, info->width, info->height, LEAST_LOSS,
                           &builder->converted, error))
        return NULL;
    ++*(info->format == IMAGE_PNG    ? &builder->converted_png
        : info->format == IMAGE_JPEG ? &builder->converted_cmyk
                                     : &builder->converted_other);
    return &builder->converted;
}

static bool add_to_tar(struct record_builder *builder, const struct image *image,
                       enum image_format format, struct error *error)
{
    const struct plan *plan = builder->plan;
    const struct webdataset_sample sample = {
        .key = plan->places[image - plan->image_list.images.items],
        .suffix = image_format_names(format)->suffix,
        .image = {builder->input.bytes, builder->input.size},
        .class_number = plan->classes.labels[image->class_id] - 1,
        .class_name = names_text(&plan->classes.names, image->class_id),
        .filename = image_list_name(&plan->image_list, image),
    };
    builder->image_formats |= 1U << format;
    return webdataset_put_sample(&builder->tar_writer, &builder->records, &sample, error);
}

bool record_builder_end_shard(struct record_builder *builder, struct error *error)
{
    if (builder->options->format == PACK_WEBDATASET)
        webdataset_put_end(&builder->records);
    return !builder->records.failed || error_no_memory(error);
}

bool record_builder_add(struct record_builder *builder, const struct image *image,
                        struct error *error)
{
    struct image_info info;
    const struct buffer *jpeg = prepare(builder, &info, error);
    if (builder->pixels.failed || builder->converted.failed)
        return error_no_memory(error);
    if (!jpeg)
        return record_builder_reject(builder, image, error);
    if (builder->options->format == PACK_WEBDATASET)
        return add_to_tar(builder, image, info.format, error);
    const struct classes *classes = &builder->plan->classes;
    /* Readers decode every record to three channels, a greyscale one too. */
    const struct feature_value features[] = {
        feature_of_int64("image/channels", RGB_BYTES),
        feature_of_int64("image/class/label", classes->labels[image->class_id]),
        feature_of_text("image/class/synset", names_text(&classes->names, image->class_id)),
        feature_of_text("image/colorspace", "RGB"),
        feature_of_bytes("image/encoded", jpeg->bytes, jpeg->size),
        feature_of_text("image/filename", image_list_name(&builder->plan->image_list, image)),
        feature_of_text("image/format", "JPEG"),
        feature_of_int64("image/height", info.height),
        feature_of_int64("image/width", info.width),
    };
    size_t start = tfrecord_begin(&builder->records);
    example_put(&builder->records, features, COUNT_OF(features));
    tfrecord_end(&builder->records, start);
    return !builder->records.failed || error_no_memory(error);
}

void record_builder_free(struct record_builder *builder)
{
    webdataset_writer_free(builder->tar_writer);
    buffer_free(&builder->input);
    buffer_free(&builder->records);
    buffer_free(&builder->blocks);
    buffer_free(&builder->pixels);
    buffer_free(&builder->converted);
}
