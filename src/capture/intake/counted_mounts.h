/* Which mounts count the bytes that they fetch from storage.
 *
 * Some file systems are known to. Any other, such as NFS or Lustre, is trusted once a buffered read
 * on it has moved the count. A zeroed table is empty. */
#ifndef FEEDSCOPE_CAPTURE_INTAKE_COUNTED_MOUNTS_H
#define FEEDSCOPE_CAPTURE_INTAKE_COUNTED_MOUNTS_H

#include "base/array.h"
#include "base/map.h"

struct counted_mount {
    unsigned flags; /* FILE_STORAGE_KNOWN and FILE_STORAGE_AT_LEAST, for each of its files */
    unsigned flags_once_moved;
    unsigned tries;
};

struct counted_mounts {
    ARRAY(struct counted_mount) list;
    struct map places; /* by device, plus one */
};

/* The place in the list, plus one, of the mount that holds the file. 0 when out of memory. */
uint32_t counted_mounts_find(struct counted_mounts *mounts, uint64_t device, const char *path);

void counted_mounts_free(struct counted_mounts *mounts);

#endif
