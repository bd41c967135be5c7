#include "capture/recorder/trace_place.h"

#include "base/clock.h"
#include "system/made_folder.h"
#include "trace/side_files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define POLL_NS (20 * NS_PER_MS)
#define LOCK_NAME ".feedscope-lock"

enum { MOST_POLLS = 100 };

void trace_place_path(const struct trace_place *place, char path[PATH_JOINED_MAX])
{
    path_join(place->absolute, place->name, path);
}

/* A file's name is HOST[-jobSCHEDULER.REQUEUES][-rankN]-RECORDER-JOB.feed, so that other recorders
 * can tell whose it is before it has a header. */
struct name_parts {
    char scheduler[16], rank[24], job[32];
};

static struct name_parts parts_of(const struct trace_identity *identity)
{
    struct name_parts parts = {0};
    if (identity->scheduler_id[0])
        snprintf(parts.scheduler, sizeof parts.scheduler, "-job%08" PRIx32 ".",
                 (uint32_t)XXH3_64bits(identity->scheduler_id, strlen(identity->scheduler_id)));
    if (identity->rank >= 0)
        snprintf(parts.rank, sizeof parts.rank, "-rank%" PRId32, identity->rank);
    snprintf(parts.job, sizeof parts.job, "-%016" PRIx64 TRACE_EXTENSION, identity->job_id);
    return parts;
}

static void name_file(const struct trace_identity *identity, char name[NAME_MAX + 1])
{
    char host[HOST_NAME_MAX + 1] = "";
    char requeues[16] = "";
    gethostname(host, sizeof host - 1);
    struct name_parts parts = parts_of(identity);
    if (parts.scheduler[0])
        snprintf(requeues, sizeof requeues, "%" PRId32, identity->requeues);
    snprintf(name, NAME_MAX + 1, "%.*s%s%s%s-%08" PRIx32 "%s", (int)strcspn(host, "/."), host,
             parts.scheduler, requeues, parts.rank, (uint32_t)identity->recorder_id, parts.job);
}

static bool is_from_before_requeue(const struct trace_identity *identity, const char *path)
{
    struct name_parts parts = parts_of(identity);
    const char *found = parts.scheduler[0] ? strstr(path_name(path), parts.scheduler) : NULL;
    return found && strtol(found + strlen(parts.scheduler), NULL, 10) < identity->requeues;
}

bool trace_place_is_of_job(const struct trace_place *place, const char *path)
{
    return text_ends_with(path, parts_of(&place->identity).job) ||
           is_from_before_requeue(&place->identity, path);
}

bool trace_place_is_of_rank(const struct trace_place *place, const char *path)
{
    struct name_parts parts = parts_of(&place->identity);
    size_t ending = strlen(parts.rank) + strlen("-01234567") + strlen(parts.job);
    return strlen(path) >= ending && text_starts_with(path + strlen(path) - ending, parts.rank);
}

static bool predates_launcher(const struct trace_identity *identity, const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 &&
           (double)status.st_mtim.tv_sec + seconds_from_ns(status.st_mtim.tv_nsec) <
               seconds_from_ns(identity->launcher_start_unix_ns);
}

/* Whether the files with this job's id are those of an earlier run that had the same id. */
static bool holds_earlier_run(const struct trace_place *place, const path_list *paths)
{
    const struct trace_identity *identity = &place->identity;
    bool has_rank = false, has_old = false, has_new = false;
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        if (!trace_place_is_of_job(place, path) || is_from_before_requeue(identity, path))
            continue;
        has_rank |= trace_place_is_of_rank(place, path);
        if (identity->earlier_run_test == EARLIER_RUN_TOO_OLD && !has_new)
            *(predates_launcher(identity, path) ? &has_old : &has_new) = true;
    }
    return identity->earlier_run_test == EARLIER_RUN_SAME_RANK ? has_rank : has_old && !has_new;
}

