#include "formats/image_plugin/readers.h"

#include <webp/decode.h>

static bool fail(VP8StatusCode status, struct error *error)
{
    if (status == VP8_STATUS_UNSUPPORTED_FEATURE)
        return refuse_kind("an animated WebP", error);
    if (status == VP8_STATUS_OUT_OF_MEMORY)
        return error_no_memory(error);
    return error_set(error, status == VP8_STATUS_NOT_ENOUGH_DATA ? "the WebP is truncated"
                                                                 : "the WebP cannot be decoded");
}

static bool probe(struct span image, struct image_info *info, struct error *error)
{
    WebPBitstreamFeatures features;
    VP8StatusCode status = WebPGetFeatures(image.bytes, image.size, &features);
    if (status != VP8_STATUS_OK)
        return fail(status, error);
    info->width = (uint32_t)features.width;
    info->height = (uint32_t)features.height;
    info->channels = RGB_BYTES + (features.has_alpha != 0);
    return true;
}

static bool decode(struct span image, const struct image_info *info, uint8_t *pixels,
                   struct error *error)
{
    WebPDecoderConfig config;
    if (!WebPInitDecoderConfig(&config))
        return error_set(error, "libwebp is not the version that feedscope was built with");
    config.output.colorspace = MODE_RGB;
    config.output.is_external_memory = 1;
    config.output.u.RGBA = (WebPRGBABuffer){pixels, (int)info->width * RGB_BYTES,
                                            (size_t)info->width * info->height * RGB_BYTES};
    VP8StatusCode status = WebPDecode(image.bytes, image.size, &config);
    return status == VP8_STATUS_OK || fail(status, error);
}

const struct image_reader WEBP_READER = {probe, decode};
