/* What the plug-in's files share. */
#ifndef FEEDSCOPE_FORMATS_IMAGE_PLUGIN_READERS_H
#define FEEDSCOPE_FORMATS_IMAGE_PLUGIN_READERS_H

#include "formats/image_plugin.h"

extern const struct image_reader WEBP_READER, TIFF_READER, GIF_READER, BITMAP_READER;

/* Says that the image is `what`, a kind that may be sound but is not decoded, and is false. */
bool refuse_kind(const char *what, struct error *error);

#endif
