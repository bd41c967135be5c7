/* Which image goes where. */
#ifndef FEEDSCOPE_TOOLS_DATASET_PACK_PLAN_H
#define FEEDSCOPE_TOOLS_DATASET_PACK_PLAN_H

#include "tools/dataset/pack/labels.h"

struct shard {
    enum split split;
    size_t start; /* in the plan's order */
    size_t count;
    /* The writer sets these. */
    uint64_t records;
    uint64_t bytes;
};

struct plan {
    enum pack_format format;
    struct image_list image_list;
    struct classes classes;
    ARRAY(uint64_t) order; /* a shuffling key above, and the image's index below, 32 bits each */
    ARRAY(struct shard) shards;
    uint32_t *places; /* in the order, by image. Only for WebDataset, whose keys they are */
};

/* Lists, labels and shuffles. The order depends only on the seed and on the images' names and
 * classes, so a folder and any archive of it give the same shards. The caller frees `plan` whether
 * or not this succeeds. */
bool plan_make(const struct pack_options *options, struct plan *plan, struct error *error);
void plan_free(struct plan *plan);

static inline struct image *plan_image(const struct plan *plan, size_t place)
{
    return &plan->image_list.images.items[(uint32_t)plan->order.items[place]];
}

#endif
