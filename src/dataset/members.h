/* Reading the files in a tar, a gzipped tar or a zip, in order. Errors name the archive. */
#ifndef FEEDSCOPE_DATASET_MEMBERS_H
#define FEEDSCOPE_DATASET_MEMBERS_H

#include "base/buffer.h"
#include "dataset/inflater.h"

struct member {
    const char *name; /* without a leading "./"; valid until the next member */
    uint64_t size;    /* 0 if a streamed zip does not say */
    /* Where its headers and its data start. In a gzipped tar these count decompressed bytes. */
    uint64_t header_offset;
    uint64_t data_offset;
    bool is_link;     /* and has no data of its own */
    bool is_stored;   /* `size` bytes at `data_offset` of the file are the data */
    bool is_deflated; /* by zip */
};

struct member_reader;

/* Both copy `path` for their messages, and give NULL on failure. The first seeks past data that is
 * not asked for, and reads `read_bytes` at a time. The second reads everything from `source`. */
struct member_reader *members_open(const char *path, size_t read_bytes, struct error *error);
struct member_reader *members_open_source(const char *path, struct source source,
                                          struct error *error);

/* Moves to the next file or link. An archive that is cut off fails, even between members, and so
 * does a gzip stream whose checksum is wrong. Nothing can be read after a failure. */
enum read_status members_next(struct member_reader *reader, struct member *member,
                              struct error *error);

/* The current member's data, piece by piece. A zip member's CRC is checked at its end. */
struct source members_data(struct member_reader *reader);

/* Appends the rest of the current member. More than `limit_bytes` is refused. */
bool members_read(struct member_reader *reader, uint64_t limit_bytes, struct buffer *out,
                  struct error *error);

enum compression members_compression(const struct member_reader *reader);

/* How far into the file the reader has come. */
uint64_t members_position(const struct member_reader *reader);

void members_close(struct member_reader *reader);

#endif
