#include "base/storage.h"

#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

bool storage_is_counted_by_kernel(void)
{
    return access("/proc/self/io", F_OK) == 0;
}

bool storage_is_accounted(const char *path)
{
    struct statfs system;
    if (!storage_is_counted_by_kernel() || statfs(path, &system) != 0)
        return false;
    switch ((unsigned)system.f_type) {
    case EXT4_SUPER_MAGIC: /* ext2 and ext3 too */
    case XFS_SUPER_MAGIC:
    case TMPFS_MAGIC: /* these have no storage, so zero is right */
    case RAMFS_MAGIC:
    case PROC_SUPER_MAGIC:
    case SYSFS_MAGIC:
    case CGROUP_SUPER_MAGIC:
    case CGROUP2_SUPER_MAGIC:
        return true;
    default:
        return false;
    }
}
