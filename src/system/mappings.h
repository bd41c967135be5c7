/* What a process's mappings say: which files it has mapped, and how much of its heap it shares.
 * Nothing here visits each page, so nothing takes longer for a process with more memory. */
#ifndef FEEDSCOPE_SYSTEM_MAPPINGS_H
#define FEEDSCOPE_SYSTEM_MAPPINGS_H

#include "base/buffer.h"

#include <sys/types.h>

struct file_mapping {
    uint64_t start, end; /* addresses */
    uint64_t offset;
    const char *path;
};

/* Visits the mappings of files, by address. False if the process has none, as when it has ended. */
bool mappings_visit_files(pid_t pid, struct buffer *scratch,
                          void (*visit)(void *context, const struct file_mapping *mapping),
                          void *context);

/* Bit n is set if the path of some mapped code has `parts[n]` in it. There are at most 32. */
uint32_t mappings_find_code(pid_t pid, struct buffer *scratch, const char *const *parts,
                            size_t count);

/* Of the resident pages that no file backs, the share that another process maps too, as a parent
 * does after a fork. It is estimated from 1,024 addresses. NaN if too few of those are resident, or
 * if the kernel does not tell. */
double mappings_shared_share(pid_t pid, struct buffer *scratch);

#endif
