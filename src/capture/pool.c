#include "capture/pool.h"

#include "base/array.h"
#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FIRST_BLOCKS = 256 };

static void unclaim(struct owned_pool *pool, uint32_t index)
{
    atomic_fetch_and(&pool->shared->claimed[index / 64], ~(UINT64_C(1) << index % 64));
}

bool pool_create(struct owned_pool *pool, uint64_t size_bytes, struct error *error)
{
    *pool = (struct owned_pool){0};
    uint64_t limit_bytes = shared_memory_limit_bytes();
    uint64_t room = limit_bytes - MIN(limit_bytes, sizeof(struct pool));
    pool->block_count = (uint32_t)MIN(MIN(size_bytes, room) / BLOCK_BYTES, POOL_MAX_BLOCKS);
    if (pool->block_count == 0)
        return error_set(error, "the limit on file sizes (ulimit -f) leaves no room for a buffer");
    size_t whole_bytes = sizeof(struct pool) + (size_t)pool->block_count * BLOCK_BYTES;
    if (!shared_memory_create(&pool->memory, whole_bytes, sizeof(struct pool), error))
        return false;

    pool->shared = pool->memory.start;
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
    if (blocks == 0 ||
        posix_fallocate(pool->memory.descriptor, start, (off_t)blocks * BLOCK_BYTES) != 0)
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
    shared_memory_destroy(&pool->memory);
}
