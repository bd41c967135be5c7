/* WebP, TIFF, GIF, BMP and PPM images, through a plug-in, so that feedscope starts on a machine
 * without their libraries. */
#ifndef FEEDSCOPE_FORMATS_IMAGE_PLUGIN_H
#define FEEDSCOPE_FORMATS_IMAGE_PLUGIN_H

#include "base/buffer.h"
#include "formats/image.h"

/* Any thread may call these. `info->format` is set already. They fail as image_probe does. */
struct image_reader {
    /* Sets the width, the height and the channels. */
    bool (*probe)(struct span image, struct image_info *info, struct error *error);
    /* Fills `pixels`, which is zeroed and has room for four bytes a pixel, with rows of RGB. */
    bool (*decode)(struct span image, const struct image_info *info, uint8_t *pixels,
                   struct error *error);
};

struct image_plugin {
    const char *feedscope_version;
    const struct image_reader *readers[IMAGE_FORMAT_COUNT];
};

/* Loads the plug-in once. NULL, with the reason and the remedy, if it is not available. */
const struct image_plugin *image_plugin_load(struct error *why_not);

#endif
