/* Where the kernel's count of bytes fetched from storage can be trusted.
 *
 * The count behind getrusage's ru_inblock and /proc/PID/io's read_bytes grows when a task submits a
 * block read. It stays zero on FUSE, and network file systems keep it in their own ways or not at
 * all. */
#ifndef FEEDSCOPE_SYSTEM_STORAGE_H
#define FEEDSCOPE_SYSTEM_STORAGE_H

#include <stdbool.h>

/* Whether this kernel keeps the count at all. */
bool storage_is_counted_by_kernel(void);

enum storage_counting {
    STORAGE_COUNTED,
    STORAGE_COUNTED_IF_AT_ALL,        /* NFS, which counts buffered reads only in newer kernels */
    STORAGE_PARTLY_COUNTED_IF_AT_ALL, /* as Lustre, whose own threads do some of the readahead */
    STORAGE_NOT_COUNTED,
};

/* For the file system that holds `path`. On overlayfs it takes a file that is not empty. */
enum storage_counting storage_counting_of(const char *path);

#endif
