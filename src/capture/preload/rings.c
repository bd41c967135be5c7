#include "capture/preload/rings.h"

#include "base/kernel.h"
#include "capture/preload/emit.h"

#include <errno.h>
#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    LIBUV_ENTRIES = 256,
    WITHOUT_INDEX_ARRAY = 1 << 16, /* IORING_SETUP_NO_SQARRAY, which older headers lack */
    /* A look costs a mapping, so after this many only one submission in this many gets one. */
    LOOKS = 64,
};

static _Atomic bool is_watching;
static _Atomic unsigned submissions;

void ring_note_setup(int number, unsigned entries, const void *parameters)
{
    unsigned flags = ((const struct io_uring_params *)parameters)->flags;
    struct stat status = {0};
    if (entries != LIBUV_ENTRIES || flags & ~(unsigned)WITHOUT_INDEX_ARRAY ||
        KERNEL(SYS_fstat, number, &status) != 0) {
        emit_notice(NOTICE_IO_URING, 0);
        return;
    }
    atomic_store(&is_watching, true);
    emit_notice(NOTICE_WATCHED_RING, (int64_t)status.st_ino);
}

/* Requests stay in the ring until their slots are used again. */
static bool only_polls(int number)
{
    const size_t size = LIBUV_ENTRIES * sizeof(struct io_uring_sqe);
    long address = KERNEL(SYS_mmap, 0, size, PROT_READ, MAP_SHARED, number, IORING_OFF_SQES);
    if (kernel_failed(address))
        return false;
    /* A smaller ring may have no pages for all of the mapping, and the kernel can try them safely.
     */
    bool polls = KERNEL(SYS_faccessat, -1, address + (long)size - 1, 0) != -EFAULT;
    const volatile struct io_uring_sqe *requests = (const struct io_uring_sqe *)address;
    for (size_t i = 0; polls && i < LIBUV_ENTRIES; i++)
        polls = requests[i].opcode == IORING_OP_NOP || requests[i].opcode == IORING_OP_EPOLL_CTL;
    KERNEL(SYS_munmap, address, size);
    return polls;
}

void ring_note_submission(int number)
{
    if (!atomic_load(&is_watching))
        return;
    unsigned count = atomic_fetch_add(&submissions, 1);
    if ((count < LOOKS || count % LOOKS == 0) && !only_polls(number)) {
        atomic_store(&is_watching, false);
        emit_notice(NOTICE_IO_URING, 0);
    }
}
