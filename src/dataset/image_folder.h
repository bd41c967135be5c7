/* Listing a folder of class folders. */
#ifndef FEEDSCOPE_DATASET_IMAGE_FOLDER_H
#define FEEDSCOPE_DATASET_IMAGE_FOLDER_H

#include "base/error.h"
#include "base/names.h"

struct folder_image {
    const char *path;
    /* From 1, in byte order of the class folders' names, as in packed records. An image that lies
     * directly in the root has 0. */
    uint32_t label;
};

struct image_folder {
    ARRAY(struct folder_image) images; /* in the order of walk_files */
    struct names classes;              /* label - 1 is the id */
    struct names paths;
};

/* Lists the files with an image's suffix. Each folder directly under `root` is a class, so find a
 * split's folder first, with split_find_folder. A root with no images is an error. The caller frees
 * `folder` whether or not this succeeds. */
bool image_folder_list(const char *root, struct image_folder *folder, struct error *error);
void image_folder_free(struct image_folder *folder);

#endif