enum occupant { NOBODY, THIS_JOB, EARLIER_RUN, ANOTHER_JOB };

static enum occupant find_occupant(const struct trace_place *place)
{
    path_list paths = {0};
    struct error ignored;
    trace_directory_list(place->absolute, &paths, &ignored);
    enum occupant occupant = paths.count == 0                   ? NOBODY
                             : holds_earlier_run(place, &paths) ? EARLIER_RUN
                                                                : THIS_JOB;
    for (size_t i = 0; i < paths.count; i++)
        if (!trace_place_is_of_job(place, paths.items[i]))
            occupant = ANOTHER_JOB;
    path_list_free(&paths);
    return occupant;
}

static void pause_briefly(void)
{
    nanosleep(&(struct timespec){.tv_nsec = POLL_NS}, NULL);
}

/* A node that replaces a lost one sees the trace as an old run's until the other nodes have
 * restarted. */
static enum occupant settle_occupant(const struct trace_place *place)
{
    enum occupant occupant = find_occupant(place);
    bool may_change = place->identity.earlier_run_test == EARLIER_RUN_TOO_OLD;
    for (int i = 0; may_change && occupant == EARLIER_RUN && i < MOST_POLLS; i++) {
        pause_briefly();
        occupant = find_occupant(place);
    }
    return occupant;
}

static bool holds_other_files(const struct trace_place *place)
{
    path_list paths = {0};
    size_t others = 0;
    struct error ignored;
    trace_directory_list_inside(place->absolute, &paths, &others, &ignored);
    path_list_free(&paths);
    return others > 0;
}

/* The code tells the causes apart, and is not part of the message. */
static bool refuse(const struct trace_place *place, int code, const char *why, struct error *error)
{
    error_format(error, 0, "%s %s", place->directory, why);
    error->code = code;
    return false;
}

static bool refuse_taken(const struct trace_place *place, struct error *error)
{
    return refuse(place, EEXIST, "holds another job's trace", error);
}

static void make_folder(struct trace_place *place, size_t length, mode_t mode)
{
    char folder[PATH_MAX];
    char marker[PATH_JOINED_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)length, place->absolute);
    if (mkdir(folder, mode) != 0)
        return;
    place->made_length = place->made_length ?: length;
    path_join(folder, MADE_FOLDER_MARKER, marker);
    mkdir(marker, 0777);
}

static bool make_directory(struct trace_place *place, struct error *error)
{
    const char *path = place->absolute;
    if (place->identity.is_unattended)
        for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
            make_folder(place, (size_t)(slash - path), 0777);
    make_folder(place, strlen(path), 0700);
    int failure = errno == EEXIST ? ENOENT : errno; /* a link to nothing */
    struct stat status;
    if (stat(path, &status) != 0)
        return error_system(error, failure, "cannot create the trace directory %s",
                            place->directory);
    return S_ISDIR(status.st_mode) ||
           refuse(place, ENOTDIR, "exists and is not a directory", error);
}

static bool set_directory(struct trace_place *place, const char *directory, struct error *error)
{
    place->made_length = 0;
    snprintf(place->directory, sizeof place->directory, "%s", directory);
    errno = directory[0] ? ENAMETOOLONG : ENOENT;
    return (directory[0] && trace_directory_absolute(directory, place->absolute) &&
            strlen(place->absolute) < PATH_MAX) ||
           error_system(error, errno, "cannot create the trace directory %s", directory);
}

static bool make_file(struct trace_place *place, int *descriptor, struct error *error)
{
    char path[PATH_JOINED_MAX];
    name_file(&place->identity, place->name);
    trace_place_path(place, path);
    *descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (*descriptor >= 0)
        return true;
    place->name[0] = '\0';
    return error_system(error, errno, "cannot create a file in %s", place->directory);
}

/* Of two jobs that find the directory empty at the same moment, one gets it for all of its ranks. A
 * lock that stays was left by a recorder that was killed. */
