#include "trace/directory.h"

#include "base/file.h"
#include "base/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Hidden names are left out: copying through macOS adds a "._" twin of each file. */
static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static bool list(const char *directory, path_list *paths, size_t *others, struct error *error)
{
    struct dirent **entries;
    int count = scandir(directory, &entries, is_visible, versionsort);
    if (count < 0)
        return error_system(error, errno, "cannot list %s", directory);
    const char *slash = text_ends_with(directory, "/") ? "" : "/";
    bool ok = true;
    for (int i = 0; i < count; i++) {
        if (!text_ends_with(entries[i]->d_name, TRACE_EXTENSION)) {
            ++*others;
        } else if (ok) {
            char *path = NULL;
            ok = ARRAY_RESERVE(paths, paths->count + 1) &&
                 asprintf(&path, "%s%s%s", directory, slash, entries[i]->d_name) >= 0;
            if (ok)
                paths->items[paths->count++] = path;
        }
        free(entries[i]);
    }
    free((void *)entries);
    return ok || error_no_memory(error);
}

bool trace_directory_list(const char *directory, path_list *paths, struct error *error)
{
    size_t others = 0;
    return list(directory, paths, &others, error);
}

void path_list_free(path_list *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        free(paths->items[i]);
    ARRAY_FREE(paths);
}

bool trace_header_read(const char *path, struct file_header *header, enum header_state *state,
                       struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return error_system(error, errno, "cannot open %s", path);
    ssize_t size = file_read_at(descriptor, header, sizeof *header, 0);
    int failure = errno;
    close(descriptor);
    if (size < 0)
        return error_system(error, failure, "cannot read %s", path);
    bool marked = memcmp(header->magic, TRACE_MAGIC, MIN((size_t)size, sizeof header->magic)) == 0;
    *state = marked && size > 0 ? HEADER_DAMAGED : HEADER_FOREIGN;
    if (marked && size == sizeof *header && header->checksum == HEADER_CHECKSUM(header))
        *state = HEADER_WHOLE;
    else
        *header = (struct file_header){0};
    return true;
}

/* A file's name ends with its job's id, so that a recorder can tell before it has a header. */
static bool is_of_job(const char *path, uint64_t job_id)
{
    char ending[32];
    snprintf(ending, sizeof ending, "-%016" PRIx64 TRACE_EXTENSION, job_id);
    return text_ends_with(path, ending);
}

static bool is_of_rank(const char *path, const struct trace_identity *identity)
{
    char middle[32];
    size_t length = (size_t)snprintf(middle, sizeof middle, "-rank%" PRId32 "-", identity->rank);
    size_t after = sizeof "01234567-0123456789abcdef" TRACE_EXTENSION - 1;
    return is_of_job(path, identity->job_id) && strlen(path) >= length + after &&
           text_starts_with(path + strlen(path) - length - after, middle);
}

bool trace_directory_has_rank(const char *directory, const struct trace_identity *identity)
{
    path_list paths = {0};
    struct error ignored;
    bool found = false;
    trace_directory_list(directory, &paths, &ignored);
    for (size_t i = 0; i < paths.count; i++)
        found |= is_of_rank(paths.items[i], identity);
    path_list_free(&paths);
    return found;
}

static bool is_of_another_run(const char *path, const struct trace_place *place)
{
    const struct trace_identity *identity = &place->identity;
    return !is_of_job(path, identity->job_id) ||
           (identity->is_first_of_rank && is_of_rank(path, identity) &&
            strcmp(strrchr(path, '/'), strrchr(place->path, '/')) != 0);
}

static bool check_vacant(const struct trace_place *place, struct error *error)
{
    path_list paths = {0};
    size_t others = 0;
    bool ok = list(place->directory, &paths, &others, error);
    for (size_t i = 0; ok && i < paths.count; i++)
        if (is_of_another_run(paths.items[i], place))
            ok = error_set(error,
                           "%s holds another job's trace; choose another -o, or replace it "
                           "with --force",
                           place->directory);
    if (ok && others > 0 && paths.count == 1)
        ok = error_set(error,
                       "%s holds files that are no trace; choose another -o, or write "
                       "beside them with --force",
                       place->directory);
    path_list_free(&paths);
    return ok;
}

static bool make_directory(struct trace_place *place, struct error *error)
{
    place->made_directory = mkdir(place->directory, 0700) == 0;
    if (place->made_directory)
        return true;
    if (errno != EEXIST)
        return error_system(error, errno, "cannot create the trace directory %s", place->directory);
    struct stat status;
    return (stat(place->directory, &status) == 0 && S_ISDIR(status.st_mode)) ||
           error_set(error, "%s exists and is not a directory; choose another -o",
                     place->directory);
}

int trace_place_create(struct trace_place *place, const char *directory, const char *host,
                       const struct trace_identity *identity, bool force, struct error *error)
{
    *place = (struct trace_place){.directory = directory, .identity = *identity};
    if (!make_directory(place, error))
        return -1;
    char rank[24] = "";
    if (identity->rank >= 0)
        snprintf(rank, sizeof rank, "-rank%" PRId32, identity->rank);
    int length = snprintf(place->path, sizeof place->path,
                          "%s/%.*s%s-%08" PRIx32 "-%016" PRIx64 TRACE_EXTENSION, directory,
                          (int)strcspn(host, "/."), *host == '.' ? "" : host, rank,
                          (uint32_t)identity->recorder_id, identity->job_id);
    errno = ENAMETOOLONG;
    int descriptor = -1;
    if (length < (int)sizeof place->path)
        descriptor = open(place->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0) {
        error_format(error, errno, "cannot create a file in %s", directory);
        place->path[0] = '\0';
    } else if (force || check_vacant(place, error)) {
        /* Checking after creating means that of two jobs that race, at least one sees the other. */
        return descriptor;
    } else {
        close(descriptor);
    }
    trace_place_abandon(place);
    return -1;
}

void trace_place_evict_others(const struct trace_place *place)
{
    path_list paths = {0};
    struct error ignored;
    bool evicted = false;
    trace_directory_list(place->directory, &paths, &ignored);
    for (size_t i = 0; i < paths.count; i++) {
        struct file_header header;
        enum header_state state;
        struct stat status;
        if (is_of_another_run(paths.items[i], place) && stat(paths.items[i], &status) == 0 &&
            trace_header_read(paths.items[i], &header, &state, &ignored) &&
            (state != HEADER_FOREIGN || status.st_size == 0))
            evicted |= unlink(paths.items[i]) == 0;
    }
    char report[PATH_JOINED_MAX];
    snprintf(report, sizeof report, "%s/" TRACE_REPORT_NAME, place->directory);
    if (evicted)
        unlink(report);
    path_list_free(&paths);
}

void trace_place_abandon(const struct trace_place *place)
{
    if (place->path[0])
        unlink(place->path);
    if (place->made_directory)
        rmdir(place->directory);
}
