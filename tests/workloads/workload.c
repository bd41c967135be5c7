#include "workload.h"

#include <dlfcn.h>
#include <sys/syscall.h>

char *own_path;

_Noreturn void fail(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: %s (errno %d)\n", file, line, condition, errno);
    _exit(99);
}

void expect(const char *call, const char *name, long offset, long result)
{
    char line[256];
    int length = snprintf(line, sizeof line, "%d %ld %s %s %ld %ld\n", getpid(),
                          syscall(SYS_gettid), call, name, offset, result);
    CHECK(write(STDOUT_FILENO, line, (size_t)length) == length);
}

int open_input(void)
{
    int descriptor = open("input", O_RDONLY);
    CHECK(descriptor >= 0);
    return descriptor;
}

int create(const char *name)
{
    int descriptor = open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(descriptor >= 0);
    return descriptor;
}

void read_at_position(int descriptor, long offset, long size)
{
    char bytes[4096];
    CHECK(read(descriptor, bytes, (size_t)size) == size);
    expect("read", "input", offset, size);
}

void wait_for(pid_t child, int status)
{
    int actual = -1;
    CHECK(child > 0 && waitpid(child, &actual, 0) == child && actual == status);
}

void run_threads(long count, void *(*body)(void *))
{
    pthread_t *threads = calloc((size_t)count, sizeof(pthread_t));
    for (long i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, body, (void *)i) == 0);
    for (long i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    free(threads);
}

void *libc_symbol(const char *name)
{
    static const char *const OLD_VERSIONS[] = {"GLIBC_2.2.5", "GLIBC_2.4", "GLIBC_2.17"};
    void *symbol = dlsym(RTLD_DEFAULT, name);
    for (size_t i = 0; !symbol && i < sizeof OLD_VERSIONS / sizeof *OLD_VERSIONS; i++)
        symbol = dlvsym(RTLD_DEFAULT, name, OLD_VERSIONS[i]);
    CHECK(symbol);
    return symbol;
}

int main(int count, char **words)
{
    CHECK(count > 1 && dlerror() == NULL);
    own_path = words[0];
#define X(name) \
    if (strcmp(words[1], #name) == 0) { \
        run_##name(count > 2 ? atol(words[2]) : 0); \
        return 0; \
    }
    EVERY_WORKLOAD(X)
    return 2;
}
