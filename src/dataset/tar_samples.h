/* The samples of a tar shard, by WebDataset's convention: neighbouring members whose paths agree up
 * to the first dot of the file name are one sample, and what follows the dot names the part. */
#ifndef FEEDSCOPE_DATASET_TAR_SAMPLES_H
#define FEEDSCOPE_DATASET_TAR_SAMPLES_H

#include "base/array.h"
#include "dataset/members.h"

struct tar_part {
    char suffix[32]; /* in lower case, without the dot: "jpg", "cls", "seg.png" */
    uint64_t offset; /* of its data */
    uint64_t size;
    struct span data; /* empty if the reader skips data */
};

/* Valid until the next sample. */
struct tar_sample {
    const char *key;
    const struct tar_part *parts;
    size_t part_count;
    /* From its first header to the end of its last part's data. */
    uint64_t offset;
    uint64_t length;
    /* Under `yields_tars`, a tar inside the tar. It has no parts, and its data is yet to be read.
     */
    bool is_tar;
};

/* Zero it, and set `members`, which it borrows. */
struct tar_samples {
    struct member_reader *members;
    bool skip_data;
    bool yields_tars;
    bool ended;
    struct member pending; /* the first member of the next sample, once `name` is set */
    struct buffer key;
    struct buffer data;
    ARRAY(struct tar_part) parts;
};

/* Litter and links are passed over. A sample above SAMPLE_LIMIT_BYTES is refused. */
enum read_status tar_samples_next(struct tar_samples *reader, struct tar_sample *sample,
                                  struct error *error);
void tar_samples_free(struct tar_samples *reader);

/* The first part with an image's suffix, or NULL. */
const struct tar_part *tar_sample_image(const struct tar_sample *sample);

/* The number in the "cls" part. False if there is none. */
bool tar_sample_label(const struct tar_sample *sample, int64_t *label);

#endif
