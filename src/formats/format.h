/* The table of dataset file formats, and telling a file's format from its content.
 *
 * Each format is a format_*.c that defines its `struct file_format`, and a row of FILE_FORMATS. */
#ifndef FEEDSCOPE_FORMATS_FORMAT_H
#define FEEDSCOPE_FORMATS_FORMAT_H

#include "formats/inflater.h"
#include "formats/split.h"
#include "system/process_io.h"

/* Content is tried in this order. X(TAR) stands for FORMAT_TAR and TAR_FORMAT. */
// clang-format off
#define FILE_FORMATS(X) \
    X(TFRECORD) \
    X(TAR) \
    X(NPY) \
    X(NPZ) \
    X(ZIP) \
    X(HDF5) \
    X(PARQUET) \
    X(ARROW_IPC) \
    X(LMDB) \
    X(IMAGE) \
    X(JSON_LINES) \
    X(CSV_TABLE) \
    X(ZARR) \
    X(TOKENS)
// clang-format on

#define AS_FORMAT_ID(name) FORMAT_##name,
enum dataset_format { FORMAT_UNKNOWN, FILE_FORMATS(AS_FORMAT_ID) FORMAT_COUNT };

/* An open file whose samples are to be found without reading them. */
struct indexing {
    const char *path;
    int descriptor;
    uint64_t file_bytes;
    /* Gets the samples in order of offset. False ends the indexing. */
    bool (*add)(void *context, uint64_t offset, uint64_t size_bytes);
    void *context;
};

/* Valid during the call. */
struct streamed_sample {
    struct span data;
    uint64_t offset; /* after any decompression; in a table or an array, the row */
    bool has_label;
    int64_t label;
    const char *image_path; /* in an archive, or NULL */
};

/* A file that the caller reads from start to end, to have it cut into samples. Every error names
 * the file, those of `source` and `accept` too. */
struct streaming {
    const char *path;
    struct source source;
    bool (*accept)(void *context, const struct streamed_sample *sample, struct error *error);
    void *context;
};

/* A file that its format's library opens, and reads in an order of its own. */
struct library_reading {
    const char *path;
    enum split split; /* arrays that are named for another are left out */
    /* As in `struct streaming`. If it is NULL, the samples are only counted. */
    bool (*accept)(void *context, const struct streamed_sample *sample, struct error *error);
    void *context;
    /* The format sets these. `storage_bytes` are only those that another process fetched. */
    uint64_t samples;
    struct read_counts reads;
};

struct scan;

struct file_format {
    const char *name;  /* in results: "tfrecord" */
    const char *title; /* in messages: "TFRecord" */
    const char *noun;  /* for one file: "tar shard" */
    /* For fnmatch, with FNM_EXTMATCH. They decide only where the content says nothing. */
    const char *name_patterns[2];
    bool may_be_compressed; /* as a whole */
    bool is_archive;        /* so the names of its samples are paths */
    bool holds_arrays;      /* and not encoded images */
    bool is_table;
    bool is_text;     /* so beside other samples it may only hold their labels */
    bool is_streamed; /* so loaders share it among their workers file by file */
    /* Set where a job takes each file as one sample: the largest that is read. */
    uint64_t whole_file_limit_bytes;

    /* Optional. Whether a file that starts with these bytes, a page at most, has this format. */
    bool (*detect)(struct span head);
    /* Optional. Whether a scan takes its input for this format, whatever `detect` and the name say.
     */
    bool (*claims)(const struct scan *scan);
    /* Optional. False for a file that is compressed or damaged, or if `add` was false. */
    bool (*index)(const struct indexing *file);
    /* Optional, and not needed for files that are read whole. */
    bool (*read_samples)(const struct streaming *file, struct error *error);
    /* Optional, in place of `read_samples`. */
    bool (*read_by_library)(struct library_reading *file, struct error *error);
    /* Serves inspect, verify and duplicates: see survey/scan.h. */
    bool (*scan)(struct scan *scan, struct error *error);
};

#define AS_FORMAT_DECLARATION(name) extern const struct file_format name##_FORMAT;
FILE_FORMATS(AS_FORMAT_DECLARATION)

/* That of FORMAT_UNKNOWN has only the name "unknown". */
const struct file_format *format_row(enum dataset_format format);

static inline const char *format_name(enum dataset_format format)
{
    return format_row(format)->name;
}

static inline bool format_has_one_sample_a_file(enum dataset_format format)
{
    return format_row(format)->whole_file_limit_bytes > 0;
}

static inline bool format_holds_arrays(enum dataset_format format)
{
    return format_row(format)->holds_arrays;
}

/* Whether a pipeline can take samples from it. */
static inline bool format_is_readable(enum dataset_format format)
{
    return format_row(format)->read_samples || format_row(format)->read_by_library ||
           format_has_one_sample_a_file(format);
}

struct format_titles {
    char text[256];
};

/* "TFRecord, tar, ... or image": of every format, or only of the readable ones. */
struct format_titles format_titles(bool only_readable);

/* For `detect`. */
bool span_has_magic(struct span head, size_t offset, const char *magic);

struct file_kind {
    enum dataset_format format;
    enum compression compression; /* of the file as a whole */
    uint64_t bytes;
    bool is_told_by_content;  /* and not only by the name */
    bool has_stream_checksum; /* from its compression */
};

/* Fails only if the path is not a regular file that can be read. Where the content says nothing the
 * name decides, so that a shard with a damaged start is reported as damaged, and not skipped. */
bool format_detect(const char *path, struct file_kind *kind, struct error *error);

/* The same for a file that is open. It reads only the first page, or if the file is compressed
 * as much as unpacks to one. */
bool format_detect_open(int descriptor, const char *path, struct file_kind *kind,
                        struct error *error);

/* What the name alone suggests. */
enum dataset_format format_of_name(const char *path);

#endif
