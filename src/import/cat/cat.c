/* CaT's traces: a tracer's lines or a solver's array, in any number of files. */
#include "base/clock.h"
#include "base/json_stream.h"
#include "base/text_file.h"
#include "base/units.h"
#include "import/cat/job.h"
#include "import/importer.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#define DAY_MICROSECONDS INT64_C(86400000000)
#define MOST_SPAN_NS (INT64_C(1) << 60)
/* The year 2001. A smaller stamp counts from the host's boot. */
#define LEAST_UNIX_NS (INT64_C(1000000000) * NS_PER_SECOND)
/* A host that starts this long after the others have ended must have an unrelated clock. */
#define MOST_PAUSE_NS (60 * NS_PER_SECOND)

static bool judge_element(void *context, const struct json_value *element, struct error *error)
{
    (void)error;
    int marks = !!json_member(element, "timestamp") + !!json_member(element, "thread") +
                !!json_member(element, "type") +
                !!json_member(json_member(element, "data"), "host");
    *(bool *)context = marks >= 3 || (json_member(element, "type") && marks == 2);
    return true;
}

static bool has_key(const char *piece, size_t size, const char *key)
{
    return memmem(piece, size, key, strlen(key)) != NULL;
}

static bool recognises(const char *path)
{
    struct stat status;
    struct error error;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    struct text_file *file = text_file_open(path, &error);
    const char *piece = NULL;
    size_t size = 0;
    bool is_text = file && text_file_next(file, &piece, &size, &error) && size > 0 &&
                   !memchr(piece, '\0', size);
    bool is_cat =
        is_text && has_key(piece, size, "\"timestamp\"") && has_key(piece, size, "\"type\"");
    text_file_close(file);
    /* The first element decides, unless it is damaged. */
    struct json_stream stream = {judge_element, &is_cat, .most_elements = 1};
    if (is_text)
        json_stream_read(path, &stream, &error);
    return is_cat;
}

static bool read_contents(struct provider *provider, struct job_source *source,
                          timed_record_visitor *visit, void *context, struct error *error)
{
    (void)source;
    const struct cat_job *job = (const struct cat_job *)provider;
    for (size_t i = 0; i < job->contents.count; i++)
        if (!visit(context, 0, &(struct record){RECORD_CONTENT, .content = job->contents.items[i]},
                   error))
            return false;
    return true;
}

static void free_indexes(struct cat_job *job)
{
    ARRAY_FREE(&job->hosts);
    map_free(&job->recordings);
    map_free(&job->processes);
    map_free(&job->threads);
    map_free(&job->fingerprints);
    map_free(&job->sockets);
    buffer_free(&job->message);
}

static void free_job(struct provider *provider)
{
    struct cat_job *job = (struct cat_job *)provider;
    free_indexes(job);
    ARRAY_FREE(&job->held.operations);
    ARRAY_FREE(&job->contents);
    free(job);
}

/* CatStrace's stamps are microseconds since midnight. A trace that touches both the first and the
 * last hour of the day ran over midnight. */
static int64_t stamp_ns(const struct cat_host *host, int64_t stamp)
{
    const int64_t hour = DAY_MICROSECONDS / 24;
    if (!host->may_be_strace || host->last_stamp >= DAY_MICROSECONDS)
        return stamp;
    bool is_next_day = host->first_stamp < hour && host->last_stamp > DAY_MICROSECONDS - hour &&
                       stamp < DAY_MICROSECONDS / 2;
    return (stamp + (is_next_day ? DAY_MICROSECONDS : 0)) * NS_PER_US;
}

static int compare_starts(const void *left, const void *right)
{
    int64_t a = (*(const struct recording *const *)left)->start_ns;
    int64_t b = (*(const struct recording *const *)right)->start_ns;
    return (a > b) - (a < b);
}

/* Clocks that count from each host's boot may be months apart. Those hosts start together. */
static bool set_clocks(struct catalog *catalog, struct error *error)
{
    size_t count = catalog->recordings.count;
    struct recording **by_start = (struct recording **)calloc(count, sizeof *by_start);
    if (!by_start)
        return error_no_memory(error);
    for (size_t i = 0; i < count; i++)
        by_start[i] = &catalog->recordings.items[i];
    qsort((void *)by_start, count, sizeof *by_start, compare_starts);
    int64_t zero_ns = by_start[0]->start_ns, end_ns = zero_ns;
    catalog->origin_unix_ns = zero_ns >= LEAST_UNIX_NS ? zero_ns : 0;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        struct recording *recording = by_start[i];
        if (recording->start_ns - end_ns > MOST_PAUSE_NS)
            zero_ns = recording->start_ns;
        end_ns = MAX(end_ns, recording->end_ns);
        recording->clock_lead_ns = zero_ns - catalog->origin_unix_ns;
        recording->start_ns -= zero_ns;
        recording->end_ns -= zero_ns;
        held_finish_recording(recording);
        ok = recording->end_ns <= MOST_SPAN_NS ||
             error_set(error, "the timestamps of host %s are over 36 years apart", recording->host);
    }
    free((void *)by_start);
    return ok;
}

