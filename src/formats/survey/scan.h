/* One pass over dataset files of any format, shared by inspect, verify and duplicates.
 *
 * A format's `scan` (format.h) passes each sample to the caller's callbacks (`struct
 * scan_listener`), counts the samples and their bytes in `struct scan`, and reports damage with
 * scan_damage. */
#ifndef FEEDSCOPE_FORMATS_SURVEY_SCAN_H
#define FEEDSCOPE_FORMATS_SURVEY_SCAN_H

#include "base/progress.h"
#include "formats/arrays.h"
#include "formats/format.h"
#include "formats/survey/inputs.h"
#include "formats/survey/side_files.h"
#include "formats/tables/row.h"
#include "formats/tar_samples.h"

/* For --token-type. It ends with NULL, and the first is "none". */
extern const char *const TOKEN_TYPE_NAMES[];

#define TOKEN_HINT "if it holds raw tokens, give their type, as in --token-type uint16"

/* How raw token files are cut into samples. */
struct token_options {
    int type; /* in TOKEN_TYPE_NAMES */
    int64_t sequence_length;
    bool has_end_token; /* which then decides */
    int64_t end_token;
};

enum csv_header { CSV_HEADER_AUTO, CSV_HEADER_YES, CSV_HEADER_NO };

struct survey_options {
    const char *const *paths;
    size_t path_count;
    int64_t threads;
    bool decode;
    bool whole_arrays;
    struct progress *progress;
    const char *const *excluded; /* globs */
    size_t excluded_count;
    const char *const *columns; /* to compare, if not the usual ones */
    size_t column_count;
    int64_t workers; /* of the loader, or 0 */
    struct token_options tokens;
    enum csv_header csv_header;
};

enum scan_depth {
    SCAN_OUTLINE, /* only enough to describe the contents */
    SCAN_SAMPLES, /* the bytes of every sample */
    SCAN_ALL,     /* every byte, but arrays are not cut into samples */
};

/* Valid during the call. A number that does not apply is UNKNOWN_NUMBER. */
struct sample {
    const char *name; /* the key in a tar, the array's name, or NULL */
    uint64_t index;   /* of the record or row */
    uint64_t offset;
    uint64_t size;
    const struct tar_sample *parts; /* or NULL */
    const struct row *row;          /* or NULL */
    struct span content;    /* otherwise. Under SCAN_OUTLINE, only the start of an image file */
    struct row_value label; /* a number or a class's name, where the container gives one */
    bool has_split;         /* from a column */
    enum split split;
};

/* Rows that can only be decoded together. */
struct row_block {
    uint64_t rows, bytes;
};

/* A file, or a part of one, that is not looked at. */
struct omitted {
    enum omission what;
    uint64_t bytes;
    uint64_t offset; /* or UNKNOWN_NUMBER */
};

/* One file's scan. */
struct scan {
    const struct survey_options *options;
    const struct scan_listener *listener;
    size_t input_id;
    const struct input *input;
    struct file_kind kind;
    enum split split;
    size_t threads; /* that it may use */
    uint64_t samples;
    uint64_t untold_samples; /* those of them that the listener hears of in no other way */
    uint64_t tokens;
    struct row_block largest_block;
    bool is_not_utf8;
    uint64_t sample_bytes;  /* about how much they take, without the side data */
    bool lacks_checksums;   /* so changed data could go unnoticed */
    uint64_t bytes_counted; /* towards the progress */
    /* The thread keeps these between files: one for the scanner, and one for the listener. */
    struct buffer *scratch;
    struct buffer *listener_scratch;
};

/* Several threads call these at once. Each but on_sample may be NULL, and false ends the pass. */
struct scan_listener {
    const char *label; /* for the progress display */
    enum scan_depth depth;
    bool (*on_sample)(const struct scan *scan, const struct sample *sample, struct error *error);
    bool (*on_array)(const struct scan *scan, const struct array_outline *array,
                     struct error *error);
    /* `error` names the file and the damage. With no listener, damage ends the pass. */
    bool (*on_damage)(const struct scan *scan, uint64_t offset, struct error *error);
    /* After the file, even one of FORMAT_UNKNOWN. */
    bool (*on_file)(const struct scan *scan, struct error *error);
    /* For a file that is not read, also one in an archive. `error` names it, and says why. */
    bool (*on_omission)(const struct scan *scan, struct omitted omitted, struct error *error);
    void *context;
    /* After a table's last row. */
    bool (*on_columns)(const struct scan *scan, const column_list *columns, struct error *error);
};

/* Files of unknown format are skipped inside folders. It is an error if an argument has no other
 * files. */
bool scan_run(const struct survey_options *options, const struct inputs *inputs,
              const struct scan_listener *listener, struct error *error);

/* Whether a glob of the options matches the relative path, its name or one of its folders. */
bool survey_excludes(const struct survey_options *options, const char *relative);

/* Whether the options name this column, feature or part, in any case. */
bool survey_chooses(const struct survey_options *options, const char *name, size_t length);

/* The sample's own column or name decides, and then its file's name. */
enum split scan_split(const struct scan *scan, const struct sample *sample);

/* The rest is for the scanners. An error with the code ENOTSUP counts as an omission. */
bool scan_damage(const struct scan *scan, uint64_t offset, struct error *error);
/* `member` is the file's path in the archive, or NULL for the scan's own file. */
bool scan_omit(const struct scan *scan, const char *member, struct omitted omitted,
               struct error *error);
/* Tells the listener the message in `error`, as something that fails no check. */
bool scan_note(const struct scan *scan, struct error *error);
void scan_advance(struct scan *scan, uint64_t bytes);
void scan_advance_to(struct scan *scan, uint64_t position);
/* Assigns the roles, counts the samples and tells the listener. */
bool scan_announce_arrays(struct scan *scan, array_list *arrays, struct error *error);
/* After that: whether the array is to be read, and one of its rows. */
bool scan_wants_array(const struct scan *scan, const struct array_outline *array);
bool scan_tell_row(const struct scan *scan, const struct array_outline *array, uint64_t index,
                   struct span row, struct error *error);

#endif
