#include "formats/image_plugin/readers.h"

#include <errno.h>

bool refuse_kind(const char *what, struct error *error)
{
    error_format(error, 0, "it is %s, which feedscope does not decode", what);
    error->code = ENOTSUP;
    return false;
}

__attribute__((visibility("default"))) const struct image_plugin FEEDSCOPE_IMAGES = {
    .feedscope_version = FEEDSCOPE_VERSION,
    .readers = {[IMAGE_WEBP] = &WEBP_READER,
                [IMAGE_TIFF] = &TIFF_READER,
                [IMAGE_GIF] = &GIF_READER,
                [IMAGE_BMP] = &BITMAP_READER,
                [IMAGE_PPM] = &BITMAP_READER},
};
