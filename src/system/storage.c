#include "system/storage.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <unistd.h>

/* FUSE_SUPER_MAGIC, which older headers lack. */
enum { FUSE_MAGIC = 0x65735546 };

bool storage_is_counted_by_kernel(void)
{
    return access("/proc/self/io", F_OK) == 0;
}

/* A direct read leaves the page cache as it was. */
static bool counts_a_direct_read(const char *path)
{
    _Alignas(4096) char block[4096];
    struct rusage before;
    struct rusage after;
    int descriptor = open(path, O_RDONLY | O_DIRECT | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    getrusage(RUSAGE_THREAD, &before);
    bool was_read = pread(descriptor, block, sizeof block, 0) > 0;
    getrusage(RUSAGE_THREAD, &after);
    close(descriptor);
    return was_read && after.ru_inblock > before.ru_inblock;
}

enum storage_counting storage_counting_of(const char *path)
{
    struct statfs system;
    if (!storage_is_counted_by_kernel() || statfs(path, &system) != 0)
        return STORAGE_NOT_COUNTED;
    switch ((unsigned)system.f_type) {
    case EXT4_SUPER_MAGIC: /* ext2 and ext3 too */
    case XFS_SUPER_MAGIC:
    case TMPFS_MAGIC: /* these have no storage, so zero is right */
    case RAMFS_MAGIC:
    case PROC_SUPER_MAGIC:
    case SYSFS_MAGIC:
    case CGROUP_SUPER_MAGIC:
    case CGROUP2_SUPER_MAGIC:
        return STORAGE_COUNTED;
    case OVERLAYFS_SUPER_MAGIC: /* as good as the layer that holds the file */
        return counts_a_direct_read(path) ? STORAGE_COUNTED : STORAGE_PARTLY_COUNTED_IF_AT_ALL;
    case NFS_SUPER_MAGIC:
        return STORAGE_COUNTED_IF_AT_ALL;
    case FUSE_MAGIC:
        return STORAGE_NOT_COUNTED;
    default:
        return STORAGE_PARTLY_COUNTED_IF_AT_ALL;
    }
}
