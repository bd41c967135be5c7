#include "import/profiles/profile.h"

#include "base/array.h"
#include "base/json_stream.h"
#include "base/path.h"
#include "base/text_file.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* In 1973. No profile lasts so long, and none is so old. */
#define EARLIEST_DATE_NS INT64_C(100000000000000000)

void profile_host_of(const char *path, const char *suffix, char host[256])
{
    const char *name = path_name(path);
    size_t length = text_ends_with(name, suffix) ? strlen(name) - strlen(suffix) : 0;
    snprintf(host, 256, "%.*s", (int)length, name);
}

static bool judge_element(void *context, const struct json_value *element, struct error *error)
{
    (void)error;
    *(bool *)context = json_as_string(json_member(element, "ph")) != NULL;
    return true;
}

bool profile_recognises(const char *path)
{
    static const char LIST[] = "\"traceEvents\"", PHASE[] = "\"ph\"";
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    if (text_ends_with(path, ".xplane.pb"))
        return true;
    /* A look at the start first, since another JSON file may be one huge element. */
    struct error ignored;
    struct text_file *file = text_file_open(path, &ignored);
    const char *piece = NULL;
    size_t size = 0;
    bool is_likely =
        file && text_file_next(file, &piece, &size, &ignored) && size > 0 &&
        (memmem(piece, size, LIST, strlen(LIST)) || memmem(piece, size, PHASE, strlen(PHASE)));
    text_file_close(file);
    bool is_profile = false;
    const struct json_stream stream = {judge_element, &is_profile, "traceEvents",
                                       .most_elements = 1};
    if (is_likely)
        json_stream_read(path, &stream, &ignored);
    return is_profile;
}

bool profile_has_likely_name(const char *path)
{
    return text_ends_with(path, ".json") || text_ends_with(path, ".json.gz") ||
           text_ends_with(path, ".xplane.pb");
}

static bool read_any(struct profile *profile, profile_visitor *visit, void *context,
                     struct error *error)
{
    return (text_ends_with(profile->path, ".pb") ? xplane_read : chrome_json_read)(profile, visit,
                                                                                   context, error);
}

static bool note_time(void *context, const struct profile_event *event, struct error *error)
{
    (void)error;
    struct profile *profile = context;
    if (event->has_time) {
        bool is_first = profile->timed_events++ == 0;
        profile->first_ns = is_first ? event->time_ns : MIN(profile->first_ns, event->time_ns);
        profile->last_ns = is_first ? event->time_ns : MAX(profile->last_ns, event->time_ns);
    }
    return true;
}

bool profile_survey(struct profile *profile, const char *path, struct error *error)
{
    *profile = (struct profile){path, .pid = -1, .rank = -1};
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(error, "%s is not a regular file, and a profile must be read twice", path);
    if (!read_any(profile, note_time, profile, error))
        return false;
    if (profile->base_ns < 0 || profile->base_ns > PROFILE_MOST_NS ||
        profile->base_ns + profile->last_ns > PROFILE_MOST_NS)
        return error_set(error, "%s is damaged: its times are out of range", path);
    profile->is_dated = profile->base_ns + profile->last_ns >= EARLIEST_DATE_NS;
    profile->base_ns = profile->is_dated ? profile->base_ns : 0;
    return true;
}

bool profile_visit(const struct profile *profile, profile_visitor *visit, void *context,
                   struct error *error)
{
    struct profile copy = *profile;
    return read_any(&copy, visit, context, error);
}
