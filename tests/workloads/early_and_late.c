/* A library that does I/O before the tracer's constructor and after its destructor, and an
 * allocator that opens, reads and maps a file while it holds a lock that cannot be taken twice. */
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

extern void *__libc_malloc(size_t size);
extern void *__libc_calloc(size_t count, size_t size);

static void read_text(off_t offset)
{
    char byte;
    int text = open("text", O_RDONLY);
    void *mapped = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, text, 0);
    if (mapped == MAP_FAILED ||
        (offset ? pread(text, &byte, 1, offset) : read(text, &byte, 1)) != 1)
        _exit(97);
    munmap(mapped, 1);
    close(text);
}

static void use_files_under_lock(void)
{
    static atomic_flag locked;
    if (atomic_flag_test_and_set(&locked))
        _exit(96); /* a real allocator would hang here */
    read_text(0);
    atomic_flag_clear(&locked);
}

EXPORTED void *malloc(size_t size)
{
    use_files_under_lock();
    return __libc_malloc(size);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    use_files_under_lock();
    return __libc_calloc(count, size);
}

__attribute__((constructor)) static void early(void)
{
    use_files_under_lock();
    read_text(111);
}

__attribute__((destructor)) static void late(void)
{
    read_text(222);
}
