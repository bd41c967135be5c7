#include "export/profiles.h"

#include "base/clock.h"
#include "base/own_file.h"
#include "base/path.h"
#include "base/units.h"
#include "query/find_files.h"

#include <unistd.h>

/* PyTorch's export_chrome_trace takes any name. An earlier export that lies beside the profiles has
 * their events already. */
static bool is_profile_by_content(const char *path)
{
    return profile_has_likely_name(path) && profile_recognises(path) && !own_file_may_replace(path);
}

/* Some releases of TensorFlow save the same events twice, and the *.xplane.pb says more. */
static bool is_profile(const char *path)
{
    static const char OLD[] = ".trace.json.gz";
    char twin[PATH_MAX + sizeof OLD];
    if (!text_ends_with(path, OLD))
        return text_ends_with(path, ".xplane.pb") || text_ends_with(path, ".trace.json") ||
               is_profile_by_content(path);
    snprintf(twin, sizeof twin, "%.*s.xplane.pb", (int)(strlen(path) - strlen(OLD)), path);
    return access(twin, F_OK) != 0;
}

/* One may have its domain and the other not. */
static bool is_same_host(const char *left, const char *right)
{
    size_t shared = MIN(strlen(left), strlen(right));
    return shared > 0 && strncmp(left, right, shared) == 0 &&
           (left[shared] == right[shared] || left[shared] == '.' || right[shared] == '.');
}

/* A profile that does not name its process or rank gets its host's rank, if the host has only
 * one. */
static void find_owner(struct placed_profile *placed, const struct catalog *catalog)
{
    const struct profile *profile = &placed->profile;
    int64_t host_rank = NOT_KNOWN;
    bool has_many_ranks = false, has_many_processes = false;
    for (size_t i = 0; i < catalog->processes.count; i++) {
        const struct catalog_process *process = &catalog->processes.items[i];
        const char *host = catalog->recordings.items[process->recording].host;
        bool is_here = is_same_host(host, profile->host);
        if (is_here && process->rank != NOT_KNOWN) {
            has_many_ranks |= host_rank != NOT_KNOWN && host_rank != process->rank;
            host_rank = process->rank;
        }
        placed->host = is_here ? host : placed->host;
        if (profile->pid < 0 || process->pid != profile->pid || (!is_here && *profile->host) ||
            (profile->rank >= 0 && process->rank >= 0 && process->rank != profile->rank))
            continue;
        has_many_processes |= placed->process && placed->process->recording != process->recording;
        placed->process = process;
    }
    placed->process = has_many_processes ? NULL : placed->process;
    placed->rank = profile->rank >= 0 ? profile->rank
                   : placed->process  ? placed->process->rank
                   : has_many_ranks   ? NOT_KNOWN
                                      : host_rank;
}

/* Without a job, time starts with the earliest profile. A base that is near its events is kept, so
 * that merging an export again does not move it. */
static int64_t find_origin(const struct profile_set *set, const struct catalog *catalog)
{
    int64_t origin_ns = 0;
    if (catalog->recordings.count > 0)
        return MIN(MAX(catalog->origin_unix_ns, 0), PROFILE_MOST_NS);
    for (size_t i = 0; i < set->placed.count; i++) {
        const struct profile *profile = &set->placed.items[i].profile;
        bool is_near = profile->first_ns >= 0 && profile->first_ns < 86400 * NS_PER_SECOND;
        int64_t start_ns = MAX(profile->base_ns + (is_near ? 0 : profile->first_ns), 1);
        if (profile->is_dated && (origin_ns == 0 || start_ns < origin_ns))
            origin_ns = start_ns;
    }
    return origin_ns;
}

static void set_clocks(struct profile_set *set, const struct catalog *catalog, int64_t job_shift_ns,
                       const struct answer_sink *sink)
{
    int64_t origin_ns = find_origin(set, catalog), job_ns = catalog_duration_ns(catalog);
    bool has_job = catalog->recordings.count > 0;
    size_t undated = 0;
    set->shift_ns = job_shift_ns;
    for (size_t i = 0; i < set->placed.count; i++) {
        struct placed_profile *placed = &set->placed.items[i];
        const struct profile *profile = &placed->profile;
        bool is_aligned = profile->is_dated && origin_ns > 0;
        int64_t start_ns = is_aligned          ? origin_ns - profile->base_ns
                           : profile->is_dated ? profile->first_ns
                                               : 0;
        placed->offset_ns = -start_ns - job_shift_ns;
        int64_t first_ns = profile->first_ns + placed->offset_ns;
        int64_t last_ns = profile->last_ns + placed->offset_ns;
        /* Perfetto drops what has a negative time. */
        set->shift_ns = MAX(set->shift_ns, MAX(-first_ns, 0));
        set->last_ns = MAX(set->last_ns, last_ns);
        if (!is_aligned && undated++ == 0 && job_shift_ns == 0 && (has_job || origin_ns > 0))
            answer_warn(sink,
                        "%s and the job have no clock in common, so they start together; "
                        "--shift moves the job",
                        profile->path);
        if (is_aligned && has_job && (last_ns < 0 || first_ns > job_ns))
            answer_warn(
                sink, "%s is from %s %s the job: it comes from another run, or the clocks differ",
                profile->path,
                units_seconds(seconds_from_ns(last_ns < 0 ? -last_ns : first_ns - job_ns)).text,
                last_ns < 0 ? "before" : "after");
    }
    set->zero_unix_ns = origin_ns > 0 ? origin_ns + job_shift_ns - set->shift_ns : 0;
}

bool profiles_place(struct profile_set *set, const word_list *paths,
                    const struct selection *selection, int64_t job_shift_ns,
                    const struct answer_sink *sink, struct error *error)
{
    *set = (struct profile_set){0};
    if (paths->count > 0 &&
        !find_files(&set->inputs, paths, is_profile,
                    "*.xplane.pb, and no profile in a *.json or *.json.gz", error))
        return false;
    if (!ARRAY_RESERVE(&set->placed, set->inputs.files.count))
        return error_no_memory(error);
    for (size_t i = 0; i < set->inputs.files.count; i++) {
        struct placed_profile placed = {0};
        if (!profile_survey(&placed.profile, set->inputs.files.items[i].path, error))
            return false;
        find_owner(&placed, selection->catalog);
        if (placed.profile.timed_events == 0)
            answer_warn(sink, "%s has no events", placed.profile.path);
        else if (selection->rank == ANY_VALUE || placed.rank == NOT_KNOWN ||
                 placed.rank == selection->rank)
            set->placed.items[set->placed.count++] = placed;
    }
    set_clocks(set, selection->catalog, job_shift_ns, sink);
    return true;
}

void profiles_free(struct profile_set *set)
{
    inputs_free(&set->inputs);
    ARRAY_FREE(&set->placed);
}
