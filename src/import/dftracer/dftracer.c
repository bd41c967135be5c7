/* DFTracer's *.pfw and *.pfw.gz, one file for each process, as one job. */
#include "base/json_stream.h"
#include "content/fingerprint.h"
#include "import/dftracer/job.h"
#include "import/dftracer/search.h"
#include "import/importer.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static const char *const OMISSIONS[OMISSION_COUNT] = {
    [OMITTED_BARE] = "DFTracer gives their files and sizes only with DFTRACER_INC_METADATA=1",
    [OMITTED_AGGREGATED] = "DFTracer gives their files only with DFTRACER_ENABLE_AGGREGATION=0",
    [OMITTED_SIZELESS] = "DFTracer does not say how much a call such as fgets moved",
};

static void free_indexes(struct dftracer_job *job)
{
    names_free(&job->hashes);
    ARRAY_FREE(&job->texts);
    ARRAY_FREE(&job->paths);
    ARRAY_FREE(&job->processes);
    ARRAY_FREE(&job->hosts);
    ARRAY_FREE(&job->streams);
    map_free(&job->path_ids);
    map_free(&job->recording_ids);
    map_free(&job->process_ids);
    map_free(&job->thread_ids);
    map_free(&job->stream_ids);
}

static void free_job(struct provider *provider)
{
    struct dftracer_job *job = (struct dftracer_job *)provider;
    ARRAY_FREE(&job->held.operations);
    free(job);
}

static const char *text_of(const struct dftracer_job *job, uint32_t hash)
{
    return hash == DFTRACER_NONE ? NULL : job->texts.items[hash];
}

/* Gives each of the job's paths a file of the catalog. */
static bool name_files(struct dftracer_job *job, uint32_t *files)
{
    struct catalog *catalog = job->catalog;
    for (size_t i = 0; i < job->paths.count; i++) {
        struct dftracer_path path = job->paths.items[i];
        const char *text = text_of(job, path.hash);
        const char *base =
            path.directory == DFTRACER_NONE ? "" : catalog_path(catalog, files[path.directory]);
        char name[PATH_JOINED_MAX];
        if (!text || !*text) {
            snprintf(name, sizeof name, "(unnamed %.32s)", names_text(&job->hashes, path.hash));
        } else if (text[0] == '/' || base[0] == '/') {
            path_join(base, text, name);
            path_collapse(name);
        } else {
            snprintf(name, sizeof name, "%s", text);
        }
        if ((files[i] = catalog_add_file(catalog, name)) == NO_FILE)
            return false;
    }
    return true;
}

static void note_use(struct catalog_file *file, const struct operation *operation)
{
    if (operation->result < 0)
        return;
    file->flags |= operation->op == OP_READ          ? FILE_USED | FILE_READ
                   : operation->op == OP_WRITE       ? FILE_USED | FILE_WRITTEN
                   : operation->op == OP_MAP         ? FILE_USED | FILE_MAPPED
                   : operation->call == CALL_OPENDIR ? FILE_DIRECTORY
                                                     : 0;
    if (operation_bytes_moved(operation) > 0 && operation->offset >= 0)
        file->extent_bytes = MAX(file->extent_bytes, operation->offset + operation->result);
}

static bool place_operations(struct dftracer_job *job)
{
    struct catalog *catalog = job->catalog;
    uint32_t *files = calloc(job->paths.count + 1, sizeof *files);
    bool ok = files && name_files(job, files);
    for (size_t i = 0; ok && i < job->held.operations.count; i++) {
        struct operation *operation = &job->held.operations.items[i];
        operation->start_ns -= catalog->origin_unix_ns;
        operation->end_ns -= catalog->origin_unix_ns;
        operation->file = files[operation->file];
        operation->target = operation->target == NO_FILE ? NO_FILE : files[operation->target];
        note_use(&catalog->files.items[operation->file], operation);
    }
    free(files);
    return ok;
}

static void name_hosts(struct dftracer_job *job)
{
    struct catalog *catalog = job->catalog;
    catalog->origin_unix_ns = INT64_MAX;
    for (size_t i = 0; i < catalog->recordings.count; i++)
        catalog->origin_unix_ns =
            MIN(catalog->origin_unix_ns, catalog->recordings.items[i].start_ns);
    for (size_t i = 0; i < catalog->recordings.count; i++) {
        struct recording *recording = &catalog->recordings.items[i];
        recording->host = text_of(job, job->hosts.items[i]) ?: "";
        recording->end_ns = MAX(recording->end_ns - catalog->origin_unix_ns, 0);
        recording->start_ns = MIN(recording->start_ns - catalog->origin_unix_ns, recording->end_ns);
        held_finish_recording(recording);
    }
}

/* A worker has the rank of the process that started it. */
static int64_t rank_of(struct dftracer_job *job, const struct catalog_process *process)
{
    enum { MOST_GENERATIONS = 16 };
    for (int i = 0; i < MOST_GENERATIONS && process->rank == NOT_KNOWN; i++) {
        const uint64_t *parent = map_find(
            &job->process_ids, catalog_process_key(process->recording, process->parent_pid));
        if (!parent)
            break;
        process = &job->catalog->processes.items[*parent - 1];
    }
    return process->rank;
}

