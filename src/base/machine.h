/* The cores and memory that this process may use: the host's, less what its affinity and its
 * control groups (version 1 or 2, mounted under /sys/fs/cgroup) take away. */
#ifndef FEEDSCOPE_BASE_MACHINE_H
#define FEEDSCOPE_BASE_MACHINE_H

#include <stdint.h>

/* At least 1. A quota of part of a core counts as a core. */
uint32_t machine_cores(void);

/* The same in thousandths of a core, not rounded up to whole ones. */
uint64_t machine_millicores(void);

/* How long a CPU quota has held this process's group back since the group was made. */
uint64_t machine_throttled_ns(void);

uint64_t machine_memory_bytes(void);

/* What can be allocated now without swapping, if the page cache gives way. */
uint64_t machine_available_bytes(void);

#endif
