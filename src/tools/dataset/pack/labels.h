/* Giving every image its class, from its .cls file, its folder or the label list, and every class
 * its label. */
#ifndef FEEDSCOPE_TOOLS_DATASET_PACK_LABELS_H
#define FEEDSCOPE_TOOLS_DATASET_PACK_LABELS_H

#include "tools/dataset/pack/image_list.h"

struct classes {
    struct names names; /* an image's `class_id` is an id here */
    bool are_numbers;   /* from .cls files, or from a list with names */
    uint32_t *labels;   /* by id: the number plus 1, or else from 1 in byte order of the names */
};

/* Needs the layout. The caller frees `classes` whether or not this succeeds. */
bool labels_assign(const struct pack_options *options, struct image_list *image_list,
                   struct classes *classes, struct error *error);
void classes_free(struct classes *classes);

#endif
