/* A label list that names its images: `filename,label`, Kaggle's CSV files, Tiny ImageNet's
 * annotations, or Caffe's `name number`. Errors name the file and the row. */
#ifndef FEEDSCOPE_TOOLS_DATASET_PACK_LABEL_TABLE_H
#define FEEDSCOPE_TOOLS_DATASET_PACK_LABEL_TABLE_H

#include "tools/dataset/pack/image_list.h"

typedef ARRAY(struct image *) image_array;

/* The row that gave an image its class. */
struct listed_label {
    const char *path; /* of the list. NULL while none has named the image */
    uint64_t row;
    uint32_t text; /* in `texts` */
};

/* The images that need a class, by name. Zero it, and set the first three fields. */
struct label_table {
    const struct image_list *image_list;
    const image_array *images;
    const char *column;          /* the name or number of the classes' column, or NULL */
    struct listed_label *labels; /* by place in `images` */
    struct names texts; /* every class in the lists, also those of images that are not packed */
    struct map first_by_name; /* from the hash of a name to 1 + a place */
    uint32_t *next_by_name;
    bool has_split[SPLIT_NONE + 1];
};

/* Sets `*names_images` to whether a column of the list names the images, and if so takes their
 * classes from it. */
bool label_table_read(struct label_table *table, const char *path, bool *names_images,
                      struct error *error);

void label_table_free(struct label_table *table);

#endif
