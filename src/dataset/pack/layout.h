/* Reading the sources' folders as splits and classes. */
#ifndef FEEDSCOPE_DATASET_PACK_LAYOUT_H
#define FEEDSCOPE_DATASET_PACK_LAYOUT_H

#include "dataset/pack/catalog.h"

/* Sets every folder's `split` and `in_class`. A source with no images is an error. */
bool layout_resolve(struct catalog *catalog, struct error *error);

#endif