static bool make_first_file(struct trace_place *place, int *descriptor, struct error *error)
{
    char lock[PATH_JOINED_MAX];
    path_join(place->absolute, LOCK_NAME, lock);
    bool is_locked = false;
    for (int i = 0; i < MOST_POLLS; i++) {
        is_locked = mkdir(lock, 0700) == 0;
        if (is_locked || errno != EEXIST || find_occupant(place) != NOBODY)
            break;
        pause_briefly();
    }
    enum occupant occupant = find_occupant(place);
    bool ok =
        occupant <= THIS_JOB ? make_file(place, descriptor, error) : refuse_taken(place, error);
    if (is_locked || occupant == NOBODY)
        rmdir(lock);
    return ok;
}

/* With `descriptor` NULL only the directory is made. */
static bool take(struct trace_place *place, bool force, int *descriptor, struct error *error)
{
    enum occupant occupant = settle_occupant(place);
    place->replaces_earlier_run = force && occupant == EARLIER_RUN;
    if (!force && occupant > THIS_JOB)
        return refuse_taken(place, error);
    if (!force && occupant == NOBODY && !place->identity.is_unattended && holds_other_files(place))
        return refuse(place, ENOTEMPTY, "holds files that are not a trace", error);
    bool ok = make_directory(place, error) &&
              (!descriptor || (occupant == NOBODY && !force ? make_first_file
                                                            : make_file)(place, descriptor, error));
    if (!ok)
        trace_place_abandon(place);
    return ok;
}

/* Takes the first of STEM-job-ID.trace, STEM-job-ID-2.trace and so on that is not another job's. */
static bool take_numbered(struct trace_place *place, const char *stem, size_t stem_length,
                          bool force, int *descriptor, struct error *error)
{
    for (int number = 1;; number++) {
        char suffix[16] = "";
        char name[PATH_JOINED_MAX];
        if (number > 1)
            snprintf(suffix, sizeof suffix, "-%d", number);
        snprintf(name, sizeof name, "%.*s" TRACE_BESIDE_INFIX "%s%s" TRACE_DIRECTORY_EXTENSION,
                 (int)stem_length, stem, place->identity.label, suffix);
        if (set_directory(place, name, error) && take(place, force, descriptor, error))
            return true;
        if (error->code != EEXIST && access(name, F_OK) != 0)
            return false;
    }
}

static bool take_named_after_job(struct trace_place *place, bool force, int *descriptor,
                                 struct error *error)
{
    char stem[PATH_MAX];
    if (take_numbered(place, "feedscope", strlen("feedscope"), force, descriptor, error))
        return true;
    if (!place->is_elsewhere)
        place->why_elsewhere = *error;
    place->is_elsewhere = true;
    snprintf(stem, sizeof stem, "%s/feedscope", getenv("TMPDIR") ?: "/tmp");
    return take_numbered(place, stem, strlen(stem), false, descriptor, error);
}

static bool take_beside(struct trace_place *place, int *descriptor, struct error *error)
{
    char wanted[PATH_MAX];
    memcpy(wanted, place->directory, sizeof wanted);
    place->is_elsewhere = true;
    place->why_elsewhere = *error;
    size_t length = trace_name_stem_length(wanted);
    bool has_name = length > 0 && wanted[length - 1] != '.' && wanted[length - 1] != '/';
    return (has_name && take_numbered(place, wanted, length, false, descriptor, error)) ||
           take_named_after_job(place, false, descriptor, error);
}

static void add_advice(struct error *error)
{
    struct error cause = *error;
    const char *advice = cause.code == EEXIST      ? ", or replace it with --force"
                         : cause.code == ENOTEMPTY ? ", or write beside them with --force"
                                                   : "";
    error_format(error, 0, "%s; choose another -o%s", cause.message, advice);
}

