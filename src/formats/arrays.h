/* Describing the arrays of an npy, npz, HDF5 or zarr file, and telling which of them hold its
 * samples. */
#ifndef FEEDSCOPE_FORMATS_ARRAYS_H
#define FEEDSCOPE_FORMATS_ARRAYS_H

#include "base/array.h"
#include "base/error.h"

#include <stdint.h>

#define UNKNOWN_NUMBER UINT64_MAX

enum { ARRAY_MAX_RANK = 32 };

enum array_role {
    ARRAY_OTHER,   /* labels, statistics and the like */
    ARRAY_OF_ROWS, /* each step along the first axis is a sample */
    ARRAY_WHOLE,   /* the array is one sample */
};

struct array_outline {
    char *name; /* owned; "" in an npy file */
    char dtype[64];
    size_t rank;
    uint64_t shape[ARRAY_MAX_RANK];
    uint64_t chunks[ARRAY_MAX_RANK]; /* zeros unless it is chunked */
    const char *layout;              /* "contiguous", "chunked", "column-major", ... */
    char compression[96];            /* "shuffle, gzip 4", or "" */
    bool has_checksum;
    bool reads_whole_chunks; /* even where they are not compressed */
    bool holds_sequences;    /* each item is a run of bytes of its own length */
    uint64_t bytes;          /* before compression */
    uint64_t stored_bytes;
    char obstacle[128]; /* why its data cannot be read, or "" */
    bool is_unwritten;  /* so being unreadable hides no data */
    enum array_role role;
    uint64_t samples; /* that it adds: none if they are counted with another array */
    bool is_labels;   /* by its name */
};

typedef ARRAY(struct array_outline) array_list;

/* Sets the roles, and gives the number of samples. With `whole`, no array is cut into rows.
 * `file_name` stands in for an array with no name. */
bool arrays_assign_roles(array_list *arrays, const char *file_name, bool whole, uint64_t *samples,
                         struct error *error);

void arrays_free(array_list *arrays);

#endif
