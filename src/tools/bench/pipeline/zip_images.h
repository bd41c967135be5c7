/* A zip of images in class folders, which may hold every split. Its directory gives the classes. */
#ifndef FEEDSCOPE_TOOLS_BENCH_PIPELINE_ZIP_IMAGES_H
#define FEEDSCOPE_TOOLS_BENCH_PIPELINE_ZIP_IMAGES_H

#include "tools/bench/pipeline/fileset.h"

/* Fills in the fileset's classes, in byte order, and whether its zips hold images. */
bool zip_images_list(struct fileset *fileset, struct error *error);

/* False for a sample of another split, or a note beside the images. One with no label gets its
 * class folder's, from 1. */
bool zip_images_keep(const struct fileset *fileset, struct streamed_sample *sample);

#endif