int trace_place_create(struct trace_place *place, const char *wanted,
                       const struct trace_identity *identity, bool force, struct error *error)
{
    *place = (struct trace_place){.identity = *identity};
    int descriptor = -1;
    if (!wanted) {
        take_named_after_job(place, force, &descriptor, error);
    } else if (!set_directory(place, wanted, error) || !take(place, force, &descriptor, error)) {
        if (identity->is_unattended)
            take_beside(place, &descriptor, error);
        else
            add_advice(error);
    }
    return descriptor;
}

bool trace_place_remake(struct trace_place *place, struct error *error)
{
    char name[sizeof place->name];
    memcpy(name, place->name, sizeof name);
    place->name[0] = '\0';
    place->made_length = 0;
    place->identity.earlier_run_test = EARLIER_RUN_NONE;
    place->identity.is_unattended = true;
    bool ok = take(place, false, NULL, error) || take_beside(place, NULL, error);
    memcpy(place->name, name, sizeof name);
    return ok;
}

static bool is_of_another_run(const struct trace_place *place, const char *path)
{
    const struct trace_identity *identity = &place->identity;
    if (!trace_place_is_of_job(place, path))
        return true;
    if (is_from_before_requeue(identity, path) || strcmp(path_name(path), place->name) == 0)
        return false;
    return identity->earlier_run_test == EARLIER_RUN_SAME_RANK
               ? trace_place_is_of_rank(place, path)
               : place->replaces_earlier_run && predates_launcher(identity, path);
}

void trace_place_evict_others(const struct trace_place *place)
{
    static const char *const REPORTS[] = {TRACE_REPORT_NAME, TRACE_SECOND_REPORT_NAME};
    path_list paths = {0};
    path_list shelters = {0};
    struct error ignored;
    size_t others = 0;
    bool evicted = false;
    trace_directory_list_inside(place->absolute, &paths, &others, &ignored);
    trace_shelters_list(place->absolute, &shelters, &ignored);
    for (size_t i = 0; i < shelters.count; i++)
        trace_directory_list_inside(shelters.items[i], &paths, &others, &ignored);
    for (size_t i = 0; i < paths.count; i++) {
        struct file_header header;
        enum header_state state;
        struct stat status;
        if (is_of_another_run(place, paths.items[i]) && stat(paths.items[i], &status) == 0 &&
            trace_header_read(paths.items[i], &header, &state, &ignored) &&
            (state != HEADER_FOREIGN || status.st_size == 0)) {
            evicted |= unlink(paths.items[i]) == 0;
            side_files_remove(paths.items[i]);
        }
    }
    for (size_t i = 0; evicted && i < COUNT_OF(REPORTS); i++) {
        char report[PATH_JOINED_MAX];
        path_join(place->absolute, REPORTS[i], report);
        if (trace_is_own_report(report))
            unlink(report);
    }
    path_list_free(&shelters);
    path_list_free(&paths);
}

/* From the directory upwards. Folders are removed as far as `made_length`, unless that is 0. */
static void clear_upwards(const struct trace_place *place, size_t made_length)
{
    char folder[PATH_MAX];
    char marker[PATH_JOINED_MAX];
    snprintf(folder, sizeof folder, "%.*s", PATH_MAX - 1, place->absolute);
    for (char *slash; strlen(folder) >= made_length && (slash = strrchr(folder, '/'));
         *slash = '\0') {
        path_join(folder, MADE_FOLDER_MARKER, marker);
        rmdir(marker);
        if (made_length > 0)
            rmdir(folder);
    }
}

void trace_place_remove_markers(const struct trace_place *place)
{
    clear_upwards(place, 0);
}

void trace_place_abandon(const struct trace_place *place)
{
    char path[PATH_JOINED_MAX];
    trace_place_path(place, path);
    if (place->name[0])
        unlink(path);
    if (place->made_length > 0)
        clear_upwards(place, place->made_length);
}
