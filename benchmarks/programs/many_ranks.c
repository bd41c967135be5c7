/* Usage: many_ranks DIRECTORY RANKS FILES EVENTS
 * Writes the trace of a job that never ran, with a recorder's file for each rank.
 *
 * Eight ranks share a host. Each has four workers, which open, read and close files of 110 KB. In
 * each epoch the files are dealt to the ranks anew, and each rank makes a step for every 32. */
#include "analysis/sums/job_sums.h"
#include "base/clock.h"
#include "base/map.h"
#include "trace/columns.h"
#include "trace/writer.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORKERS = 4, RANKS_PER_HOST = 8, BATCH = 32, FILE_BYTES = 110000, CALLS_PER_FILE = 3 };
static const int64_t FILE_NS = NS_PER_MS;
/* A prime, so that its multiples go through all the files. */
static const uint64_t STRIDE = 2654435761;

struct rank {
    struct trace_writer *writer;
    int64_t number, pid;
    struct map ids;        /* plus one, of the files that its trace has named */
    ARRAY(uint64_t) files; /* by those ids */
    char path[64];
};

#define ADD(constant, member, ...) \
    trace_writer_add_record(rank->writer, \
                            &(struct record){RECORD_##constant, .member = {__VA_ARGS__}})
#define MARK(kind, start_ns, end_ns, ...) \
    ADD(MARK, mark, kind, start_ns, end_ns, rank->pid, rank->pid, rank->number, 1, __VA_ARGS__)

static const char *find_path(void *context, uint32_t id)
{
    struct rank *rank = context;
    uint64_t file = rank->files.items[id];
    snprintf(rank->path, sizeof rank->path, "/data/train/n%04u/%08u.JPEG", (unsigned)(file % 1000),
             (unsigned)file);
    return rank->path;
}

static void read_file(struct rank *rank, uint64_t file, int64_t turn)
{
    uint64_t *id = map_insert(&rank->ids, file);
    if (!id)
        abort();
    if (!*id) {
        *id = rank->ids.count;
        if (!ARRAY_EXTEND(&rank->files, *id))
            abort();
        rank->files.items[*id - 1] = file;
        ADD(FILE, file, (int64_t)*id - 1, FILE_USED | FILE_READ, FILE_BYTES,
            find_path(rank, (uint32_t)*id - 1));
    }
    static const uint8_t CALLS[CALLS_PER_FILE] = {CALL_OPEN, CALL_READ, CALL_CLOSE};
    for (int64_t i = 0; i < CALLS_PER_FILE; i++) {
        bool reads = CALLS[i] == CALL_READ;
        struct operation operation = {
            .start_ns = turn * FILE_NS + i * FILE_NS / 10,
            .end_ns = turn * FILE_NS + (i + 1) * FILE_NS / 10,
            .offset = reads ? 0 : NO_OFFSET,
            .bytes_asked = reads ? FILE_BYTES : 0,
            .result = reads ? FILE_BYTES : 0,
            .fingerprint = (file + 1) * 0x9e3779b97f4a7c15U,
            .thread = (uint32_t)(turn / BATCH % WORKERS),
            .file = (uint32_t)*id - 1,
            .target = NO_FILE,
            .call = CALLS[i],
            .op = CALL_KINDS[CALLS[i]].op,
            .flags = reads ? OPERATION_FINGERPRINTED : 0,
        };
        trace_writer_add_operations(rank->writer, &operation, 1);
    }
}

static void train(struct rank *rank, int64_t ranks, int64_t files, int64_t turns)
{
    char host[32];
    snprintf(host, sizeof host, "node%03d", (int)(rank->number / RANKS_PER_HOST));
    ADD(SETTING, setting, "host", host);
    for (int64_t i = 0; i < WORKERS; i++) {
        ADD(PROCESS, process, i, rank->pid + i, rank->pid - !i, rank->number, ranks, "python");
        ADD(THREAD, thread, i, i, rank->pid + i);
    }
    MARK(MARK_SETTING, 0, 0, 0, "role", "training");
    int64_t share = files / ranks;
    for (int64_t turn = 0; turn < turns; turn++) {
        int64_t now_ns = turn * FILE_NS;
        if (turn % share == 0)
            MARK(MARK_PASS_BEGIN, now_ns, now_ns, 0, "", "");
        uint64_t place = (uint64_t)(turn % share * ranks + rank->number + turn / share * 7919);
        read_file(rank, place * STRIDE % (uint64_t)files, turn);
        if (turn % BATCH == 0)
            ADD(BATCH, batch, {now_ns, rank->pid, rank->pid, rank->number}, 1, now_ns + FILE_NS / 2,
                FILE_NS / 2);
        if (turn % share == share - 1)
            MARK(MARK_PASS_END, now_ns + FILE_NS, now_ns + FILE_NS, 1, "", "");
        trace_writer_advance(rank->writer, now_ns);
    }
}

int main(int count, char **words)
{
    if (count != 5)
        return 2;
    int64_t ranks = strtol(words[2], NULL, 10);
    int64_t files = strtol(words[3], NULL, 10);
    int64_t turns = strtol(words[4], NULL, 10) / CALLS_PER_FILE / ranks + 1;
    for (int64_t number = 0; number < ranks && files >= ranks; number++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/rank%d.feed", words[1], (int)number);
        struct file_header header = {
            .recorder_id = (uint64_t)number + 1, .job_id = 1, .origin_unix_ns = 1};
        struct error error;
        int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
        struct rank rank = {trace_writer_open(descriptor, header, UINT64_MAX, &error), number,
                            1000 + number % RANKS_PER_HOST * 10};
        struct job_sums *sums = job_sums_new((struct path_finder){find_path, &rank});
        if (!rank.writer || !sums)
            abort();
        trace_writer_summarise(rank.writer, &sums->summariser, ranks);
        train(&rank, ranks, files, turns);
        bool ok = trace_writer_close(rank.writer,
                                     &(struct end_record){turns * FILE_NS, 0, NOT_KNOWN}, &error);
        job_sums_free(sums);
        map_free(&rank.ids);
        ARRAY_FREE(&rank.files);
        if (!ok)
            return 1;
    }
    return 0;
}