/* Only the program is taken from a command. DFTracer joins the arguments with semicolons, so a
 * secret that holds one could not be masked. */
static bool name_processes(struct dftracer_job *job)
{
    struct catalog *catalog = job->catalog;
    for (size_t i = 0; i < catalog->processes.count; i++) {
        struct catalog_process *process = &catalog->processes.items[i];
        const char *command = text_of(job, job->processes.items[i].command) ?: "";
        const char *program = catalog_keep_part(catalog, command, strcspn(command, "; "));
        if (!program)
            return false;
        process->name = path_name(program);
        process->rank = rank_of(job, process);
    }
    return true;
}

struct started_process {
    int64_t start_ns;
    uint32_t id;
    struct catalog_process process;
};

static int earliest_first(const void *left_process, const void *right_process)
{
    const struct started_process *left = left_process, *right = right_process;
    if (left->start_ns != right->start_ns)
        return left->start_ns < right->start_ns ? -1 : 1;
    return (left->id > right->id) - (left->id < right->id);
}

/* The analyses expect a parent before its workers, and the files come in any order. */
static bool sort_processes(const struct dftracer_job *job)
{
    struct catalog *catalog = job->catalog;
    uint32_t count = (uint32_t)catalog->processes.count;
    struct started_process *sorted = calloc(count + 1U, sizeof *sorted);
    uint32_t *new_ids = calloc(count + 1U, sizeof *new_ids);
    bool ok = sorted && new_ids;
    for (uint32_t i = 0; ok && i < count; i++)
        sorted[i] = (struct started_process){job->processes.items[i].start_ns, i,
                                             catalog->processes.items[i]};
    if (ok)
        qsort(sorted, count, sizeof *sorted, earliest_first);
    for (uint32_t i = 0; ok && i < count; i++) {
        catalog->processes.items[i] = sorted[i].process;
        new_ids[sorted[i].id] = i;
    }
    for (size_t i = 0; ok && i < catalog->threads.count; i++)
        catalog->threads.items[i].process = new_ids[catalog->threads.items[i].process];
    free(sorted);
    free(new_ids);
    return ok;
}

static bool describe(const struct dftracer_job *job)
{
    struct catalog *catalog = job->catalog;
    for (size_t i = 0; i < OMISSION_COUNT; i++)
        if (job->omitted[i] > 0 &&
            !catalog_add_gap(catalog,
                             (struct gap_record){GAP_LEFT_OUT, job->omitted[i], OMISSIONS[i]}))
            return false;
    return held_add_setting(catalog, "tracer", "dftracer") &&
           held_add_setting(catalog, "losses", "unknown") &&
           held_add_setting(catalog, "content", "none");
}

/* A file that is named twice counts once. */
static bool read_file(struct dftracer_job *job, const char *path, struct map *seen,
                      struct error *error)
{
    enum { MICROSECONDS = 3 };
    struct stat status;
    if (stat(path, &status) != 0)
        return error_system(error, errno, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return error_set(error, "%s is not a regular file", path);
    const uint64_t identity[] = {status.st_dev, status.st_ino};
    uint64_t *times = map_insert(seen, fingerprinter_best()->of_bytes(identity, sizeof identity));
    if (!times)
        return error_no_memory(error);
    if ((*times)++ > 0)
        return true;
    job->catalog->stored_bytes += (uint64_t)status.st_size;
    job->time_decimals = MICROSECONDS;
    job->host = DFTRACER_NONE;
    job->has_ended = false;
    const struct json_stream stream = {dftracer_add_event, job, .is_bracketed_lines = true};
    return json_stream_read(path, &stream, error) &&
           (job->has_ended ||
            catalog_add_gap(job->catalog, (struct gap_record){GAP_UNFINISHED_LOG, 0, path}) ||
            error_no_memory(error));
}

static bool check_not_empty(const struct dftracer_job *job, const char *path, struct error *error)
{
    if (job->held.operations.count > 0)
        return true;
    for (size_t i = 0; i < OMISSION_COUNT; i++)
        if (job->omitted[i] > 0)
            return error_set(error, "the calls in %s cannot be used: %s", path, OMISSIONS[i]);
    return error_set(error,
                     "%s holds no POSIX or STDIO call; DFTracer records those on files under "
                     "DFTRACER_DATA_DIR, and writes them when the process ends",
                     path);
}

static bool read_job(struct job_source *source, const char *const *paths, size_t count,
                     struct error *error)
{
    struct dftracer_job *job = held_job_add(source, sizeof *job, free_job);
    if (!job)
        return error_no_memory(error);
    job->catalog = &source->catalog;
    path_list files = {0};
    struct map seen = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = dftracer_list_files(paths[i], &files, error);
    for (size_t i = 0; ok && i < files.count; i++)
        ok = read_file(job, files.items[i], &seen, error);
    if ((ok = ok && check_not_empty(job, paths[0], error))) {
        name_hosts(job);
        ok = (name_processes(job) && sort_processes(job) && place_operations(job) &&
              held_job_arrange(&job->held, source) && describe(job)) ||
             error_no_memory(error);
    }
    map_free(&seen);
    path_list_free(&files);
    free_indexes(job);
    return ok;
}

const struct importer DFTRACER_IMPORTER = {"a DFTracer trace", dftracer_recognises, read_job};