static bool arrange(struct cat_job *job, struct job_source *source, struct error *error)
{
    struct catalog *catalog = job->catalog;
    struct operation *operations = job->held.operations.items;
    for (size_t i = 0; i < catalog->recordings.count; i++)
        catalog->recordings.items[i].start_ns = INT64_MAX;
    for (size_t i = 0; i < job->held.operations.count; i++) {
        uint32_t id = catalog_process_of(catalog, operations[i].thread)->recording;
        struct recording *recording = &catalog->recordings.items[id];
        operations[i].start_ns = stamp_ns(&job->hosts.items[id], operations[i].start_ns);
        operations[i].end_ns = MAX(operations[i].end_ns, operations[i].start_ns);
        recording->start_ns = MIN(recording->start_ns, operations[i].start_ns);
        recording->end_ns = MAX(recording->end_ns, operations[i].end_ns);
    }
    if (!set_clocks(catalog, error))
        return false;
    for (size_t i = 0; i < job->held.operations.count; i++) {
        uint32_t id = catalog_process_of(catalog, operations[i].thread)->recording;
        int64_t zero_ns = catalog->origin_unix_ns + catalog->recordings.items[id].clock_lead_ns;
        operations[i].start_ns -= zero_ns;
        operations[i].end_ns -= zero_ns;
    }
    return held_job_arrange(&job->held, source) || error_no_memory(error);
}

static bool describe(const struct cat_job *job)
{
    struct catalog *catalog = job->catalog;
    bool has_text = false;
    for (size_t i = 0; i < job->contents.count; i++)
        has_text |= job->contents.items[i].text[0] != '\0';
    bool has_durations = false;
    for (size_t i = 0; i < job->held.operations.count; i++)
        has_durations |= !(job->held.operations.items[i].flags & OPERATION_UNTIMED);
    const bool *has = job->has_scheme;
    int schemes = has[SKETCH_FEEDSCOPE] + has[SKETCH_CATBPF] + has[SKETCH_CATSTRACE];
    char skipped[160];
    snprintf(skipped, sizeof skipped, "left out %s of a type that CaT's tracers do not write",
             units_plural(job->unknown_events, "event").text);
    return held_add_setting(catalog, "tracer", "cat") &&
           held_add_setting(catalog, "losses", "unknown") &&
           held_add_setting(catalog, "content",
                            has_text                  ? "text"
                            : schemes                 ? "similar"
                            : job->fingerprints.count ? "hash"
                                                      : "none") &&
           (has_durations || held_add_setting(catalog, "durations", "unknown")) &&
           (!job->unknown_events || held_add_setting(catalog, "warning", skipped)) &&
           (schemes < 2 ||
            held_add_setting(
                catalog, "warning",
                "CatBpf's signatures, CatStrace's and kept text cannot be compared with "
                "each other, so content is followed only within each kind"));
}

static bool is_repeated(const char *const *paths, size_t index, const struct stat *status)
{
    struct stat earlier;
    for (size_t i = 0; i < index; i++)
        if (stat(paths[i], &earlier) == 0 && earlier.st_dev == status->st_dev &&
            earlier.st_ino == status->st_ino)
            return true;
    return false;
}

static bool read_job(struct job_source *source, const char *const *paths, size_t count,
                     struct error *error)
{
    struct cat_job *job = held_job_add(source, sizeof *job, free_job);
    if (!job)
        return error_no_memory(error);
    job->held.provider.read_timed_records = read_contents;
    job->catalog = &source->catalog;
    for (struct stat status; job->file_number < count; job->file_number++) {
        const char *path = paths[job->file_number];
        if (stat(path, &status) != 0)
            return error_system(error, errno, "cannot read %s", path);
        if (is_repeated(paths, job->file_number, &status))
            continue;
        source->catalog.stored_bytes += (uint64_t)status.st_size;
        if (!json_stream_read(path, &(struct json_stream){cat_add_event, job}, error))
            return false;
    }
    if (job->held.operations.count == 0)
        return error_set(error, "%s holds no event of a type that CaT's tracers write", paths[0]);
    bool ok = arrange(job, source, error) && (describe(job) || error_no_memory(error));
    free_indexes(job);
    return ok;
}

const struct importer CAT_IMPORTER = {"a CaT trace", recognises, read_job};
