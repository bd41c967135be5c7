/* The entries of an LMDB file, those of its named databases included. Errors name the file.
 *
 * liblmdb trusts the file that it maps, and crashes on a damaged one, so a child process reads it.
 */
#ifndef FEEDSCOPE_FORMATS_LMDB_ENTRIES_H
#define FEEDSCOPE_FORMATS_LMDB_ENTRIES_H

#include "base/buffer.h"
#include "formats/reading.h"

#include <stdio.h>

/* Valid until the next entry. */
struct lmdb_entry {
    struct span key; /* after the name of its database and a slash, if that has a name */
    uint64_t value_bytes;
    struct span value; /* empty unless values were asked for */
};

struct lmdb_entries {
    const char *path;
    pid_t child;
    FILE *pipe;
    bool has_values;
    struct buffer *scratch;
};

/* The path and the buffer are borrowed. The caller closes `entries` whether or not this succeeds.
 */
bool lmdb_entries_open(struct lmdb_entries *entries, const char *path, bool wants_values,
                       struct buffer *scratch, struct error *error);
enum read_status lmdb_entries_next(struct lmdb_entries *entries, struct lmdb_entry *entry,
                                   struct error *error);
void lmdb_entries_close(struct lmdb_entries *entries);

#endif
