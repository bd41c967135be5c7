/* A framework's profile as events in Chrome's trace format: TensorFlow's *.xplane.pb, and the JSON
 * traces of TensorBoard, PyTorch and feedscope itself. */
#ifndef FEEDSCOPE_IMPORT_PROFILES_PROFILE_H
#define FEEDSCOPE_IMPORT_PROFILES_PROFILE_H

#include "base/error.h"
#include "base/json_value.h"

/* No time in a profile is beyond this, either way, so that a few can be added up. */
#define PROFILE_MOST_NS (INT64_MAX / 3)

struct profile {
    const char *path;
    char host[256];    /* or "" */
    int64_t pid, rank; /* of the process that made it; each may be -1 */
    int64_t base_ns;   /* added to its events' times, it gives Unix time if it `is_dated` */
    bool is_dated;     /* older TensorFlow counts from a start that it does not tell */
    uint64_t timed_events;
    int64_t first_ns, last_ns; /* their starts */
};

/* It lasts only for the call. */
struct profile_event {
    const char *process, *thread; /* the profile's own ids, as text */
    bool has_time;                /* otherwise it is about a process or a thread */
    int64_t time_ns;
    const struct json_value *fields; /* an object; its "pid", "tid" and "ts" are superseded */
};

typedef bool profile_visitor(void *context, const struct profile_event *event, struct error *error);

/* Whether it is a regular file that starts as a JSON profile does, or is named as TensorFlow's. */
bool profile_recognises(const char *path);

/* Whether a file of that name in a folder is worth a look. */
bool profile_has_likely_name(const char *path);

/* Reads the file through once, to fill in `profile`. The path is borrowed. */
bool profile_survey(struct profile *profile, const char *path, struct error *error);

bool profile_visit(const struct profile *profile, profile_visitor *visit, void *context,
                   struct error *error);

/* The host that TensorBoard names a file for, or "" if the name does not end with `suffix`. */
void profile_host_of(const char *path, const char *suffix, char host[256]);

/* The rest is for the formats. Each fills in the host, the ids and the base, as far as it can. */
bool xplane_read(struct profile *profile, profile_visitor *visit, void *context,
                 struct error *error);
bool chrome_json_read(struct profile *profile, profile_visitor *visit, void *context,
                      struct error *error);

#endif
