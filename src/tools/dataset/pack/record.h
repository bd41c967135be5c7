/* Turning one image into one record: checking it, converting it, and naming it if it is broken. */
#ifndef FEEDSCOPE_TOOLS_DATASET_PACK_RECORD_H
#define FEEDSCOPE_TOOLS_DATASET_PACK_RECORD_H

#include "tools/dataset/pack/plan.h"

/* What one thread needs. Zero it, and set the first two fields. */
struct record_builder {
    const struct pack_options *options;
    const struct plan *plan;
    struct buffer input; /* the image, as the caller read it */
    struct buffer records;
    struct buffer blocks; /* for the writer */
    struct buffer pixels;
    struct buffer converted;
    uint64_t converted_png;
    uint64_t converted_cmyk;
    uint64_t converted_other;
    unsigned image_formats;
    struct archive *tar_writer;
    uint64_t skipped;
};

/* Whether the listing already shows that the image cannot be read, and why. */
bool image_is_refused(const struct image *image, struct error *why);

/* Appends the record of the image in `input` to `records`, unless it is broken and skipped. */
bool record_builder_add(struct record_builder *builder, const struct image *image,
                        struct error *error);

/* Appends what follows the last record of a shard. */
bool record_builder_end_shard(struct record_builder *builder, struct error *error);

/* `error` says why the image is broken. Warns and succeeds if such images are skipped. */
bool record_builder_reject(struct record_builder *builder, const struct image *image,
                           struct error *error);

void record_builder_free(struct record_builder *builder);

#endif
