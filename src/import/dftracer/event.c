/* One line of DFTracer's: a name for a hash, a fact about a process, or a call. */
#include "import/dftracer/job.h"

#include <string.h>

#define MOST_NS (INT64_C(1) << 61)

enum phase { PHASE_OTHER, PHASE_COMPLETE, PHASE_SUMMED, PHASE_METADATA };

/* Letters until version 2.0, and numbers since. */
static enum phase phase_of(const struct json_value *value)
{
    if (!value || value->length != 1)
        return PHASE_OTHER;
    return strchr("X1", value->text[0])     ? PHASE_COMPLETE
           : strchr("CA23", value->text[0]) ? PHASE_SUMMED
           : strchr("M4", value->text[0])   ? PHASE_METADATA
                                            : PHASE_OTHER;
}

static const char *text_in(const struct json_value *object, const char *key)
{
    const struct json_value *value = json_member(object, key);
    return value ? value->text : "";
}

static bool find_hash(struct dftracer_job *job, const char *text, uint32_t *hash)
{
    *hash = names_intern(&job->hashes, text, strlen(text));
    return *hash != NAME_NONE && ARRAY_EXTEND(&job->texts, (size_t)*hash + 1);
}

/* The id that goes with a key. A new key gets `next`. */
static bool find_id(struct map *ids, uint64_t key, size_t next, uint32_t *id)
{
    uint64_t *slot = map_insert(ids, key);
    if (!slot)
        return false;
    *slot = *slot ?: next + 1;
    *id = (uint32_t)*slot - 1;
    return true;
}

bool dftracer_find_path(struct dftracer_job *job, uint32_t process, const struct json_value *hash,
                        uint32_t *path)
{
    struct dftracer_path found = {.directory = job->processes.items[process].directory};
    if (!find_hash(job, hash->text, &found.hash) ||
        !find_id(&job->path_ids, (uint64_t)found.directory << 32 | found.hash, job->paths.count,
                 path) ||
        !ARRAY_EXTEND(&job->paths, (size_t)*path + 1))
        return false;
    job->paths.items[*path] = found;
    return true;
}

static bool find_process(struct dftracer_job *job, int64_t pid, uint32_t *process)
{
    struct catalog *catalog = job->catalog;
    uint32_t recording;
    if (!find_id(&job->recording_ids, job->host, job->hosts.count, &recording))
        return false;
    if (recording == job->hosts.count) {
        if (!ARRAY_EXTEND(&job->hosts, recording + 1U) ||
            !ARRAY_EXTEND(&catalog->recordings, recording + 1U))
            return false;
        job->hosts.items[recording] = job->host;
        catalog->recordings.items[recording] = (struct recording){"", INT64_MAX};
    }
    if (!find_id(&job->process_ids, catalog_process_key(recording, pid), job->processes.count,
                 process))
        return false;
    if (*process < job->processes.count)
        return true;
    if (!ARRAY_EXTEND(&job->processes, *process + 1U) ||
        !ARRAY_EXTEND(&catalog->processes, *process + 1U))
        return false;
    job->processes.items[*process] =
        (struct dftracer_process){INT64_MAX, DFTRACER_NONE, DFTRACER_NONE};
    catalog->processes.items[*process] =
        (struct catalog_process){recording, pid, NOT_KNOWN, NOT_KNOWN, ""};
    return true;
}

static bool find_thread(struct dftracer_job *job, const struct json_value *event, uint32_t *thread,
                        struct error *error)
{
    struct catalog *catalog = job->catalog;
    const struct json_value *host = json_member(json_member(event, "args"), "hhash");
    int64_t pid = NOT_KNOWN, tid = 0;
    if (!json_as_int(json_member(event, "pid"), &pid) || pid < 0 || pid > INT32_MAX)
        return error_set(error, "the event has no \"pid\" that is a process's number");
    json_as_int(json_member(event, "tid"), &tid);
    tid = tid > 0 && tid <= INT32_MAX ? tid : NOT_KNOWN;
    uint32_t process;
    if ((host && !find_hash(job, host->text, &job->host)) || !find_process(job, pid, &process) ||
        !find_id(&job->thread_ids, catalog_process_key(process, tid), catalog->threads.count,
                 thread) ||
        !ARRAY_EXTEND(&catalog->threads, *thread + 1U))
        return error_no_memory(error);
    catalog->threads.items[*thread] = (struct catalog_thread){process, tid};
    return true;
}

static bool set_time_unit(struct dftracer_job *job, const char *unit, struct error *error)
{
    static const char *const UNITS[] = {"NS", "US", "MS", "SEC"};
    for (size_t i = 0; i < COUNT_OF(UNITS); i++) {
        if (strcmp(unit, UNITS[i]) == 0) {
            job->time_decimals = 3 * (int)i;
            return true;
        }
    }
    return error_set(error, "its times are in \"%.20s\", which is not NS, US, MS or SEC", unit);
}

