/* Usage: reads FILE REQUEST_BYTES COUNT THREADS [hash]
 * Each thread makes COUNT preads at random aligned offsets. Prints the nanoseconds that one took.
 * With "hash" it also runs bare XXH3 over each buffer, which is the floor for fingerprints. */
#include "base/clock.h"
#include "base/random.h"
#include "content/fingerprint.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_THREADS = 64, PAGE_BYTES = 4096 };

static int descriptor;
static size_t request_bytes;
static uint64_t request_count, places;
static const struct fingerprinter *fingerprinter;

static void *read_randomly(void *seed)
{
    struct random random = {(uintptr_t)seed};
    char *bytes = aligned_alloc(PAGE_BYTES, (request_bytes / PAGE_BYTES + 1) * PAGE_BYTES);
    uint64_t sum = 0;
    for (uint64_t i = 0; i < request_count; i++) {
        off_t offset = (off_t)(random_below(&random, places) * request_bytes);
        if (pread(descriptor, bytes, request_bytes, offset) != (ssize_t)request_bytes)
            abort();
        if (fingerprinter)
            sum += fingerprinter->of_bytes(bytes, request_bytes);
    }
    free(bytes);
    return (void *)sum;
}

int main(int count, char **words)
{
    if (count < 5 || (descriptor = open(words[1], O_RDONLY)) < 0)
        return 2;
    request_bytes = strtoul(words[2], NULL, 10);
    request_count = strtoul(words[3], NULL, 10);
    size_t thread_count = strtoul(words[4], NULL, 10);
    if (request_bytes == 0 || thread_count > MOST_THREADS)
        return 2;
    fingerprinter = count > 5 ? fingerprinter_best() : NULL;
    places = (uint64_t)lseek(descriptor, 0, SEEK_END) / request_bytes;

    pthread_t threads[MOST_THREADS];
    int64_t start_ns = clock_monotonic_ns();
    for (size_t i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, read_randomly, (void *)(i << 40));
    for (size_t i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    printf("%.1f\n", (double)(clock_monotonic_ns() - start_ns) / (double)request_count);
    return close(descriptor);
}
