/* Describing a dataset. */
#ifndef FEEDSCOPE_FORMATS_SURVEY_INSPECT_H
#define FEEDSCOPE_FORMATS_SURVEY_INSPECT_H

#include "formats/image.h"
#include "formats/survey/advice.h"

/* Of features, parts, columns and classes, each. Further ones are not listed. */
enum { INSPECT_NAMES_LIMIT = 100000 };

/* The extremes mean something once `count` is above 0. */
struct range {
    uint64_t count;
    uint64_t total;
    int64_t least;
    int64_t most;
};

struct file_tally {
    uint64_t files;
    uint64_t records;
    uint64_t bytes;
};

/* A feature of tf.Examples, a part of tar samples, a column, or a class. */
struct field {
    const char *name;
    const char *type; /* of a feature or a column: "bytes", "int64", "empty", "mixed", ... */
    uint64_t records;
    struct range values;   /* in a record */
    struct range sizes;    /* of byte strings or parts */
    struct range integers; /* its total is of no use */
};

struct field_table {
    struct names names;
    ARRAY(struct field) fields; /* in name order, in the end */
    bool is_cut;
};

/* Arrays that agree in name, type, shape and storage. Its sizes are their sums. */
struct array_kind {
    struct array_outline outline;
    uint64_t files;
    size_t first_input;
    const char *first_path;
};

struct image_tally {
    uint64_t formats[IMAGE_FORMAT_COUNT]; /* IMAGE_UNKNOWN counts the broken ones too */
    uint64_t greyscale, cmyk, progressive;
    struct range widths, heights;
};

struct inspection {
    struct file_tally total;
    struct file_tally formats[FORMAT_COUNT][COMPRESSION_COUNT];
    uint64_t other_files; /* that are skipped, in folders and in archives */
    uint64_t split_records[SPLIT_NONE + 1];
    uint64_t payload_bytes; /* of records, members, images and arrays, before compression */
    struct range record_sizes;
    uint64_t opaque_records; /* that are not a tf.Example */
    struct field_table features;
    struct field_table parts;
    struct field_table columns;
    struct names types; /* of the columns */
    struct field_table classes;
    uint64_t tokens;
    struct advice_list advice;
    struct image_tally images;
    ARRAY(struct array_kind) arrays;
    struct names array_keys;
    struct inputs inputs;
};

/* Damage is an error. The caller frees `result` whether or not this succeeds. */
bool inspect_run(const struct survey_options *options, struct inspection *result,
                 struct error *error);
void inspection_free(struct inspection *result);

/* The name of the one format or compression that the files have, or "mixed". */
const char *inspection_format(const struct inspection *result);
const char *inspection_compression(const struct inspection *result);

#endif
