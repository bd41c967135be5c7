/* Reading one file after another from start to end, in requests of a set size. */
#ifndef FEEDSCOPE_TOOLS_BENCH_PIPELINE_INPUT_H
#define FEEDSCOPE_TOOLS_BENCH_PIPELINE_INPUT_H

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

/* Of the address, the offset and the size of a request under O_DIRECT. */
#define DIRECT_IO_ALIGNMENT ((size_t)4096)

struct input {
    /* The owner sets these and zeroes the rest. */
    size_t request_bytes;
    bool direct;
    bool evict; /* each file from the page cache, as it is opened */
    /* Optional. Runs before each request and may wait. False abandons the file, with ECANCELED. */
    bool (*before_request)(void *context);
    void *context;

    /* Of the open file. */
    int descriptor;
    uint64_t file_bytes;
    uint64_t bytes_read;
    uint64_t requests;
    uint64_t fetched_elsewhere; /* from storage, by a library's own process */

    uint8_t *chunk;
    size_t next, end; /* the part of the chunk that has not been handed out */
};

/* Errors do not name the file: the caller does. */
bool input_open(struct input *input, const char *path, struct error *error);
/* Reads `size` bytes, or fewer at the end of the file. -1 on failure. */
ssize_t input_read(struct input *input, void *bytes, size_t size, struct error *error);
/* Lends the next bytes, which stay valid until the next call. 0 at the end, -1 on failure. */
ssize_t input_borrow(struct input *input, const uint8_t **bytes, struct error *error);
void input_close(struct input *input);
void input_free(struct input *input);

#endif
