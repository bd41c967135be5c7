/* Samples and shard names as the webdataset library reads them. */
#ifndef FEEDSCOPE_TOOLS_DATASET_PACK_WEBDATASET_H
#define FEEDSCOPE_TOOLS_DATASET_PACK_WEBDATASET_H

#include "base/buffer.h"
#include "formats/reading.h"
#include "formats/split.h"

#define WEBDATASET_NAME_FORMAT "%s-%06zu.tar"

struct webdataset_sample {
    uint32_t key;
    const char *suffix;
    struct span image;
    uint32_t class_number; /* from 0 */
    const char *class_name;
    const char *filename;
};

struct archive;

/* Appends the members KEY.cls, KEY.SUFFIX and KEY.json to `out`. `*writer` starts as NULL, and
 * serves only that buffer. */
bool webdataset_put_sample(struct archive **writer, struct buffer *out,
                           const struct webdataset_sample *sample, struct error *error);
void webdataset_writer_free(struct archive *writer);

/* Appends the marker that ends a tar. */
void webdataset_put_end(struct buffer *out);

/* The split of a name that has WEBDATASET_NAME_FORMAT, or SPLIT_NONE. */
enum split webdataset_split_of_name(const char *name);

/* Whether webdataset_put_sample wrote the file's first member. */
bool webdataset_is_own_shard(const char *path);

#endif
