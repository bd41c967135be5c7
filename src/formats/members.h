/* Reading the files in a tar, a compressed tar or a zip, in order. Errors name the archive. */
#ifndef FEEDSCOPE_FORMATS_MEMBERS_H
#define FEEDSCOPE_FORMATS_MEMBERS_H

#include "base/buffer.h"
#include "formats/inflater.h"

#define ZIP_MAGIC "PK\3\4"

struct member {
    const char *name; /* without a leading "./"; valid until the next member */
    uint64_t size;    /* 0 if a streamed zip does not say */
    /* Where its headers and its data start. In a compressed tar these count decompressed bytes. */
    uint64_t header_offset;
    uint64_t data_offset;
    bool is_link;     /* and has no data of its own */
    bool is_sparse;   /* and its data cannot be read */
    bool is_deflated; /* by zip */
};

struct member_reader;

/* Call before starting threads that read zips. libarchive converts every member's date, and with no
 * TZ set glibc then looks at /etc/localtime each time, under a lock. This sets TZ to that file. */
void members_settle_time_zone(void);

/* Both copy `path` for their messages, and give NULL on failure. The first seeks past data that is
 * not asked for, and reads a plain tar `read_bytes` at a time. The second reads everything from
 * `source`. */
struct member_reader *members_open(const char *path, size_t read_bytes, struct error *error);
struct member_reader *members_open_source(const char *path, struct source source,
                                          struct error *error);

/* As members_open, for an archive that is `size` bytes at `offset` of a larger file. Its members'
 * offsets count from its own start, and messages call it `name`. */
struct member_reader *members_open_range(const char *path, uint64_t offset, uint64_t size,
                                         const char *name, size_t read_bytes, struct error *error);

/* As members_open, on a copy of a descriptor, which shares the advice given to the kernel for it.
 */
struct member_reader *members_open_descriptor(int descriptor, const char *name, size_t read_bytes,
                                              struct error *error);

/* Moves to the next file or link. An archive that is cut off fails, even between members, and so
 * does a compressed stream whose checksum is wrong. After a failure only a zip can go on, and only
 * if it was a member's data that failed. */
enum read_status members_next(struct member_reader *reader, struct member *member,
                              struct error *error);

/* The current member's data, piece by piece. A zip member's CRC is checked at its end. */
struct source members_data(struct member_reader *reader);

/* Appends the rest of the current member. More than `limit_bytes` is refused. */
bool members_read(struct member_reader *reader, uint64_t limit_bytes, struct buffer *out,
                  struct error *error);

/* Whether this is a plain tar in a file, where a member's data lies as it is at its offset. */
bool members_are_seekable(const struct member_reader *reader);

/* Where the member or header starts that was read last, and so where a failure lies. */
uint64_t members_offset(const struct member_reader *reader);

/* How far into the file the reader has come since the last call. */
uint64_t members_advance(struct member_reader *reader);

void members_close(struct member_reader *reader);

#endif
