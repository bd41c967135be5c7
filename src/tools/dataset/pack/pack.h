/* Packing images into shuffled TFRecord or WebDataset shards.
 *
 * The sources are listed (image_list.h), their folders are read as splits and classes (layout.h and
 * labels.h), the images are shuffled (plan.h) and written (writer.h), and the shards get their
 * names once all of them are whole. */
#ifndef FEEDSCOPE_TOOLS_DATASET_PACK_PACK_H
#define FEEDSCOPE_TOOLS_DATASET_PACK_PACK_H

#include "base/progress.h"
#include "formats/split.h"

enum { PACK_SPLITS = SPLIT_VALIDATION + 1, PACK_SHARDS_LIMIT = 99999 };

enum pack_format { PACK_TFRECORD, PACK_WEBDATASET };

struct pack_options {
    const char *const *sources; /* folders and archives. One may be the label list */
    size_t source_count;
    const char *const *label_lists;
    size_t label_list_count;
    const char *label_column; /* or NULL */
    enum pack_format format;
    const char *output;
    int64_t shards[PACK_SPLITS];
    int64_t seed;
    int64_t threads;
    bool decode;
    bool skip_bad;
    bool overwrite;
    struct progress *progress;
    /* Called by one thread at a time. The text may hold users' bytes. */
    void (*note)(const char *format, ...) PRINTF_LIKE(1, 2);
    void (*warn)(const char *format, ...) PRINTF_LIKE(1, 2);
};

struct pack_result {
    struct {
        uint64_t images;
        uint64_t shards;
        uint64_t bytes;
    } splits[PACK_SPLITS];
    uint64_t classes;
    uint64_t converted_png;
    uint64_t converted_cmyk;
    uint64_t converted_other;
    enum pack_format format;
    unsigned image_formats; /* in WebDataset shards: a bit for each enum image_format */
    uint64_t skipped;
};

/* A run that fails or is cancelled leaves the output folder as it was. */
bool pack_run(const struct pack_options *options, struct pack_result *result, struct error *error);

#endif
