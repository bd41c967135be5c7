/* The bytes of an archive, as libarchive asks for them: from a stretch of a file or from a caller's
 * source, and decompressed if need be. */
#ifndef FEEDSCOPE_FORMATS_ARCHIVE_INPUT_H
#define FEEDSCOPE_FORMATS_ARCHIVE_INPUT_H

#include "base/buffer.h"
#include "formats/inflater.h"

struct archive;

/* Zero it, and set `name`, and `descriptor` to one that it is to own or to -1. Then set `source`,
 * or call archive_input_use_file. It may not move after that. */
struct archive_input {
    const char *name;
    struct source source;
    bool has_failed; /* and `error` says why */
    struct error error;
    uint64_t position; /* before inflating */
    bool is_zip;
    /* libarchive's own gzip filter does not check the CRC. */
    struct inflater *inflater;

    struct buffer head; /* the first bytes, read ahead to tell what the file is */
    bool head_pending;
    int descriptor;
    uint64_t file_start;
    uint64_t file_bytes;
    uint8_t *piece;
    size_t piece_bytes;
};

/* Takes `size` bytes at `offset` of the descriptor's file, and a plain tar `read_bytes` at a time.
 */
bool archive_input_use_file(struct archive_input *input, uint64_t offset, uint64_t size,
                            size_t read_bytes, struct error *error);

/* Reads the first bytes, to tell a zip or a compressed stream from a tar. */
bool archive_input_identify(struct archive_input *input, struct error *error);

/* Opens a new archive on the input. On failure either of the two has the cause. */
bool archive_input_attach(struct archive_input *input, struct archive *archive);

/* Reads a compressed stream to its end, where its checksum is. */
void archive_input_drain(struct archive_input *input);

static inline bool archive_input_can_seek(const struct archive_input *input)
{
    return input->descriptor >= 0 && !input->inflater;
}

void archive_input_close(struct archive_input *input);

#endif
