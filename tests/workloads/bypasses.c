/* Ways to a file that only a tracer in the kernel can follow. */
#include "workload.h"

#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { REFUSED = 77 };

static char bytes[1 << 16];

struct ring {
    int descriptor;
    struct io_uring_params layout;
    char *queues;
    struct io_uring_sqe *entries;
};

static struct ring open_ring(void)
{
    struct ring ring = {0};
    ring.descriptor = (int)syscall(SYS_io_uring_setup, 4, &ring.layout);
    if (ring.descriptor < 0)
        exit(REFUSED);
    const int access = PROT_READ | PROT_WRITE;
    ring.queues = mmap(NULL, 4096, access, MAP_SHARED, ring.descriptor, IORING_OFF_SQ_RING);
    ring.entries = mmap(NULL, 4096, access, MAP_SHARED, ring.descriptor, IORING_OFF_SQES);
    CHECK(ring.queues != MAP_FAILED && ring.entries != MAP_FAILED);
    return ring;
}

/* Submits one request and gives its result. */
static int ask(const struct ring *ring, struct io_uring_sqe request)
{
    unsigned *head = (unsigned *)(ring->queues + ring->layout.cq_off.head);
    ring->entries[0] = request; /* the array of indexes is all zeros */
    __atomic_fetch_add((unsigned *)(ring->queues + ring->layout.sq_off.tail), 1, __ATOMIC_RELEASE);
    CHECK(syscall(SYS_io_uring_enter, ring->descriptor, 1, 1, IORING_ENTER_GETEVENTS, 0, 0) == 1);
    const struct io_uring_cqe *results = (void *)(ring->queues + ring->layout.cq_off.cqes);
    int result = results[*head % ring->layout.cq_entries].res;
    __atomic_fetch_add(head, 1, __ATOMIC_RELEASE);
    return result;
}

static struct io_uring_sqe request_of(int opcode, int descriptor, const void *data, unsigned size,
                                      long offset)
{
    return (struct io_uring_sqe){.opcode = (__u8)opcode,
                                 .fd = descriptor,
                                 .addr = (unsigned long)data,
                                 .len = size,
                                 .off = (__u64)offset};
}

#define MOVES(request, name, offset, size) \
    (CHECK(ask(&ring, request) == (size)), expect("io_uring", name, offset, size))

void run_ring_transfers(long number)
{
    (void)number;
    struct ring ring = open_ring();
    int in = open_input();
    int out = create("output");
    MOVES(request_of(IORING_OP_READ, in, bytes, 5000, 8192), "input", 8192, 5000);
    MOVES(request_of(IORING_OP_READ, in, bytes, 100, -1), "input", 0, 100);
    MOVES(request_of(IORING_OP_READ, in, bytes, 200, -1), "input", 100, 200);
    const struct iovec pieces[] = {{bytes, 300}, {bytes + 1000, 700}};
    MOVES(request_of(IORING_OP_READV, in, pieces, 2, 7), "input", 7, 1000);
    struct io_uring_sqe in_worker = request_of(IORING_OP_READ, in, bytes, 300, (1 << 20) - 50);
    in_worker.flags = IOSQE_ASYNC;
    MOVES(in_worker, "input", (1 << 20) - 50, 50);

    CHECK(syscall(SYS_io_uring_register, ring.descriptor, IORING_REGISTER_FILES, &out, 1) == 0);
    struct io_uring_sqe registered = request_of(IORING_OP_WRITE, 0, bytes, 400, 1000);
    registered.flags = IOSQE_FIXED_FILE;
    MOVES(registered, "output", 1000, 400);
    CHECK(fcntl(out, F_SETFL, O_APPEND) == 0);
    MOVES(request_of(IORING_OP_WRITE, out, bytes, 10, 0), "output", 1400, 10);
    MOVES(request_of(IORING_OP_FSYNC, out, NULL, 0, 0), "output", -1, 0);
    CHECK(ask(&ring, request_of(IORING_OP_NOP, -1, NULL, 0, 0)) == 0);
}

/* Uses what the bpf tracer does not decode, and then reads in the ordinary way. */
void run_undecoded(long number)
{
    (void)number;
    int in = open_input();
    syscall(SYS_io_setup, 1, &(aio_context_t){0});
    struct ring ring = open_ring();
    CHECK(ask(&ring, request_of(IORING_OP_SEND, in, bytes, 1, 0)) == -ENOTSOCK);
    read_at_position(in, 0, 10);
}

/* Call 3 is read to a 32-bit program, and close to a 64-bit one. */
void run_32_bit_call(long number)
{
    (void)number;
#ifdef __x86_64__
    long result = 3;
    long in = open_input();
    __asm__ volatile("int $0x80"
                     : "+a"(result)
                     : "b"(in), "c"(0), "d"(0), "D"(in)
                     : "memory", "r8", "r9", "r10", "r11");
    CHECK(result == 0);
    read_at_position((int)in, 0, 10);
#else
    exit(REFUSED);
#endif
}

/* Reads a file that has lost its name, while `number` pieces of shared memory come and go. */
void run_shared_memory(long number)
{
    int in = open_input();
    CHECK(link("input", "kept") == 0 && rename("input", "moved") == 0);
    CHECK(rename("kept", "input") == 0);
    char name[64];
    snprintf(name, sizeof name, "/feedscope-test-%d", getpid());
    int named = shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
    CHECK(named >= 0 && shm_unlink(name) == 0 && ftruncate(named, 4096) == 0);
    char *mapped = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, named, 0);
    CHECK(mapped != MAP_FAILED && mapped[0] == 0 && close(named) == 0);
    CHECK(eventfd_write(eventfd(0, 0), 1) == 0);
    for (long i = 0; i < number; i++)
        CHECK(close(memfd_create("unused", 0)) == 0);
    CHECK(write(memfd_create("written", 0), bytes, 7) == 7);
    read_at_position(in, 0, 10);
}
