/* Usage: made_up_chain DIRECTORY EVENTS distinct|equal|similar|partly|unrelated
 * Writes the traces of a replication chain that never ran, on four hosts whose clocks are hours
 * apart. The first reads blocks, and each of the others receives one in two pieces, stores it and
 * sends it on. The third stores one block in a thousand changed.
 *
 * The blocks are all different, all equal, all alike in 28 of their sketches' 32 bins, or alike in
 * only 6. With `unrelated`, every event has a content of its own. */
#include "base/clock.h"
#include "base/random.h"
#include "trace/writer.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HOSTS = 4, EVENTS_PER_BLOCK = 13, BLOCK_BYTES = 65536, STEP_NS = 1000 };
enum { BAD_HOST = 2, BAD_BLOCKS_APART = 1000 };
enum { DISK, ABOVE, BELOW };

static struct trace_writer *writers[HOSTS];
static int64_t now_ns;
static size_t common_bins;
static bool is_equal, is_unrelated;

#define ADD(host, constant, member, ...) \
    trace_writer_add_record(writers[host], \
                            &(struct record){RECORD_##constant, .member = {__VA_ARGS__}})

static bool start_host(int host, const char *directory)
{
    char text[PATH_MAX];
    struct error error;
    snprintf(text, sizeof text, "%s/host%d.feed", directory, host);
    struct file_header header = {
        .recorder_id = (uint64_t)host + 1,
        .origin_unix_ns = (1700000000 - host * 3600) * NS_PER_SECOND,
    };
    int descriptor = creat(text, 0600);
    if (descriptor < 0 ||
        !(writers[host] = trace_writer_open(descriptor, header, UINT64_MAX, &error)))
        return false;
    snprintf(text, sizeof text, "host%d", host);
    ADD(host, SETTING, setting, "host", text);
    ADD(host, PROCESS, process, 0, 100, 1, NOT_KNOWN, 0, "replica");
    ADD(host, THREAD, thread, 0, 0, 100);
    ADD(host, FILE, file, DISK, FILE_USED | FILE_READ | FILE_WRITTEN, NOT_KNOWN, "/data/blocks");
    snprintf(text, sizeof text, "tcp:10.0.0.%d:80->10.0.0.%d:4000", host + 1, host);
    ADD(host, FILE, file, ABOVE, FILE_SOCKET, NOT_KNOWN, text);
    snprintf(text, sizeof text, "tcp:10.0.0.%d:4000->10.0.0.%d:80", host + 1, host + 2);
    ADD(host, FILE, file, BELOW, FILE_SOCKET, NOT_KNOWN, text);
    return true;
}

static void add(int host, enum call call, uint32_t file, uint64_t seed, int64_t bytes)
{
    struct random random = {is_unrelated ? (uint64_t)now_ns << 8 : seed << 8};
    struct content_record content = {random_next(&random), SKETCH_FEEDSCOPE, .text = ""};
    for (size_t i = 0; i < SKETCH_BINS; i++)
        content.sketch.bins[i] = (uint16_t)(i < common_bins ? i : random_next(&random));
    trace_writer_add_record(writers[host], &(struct record){RECORD_CONTENT, .content = content});
    struct operation operation = {
        .start_ns = now_ns,
        .end_ns = now_ns + STEP_NS,
        .offset = NO_OFFSET,
        .bytes_asked = (uint64_t)bytes,
        .result = bytes,
        .fingerprint = content.fingerprint,
        .file = file,
        .target = NO_FILE,
        .call = (uint8_t)call,
        .op = CALL_KINDS[call].op,
        .layer = CALL_KINDS[call].layer,
        .flags = OPERATION_FINGERPRINTED,
    };
    trace_writer_add_operations(writers[host], &operation, 1);
    now_ns += STEP_NS;
}

static void add_block(uint64_t number)
{
    uint64_t block = is_equal ? 0 : 4 * number;
    add(0, CALL_READ, DISK, block, BLOCK_BYTES);
    for (int host = 1; host < HOSTS; host++) {
        bool is_bad = host == BAD_HOST && number % BAD_BLOCKS_APART == 0;
        add(host - 1, CALL_SEND, BELOW, block, BLOCK_BYTES);
        add(host, CALL_RECEIVE, ABOVE, block + 1, BLOCK_BYTES / 4);
        add(host, CALL_RECEIVE, ABOVE, block + 2, BLOCK_BYTES - BLOCK_BYTES / 4);
        add(host, CALL_WRITE, DISK, is_bad ? block + 3 : block, BLOCK_BYTES);
    }
}

int main(int count, char **words)
{
    if (count != 4)
        return 2;
    is_equal = strcmp(words[3], "equal") == 0;
    is_unrelated = strcmp(words[3], "unrelated") == 0;
    common_bins = strcmp(words[3], "similar") == 0 ? 28 : strcmp(words[3], "partly") == 0 ? 6 : 0;
    for (int host = 0; host < HOSTS; host++)
        if (!start_host(host, words[1]))
            return 1;
    uint64_t events = strtoull(words[2], NULL, 10);
    for (uint64_t number = 0; number * EVENTS_PER_BLOCK < events; number++)
        add_block(number);
    struct error error;
    struct end_record end = {now_ns, 0, NOT_KNOWN, NOT_KNOWN, NOT_KNOWN, NOT_KNOWN};
    for (int host = 0; host < HOSTS; host++)
        if (!trace_writer_close(writers[host], &end, &error))
            return 1;
    return 0;
}
