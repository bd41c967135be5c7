/* Making one chunk of a recorder's file, and taking one apart. */
#ifndef FEEDSCOPE_TRACE_CHUNK_H
#define FEEDSCOPE_TRACE_CHUNK_H

#include "trace/columns.h"
#include "trace/record.h"

/* Appends a chunk with these encoded records, and with the operations that `columns` holds. That
 * may be NULL. `out` has failed if there was no memory. */
void chunk_put(struct buffer *out, uint32_t sequence, int64_t watermark_ns,
               const struct buffer *records, struct column_encoder *columns);

static inline uint64_t chunk_bytes(const struct chunk_header *header)
{
    return sizeof *header + (uint64_t)header->records_bytes + header->operations_bytes;
}

/* Whether the header is intact, and its chunk fits in `bytes_left`. */
bool chunk_is_whole(const struct chunk_header *header, uint64_t bytes_left);

/* Gives a cursor over the records in `stored`, which are unpacked into `unpacked`. It has failed if
 * they are damaged or, as `unpacked` then says, if there was no memory. */
struct cursor chunk_unpack_records(const struct chunk_header *header, struct cursor stored,
                                   struct buffer *unpacked);

/* Reads the chunks of an open file one at a time, in any order. Set the first two, and zero the
 * rest. */
struct chunk_file {
    int descriptor;
    uint64_t size_bytes;
    struct buffer stored, unpacked;
};

/* The records of the chunk at `offset`, valid until the next call. The cursor has failed if there
 * is no whole chunk there. */
struct cursor chunk_file_records(struct chunk_file *file, uint64_t offset,
                                 struct chunk_header *header);

/* Moves `*offset` back to the last whole chunk that ends there or before. False if none is near. */
bool chunk_file_step_back(struct chunk_file *file, uint64_t *offset);

/* Leaves the descriptor open. */
void chunk_file_free(struct chunk_file *file);

#endif
