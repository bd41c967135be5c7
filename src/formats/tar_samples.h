/* The samples of a tar shard, by WebDataset's convention: neighbouring members whose paths agree up
 * to the first dot of the file name are one sample, and what follows the dot names the part.
 *
 * Plain archives have dots in their names too: cat.0.jpg and cat.1.jpg are two samples. So such a
 * run of members is read first, and then judged as a whole. */
#ifndef FEEDSCOPE_FORMATS_TAR_SAMPLES_H
#define FEEDSCOPE_FORMATS_TAR_SAMPLES_H

#include "base/array.h"
#include "formats/members.h"

struct tar_part {
    char suffix[32]; /* in lower case, without the dot: "jpg", "cls", "seg.png" */
    uint64_t offset; /* of its data */
    uint64_t size;
    struct span data; /* empty if the reader skips data; the next part's follows it */
    uint64_t header_offset;
    size_t path; /* where in the reader's `paths` */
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
    bool reads_labels; /* even if it skips data */
    bool yields_tars;
    bool ended;
    struct member pending; /* the first member of the next sample, once `name` is set */
    struct buffer key;
    /* The run of members that was read last. */
    struct buffer paths;
    struct buffer data;
    ARRAY(struct tar_part) parts;
    size_t next_part;
    bool is_one_sample;
    bool is_cut_short; /* the next run goes on with it */
};

/* Junk files and links are skipped. A sample above SAMPLE_LIMIT_BYTES is refused. */
enum read_status tar_samples_next(struct tar_samples *reader, struct tar_sample *sample,
                                  struct error *error);
void tar_samples_free(struct tar_samples *reader);

/* The path of one of the current sample's parts. */
const char *tar_samples_path(const struct tar_samples *reader, const struct tar_part *part);

/* The first part with an image's suffix, or NULL. "jpg" goes before "mask.png". */
const struct tar_part *tar_sample_image(const struct tar_sample *sample);

/* The number in the "cls" part. False if there is none. */
bool tar_sample_label(const struct tar_sample *sample, int64_t *label);

#endif