static bool set_rank(struct dftracer_job *job, const struct json_value *event, const char *text,
                     struct error *error)
{
    char *end;
    long long rank = strtoll(text, &end, 10);
    uint32_t thread;
    if (end == text || *end || rank < 0 || rank > INT32_MAX - 2)
        return error_set(error, "\"%.20s\" is not a rank", text);
    if (!find_thread(job, event, &thread, error))
        return false;
    job->catalog->processes.items[job->catalog->threads.items[thread].process].rank = rank;
    return true;
}

static bool add_metadata(struct dftracer_job *job, const char *kind, const struct json_value *event,
                         struct error *error)
{
    const struct json_value *args = json_member(event, "args");
    const char *name = text_in(args, "name"), *value = text_in(args, "value");
    if (strcmp(kind, "CM") == 0 && strcmp(name, "time_metric") == 0)
        return set_time_unit(job, value, error);
    if (strcmp(kind, "PR") == 0 && strcmp(name, "rank") == 0)
        return set_rank(job, event, value, error);
    if (strcmp(kind, "FH") != 0 && strcmp(kind, "HH") != 0 && strcmp(kind, "SH") != 0)
        return true;
    uint32_t hash;
    if (!find_hash(job, value, &hash) ||
        !(job->texts.items[hash] = catalog_keep(job->catalog, name)))
        return error_no_memory(error);
    if (kind[0] == 'H')
        job->host = hash;
    return true;
}

static bool start_process(struct dftracer_job *job, uint32_t id, const struct json_value *args)
{
    struct dftracer_process *process = &job->processes.items[id];
    const struct json_value *directory = json_member(args, "cwd");
    const struct json_value *command = json_member(args, "cmd_hash");
    int64_t parent = NOT_KNOWN;
    if (json_as_int(json_member(args, "ppid"), &parent) && parent >= 0 && parent <= INT32_MAX)
        job->catalog->processes.items[id].parent_pid = parent;
    return (!directory || dftracer_find_path(job, id, directory, &process->directory)) &&
           (!command || find_hash(job, command->text, &process->command));
}

static bool read_times(const struct dftracer_job *job, const struct json_value *event,
                       struct operation *operation, struct error *error)
{
    int64_t duration_ns = 0;
    if (!json_as_scaled(json_member(event, "ts"), job->time_decimals, &operation->start_ns) ||
        !json_as_scaled(json_member(event, "dur"), job->time_decimals, &duration_ns) ||
        operation->start_ns < 0 || duration_ns < 0 || operation->start_ns > MOST_NS ||
        duration_ns > MOST_NS - operation->start_ns)
        return error_set(error, "\"ts\" and \"dur\" are not a time and a duration");
    operation->end_ns = operation->start_ns + duration_ns;
    return true;
}

bool dftracer_add_event(void *context, const struct json_value *event, struct error *error)
{
    struct dftracer_job *job = context;
    const char *name = text_in(event, "name"), *category = text_in(event, "cat");
    const struct json_value *args = json_member(event, "args");
    bool is_call = strcmp(category, "POSIX") == 0 || strcmp(category, "STDIO") == 0;
    if (!json_member(event, "ph"))
        return error_set(error, "this is not one of DFTracer's events: it has no \"ph\"");
    enum phase phase = phase_of(json_member(event, "ph"));
    if (phase == PHASE_METADATA)
        return add_metadata(job, name, event, error);
    if (phase == PHASE_SUMMED && is_call) {
        int64_t count = 1;
        json_as_int(json_member(args, "dft_cnt"), &count);
        job->omitted[OMITTED_AGGREGATED] = add_capped(job->omitted[OMITTED_AGGREGATED], count);
    }
    if (phase != PHASE_COMPLETE)
        return true;

    struct operation operation = {.offset = NO_OFFSET, .target = NO_FILE};
    if (!read_times(job, event, &operation, error) ||
        !find_thread(job, event, &operation.thread, error))
        return false;
    struct catalog *catalog = job->catalog;
    uint32_t process = catalog->threads.items[operation.thread].process;
    struct recording *recording =
        &catalog->recordings.items[catalog->processes.items[process].recording];
    job->processes.items[process].start_ns =
        MIN(job->processes.items[process].start_ns, operation.start_ns);
    recording->start_ns = MIN(recording->start_ns, operation.start_ns);
    recording->end_ns = MAX(recording->end_ns, operation.end_ns);
    if (is_call)
        return dftracer_add_call(job, name, args, operation, error);
    if (strcmp(category, "dftracer") != 0)
        return true;
    job->has_ended |= strcmp(name, "end") == 0;
    return strcmp(name, "start") != 0 || start_process(job, process, args) ||
           error_no_memory(error);
}
