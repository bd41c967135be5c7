#include "query/survey/survey.h"

#include "analysis/epochs/sampled_offsets.h"
#include "base/clock.h"
#include "base/file.h"
#include "query/input.h"
#include "trace/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A survey may take a hundredth of the job's time, within these bounds. */
#define LEAST_PATIENCE_NS (3 * NS_PER_SECOND)
#define MOST_PATIENCE_NS (10 * NS_PER_SECOND)

/* Each part is sent with its size first, so that a truncated one can be detected. */
static void send_part(int out, struct buffer *records, bool is_whole)
{
    uint64_t size = records->size;
    if (is_whole && !records->failed && size > 0 && file_write_all(out, &size, sizeof size))
        file_write_all(out, records->bytes, records->size);
    buffer_free(records);
    *records = (struct buffer){0};
}

/* The trace has nothing of the files that its filter left out, so they cannot count as unopened. */
static bool rebuild_filter(struct filter *filter, const struct catalog *catalog)
{
    struct filter_options options = {0};
    struct error ignored;
    bool ok = true;
    for (size_t i = 0; ok && i < catalog->settings.count; i++) {
        const struct catalog_setting *setting = &catalog->settings.items[i];
        text_list *list = strcmp(setting->key, "include") == 0     ? &options.include
                          : strcmp(setting->key, "exclude") == 0   ? &options.exclude
                          : strcmp(setting->key, "whitelist") == 0 ? &options.whitelists
                                                                   : NULL;
        if (!list || setting->recording != 0)
            continue;
        if ((ok = ARRAY_EXTEND(list, list->count + 1)))
            list->items[list->count - 1] = setting->value;
    }
    ok = ok && filter_build(filter, &options, NULL, &ignored);
    ARRAY_FREE(&options.include);
    ARRAY_FREE(&options.exclude);
    ARRAY_FREE(&options.whitelists);
    return ok;
}

static int deepest_first(const void *left, const void *right)
{
    size_t one = ((const struct file_set *)left)->root_length;
    size_t other = ((const struct file_set *)right)->root_length;
    return (one < other) - (one > other);
}

/* Deep folders come first, since one near the root may take all the available time. */
static void list_file_sets(int out, const struct catalog *catalog, const bool *is_read)
{
    struct file_sets sets;
    struct filter filter = {0};
    struct buffer records = {0};
    if (file_sets_find(&sets, catalog, is_read) && sets.list.count > 0 &&
        rebuild_filter(&filter, catalog)) {
        qsort(sets.list.items, sets.list.count, sizeof(struct file_set), deepest_first);
        for (size_t i = 0; i < sets.list.count; i++) {
            const struct file_set *set = &sets.list.items[i];
            if (!file_set_stands_alone(set) && set->root_length > 0)
                send_part(out, &records,
                          survey_list_file_set(&records, catalog, &sets, set, &filter));
        }
    }
    filter_free(&filter);
    file_sets_free(&sets);
}

static bool is_full(const struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->gaps.count; i++)
        if (catalog->gaps.items[i].cause == GAP_SIZE_LIMIT)
            return true;
    return false;
}

static void survey(int out, const char *trace, int64_t deadline_ns)
{
    struct job_input input;
    struct error ignored;
    const struct catalog *catalog = &input.source.catalog;
    bool *is_read = job_input_open(&input, &trace, 1, &SELECT_QUICKLY, &ignored)
                        ? calloc(catalog->files.count + 1, sizeof *is_read)
                        : NULL;
    if (is_read) {
        for (uint32_t file = 0; file < catalog->files.count; file++)
            is_read[file] =
                is_dataset_file(&input.selection, file) &&
                (catalog->files.items[file].flags & (FILE_READ | FILE_OBJECT)) == FILE_READ;
        list_file_sets(out, catalog, is_read);
        struct buffer records = {0};
        if (!is_full(catalog))
            send_part(out, &records, survey_index_shards(&records, catalog, is_read, deadline_ns));
    }
    free(is_read);
    job_input_close(&input);
}

/* True if the other end was closed in time. */
static bool receive(int in, struct buffer *received, int64_t deadline_ns)
{
    uint8_t block[1 << 16];
    for (int64_t left_ns; (left_ns = deadline_ns - clock_monotonic_ns()) > 0;) {
        if (poll(&(struct pollfd){in, POLLIN}, 1, (int)(left_ns / NS_PER_MS) + 1) <= 0)
            continue;
        ssize_t got = read(in, block, sizeof block);
        if (got == 0 || (got < 0 && errno != EINTR))
            return got == 0;
        buffer_put(received, block, (size_t)MAX(got, 0));
    }
    return false;
}

static void append_parts(const char *recorder_file, const struct buffer *received)
{
    struct cursor in = cursor_over(received->bytes, received->size);
    struct buffer records = {0};
    while (in.left > 0) {
        struct cursor part = cursor_split(&in, cursor_u64(&in));
        if (!in.failed && records.size + part.left <= CHUNK_MAX_SECTION_BYTES / 2)
            buffer_put(&records, part.next, part.left);
    }
    if (records.size > 0)
        trace_append_records(recorder_file, &records);
    buffer_free(&records);
}

void dataset_survey_add(const char *trace, const char *recorder_file, int64_t job_ns)
{
    int64_t deadline_ns =
        clock_monotonic_ns() + MIN(MAX(job_ns / 100, LEAST_PATIENCE_NS), MOST_PATIENCE_NS);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    pid_t child = fork();
    if (child == 0) {
        /* If it hangs, it must not keep the job's output open. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(ends[0]);
        for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
            close(descriptor);
        survey(ends[1], trace, deadline_ns);
        _exit(0);
    }
    close(ends[1]);
    if (child > 0) {
        struct buffer received = {0};
        bool has_ended = receive(ends[0], &received, deadline_ns);
        if (!has_ended)
            kill(child, SIGKILL);
        waitpid(child, NULL, has_ended ? 0 : WNOHANG);
        append_parts(recorder_file, &received);
        buffer_free(&received);
    }
    close(ends[0]);
}
