#include "capture/pool.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/random.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/futex.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FIRST_BLOCKS = 256 };

static void unclaim(struct owned_pool *pool, uint32_t index)
{
    atomic_fetch_and(&pool->shared->claimed[index / 64], ~(UINT64_C(1) << index % 64));
}

/* The limit on file sizes applies to a memfd too. We may lift it as far as its hard limit. */
static bool set_size(struct owned_pool *pool, uint64_t size_bytes, struct error *error)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    uint64_t room = limit.rlim_max - MIN(limit.rlim_max, sizeof(struct pool));
    pool->block_count = (uint32_t)MIN(MIN(size_bytes, room) / BLOCK_BYTES, POOL_MAX_BLOCKS);
    pool->size_bytes = sizeof(struct pool) + (size_t)pool->block_count * BLOCK_BYTES;
    if (pool->block_count == 0)
        return error_set(error, "the limit on file sizes (ulimit -f) leaves no room for a buffer");
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    int failure = ftruncate(pool->descriptor, (off_t)pool->size_bytes) == 0
                      ? posix_fallocate(pool->descriptor, 0, sizeof(struct pool))
                      : errno;
    setrlimit(RLIMIT_FSIZE, &limit);
    return !failure || error_system(error, failure, "cannot allocate %s of buffers",
                                    units_bytes(pool->size_bytes).text);
}

bool pool_create(struct owned_pool *pool, uint64_t size_bytes, struct error *error)
{
    char name[32];
    snprintf(name, sizeof name, "feedscope-%016" PRIx64, random_id());
    *pool = (struct owned_pool){.descriptor = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING)};
    if (pool->descriptor < 0)
        return error_system(error, errno, "cannot make shared memory with memfd_create");
    /* In a pid namespace with its parent's /proc, getpid is not our name there. */
    char pid[16] = "";
    if (readlink("/proc/self", pid, sizeof pid - 1) < 0)
        return error_system(error, errno, "the job finds its recorder through /proc");
    snprintf(pool->address, sizeof pool->address, "/proc/%s/fd/%d:%s", pid, pool->descriptor, name);
    if (!set_size(pool, size_bytes, error))
        return false;
    void *shared = MAP_FAILED;
    if (fcntl(pool->descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        shared =
            mmap(NULL, pool->size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, pool->descriptor, 0);
    if (shared == MAP_FAILED)
        return error_system(error, errno, "cannot map the buffers");

    pool->shared = shared;
    pool->shared->settings.layout_version = POOL_LAYOUT_VERSION;
    pool->shared->settings.block_count = pool->block_count;
    memset((void *)pool->shared->claimed, 0xff, sizeof pool->shared->claimed);
    return pool_offer_more(pool, FIRST_BLOCKS) ||
           error_system(error, ENOMEM, "cannot allocate the buffers");
}

bool pool_offer_more(struct owned_pool *pool, uint32_t blocks)
{
    blocks = MIN(blocks, pool->block_count - pool->offered_count);
    off_t start = (off_t)(sizeof(struct pool) + (size_t)pool->offered_count * BLOCK_BYTES);
    if (blocks == 0 || posix_fallocate(pool->descriptor, start, (off_t)blocks * BLOCK_BYTES) != 0)
        return false;
    for (uint32_t end = pool->offered_count + blocks; pool->offered_count < end;)
        unclaim(pool, pool->offered_count++);
    pool_announce_progress(pool);
    return true;
}

void pool_sleep(struct owned_pool *pool, uint32_t seen, int64_t timeout_ns)
{
    struct timespec timeout = timespec_from_ns(timeout_ns);
    syscall(SYS_futex, &pool->shared->doorbell, FUTEX_WAIT, seen, &timeout);
}

void pool_ring(struct owned_pool *pool)
{
    atomic_fetch_add(&pool->shared->doorbell, 1);
    syscall(SYS_futex, &pool->shared->doorbell, FUTEX_WAKE, 1);
}

void pool_free_block(struct owned_pool *pool, uint32_t index)
{
    struct block *block = &pool->shared->blocks[index];
    atomic_store_explicit(&block->published, 0, memory_order_relaxed);
    atomic_store_explicit(&block->sealed, false, memory_order_relaxed);
    unclaim(pool, index);
}

void pool_announce_progress(struct owned_pool *pool)
{
    atomic_fetch_add(&pool->shared->progress, 1);
    syscall(SYS_futex, &pool->shared->progress, FUTEX_WAKE, INT_MAX);
}

void pool_destroy(struct owned_pool *pool)
{
    if (pool->shared)
        munmap(pool->shared, pool->size_bytes);
    if (pool->descriptor >= 0)
        close(pool->descriptor);
}
