/* A job from CaT's traces. */
#ifndef FEEDSCOPE_IMPORT_CAT_JOB_H
#define FEEDSCOPE_IMPORT_CAT_JOB_H

#include "base/json_value.h"
#include "import/cat/types.h"
#include "import/held.h"

struct cat_host {
    int64_t first_stamp, last_stamp;
    bool may_be_strace; /* every event looks like CatStrace's, whose stamps are the time of day */
};

struct cat_job {
    struct held_job held; /* with the hosts' own stamps until all are read */
    struct catalog *catalog;
    ARRAY(struct content_record) contents;
    ARRAY(struct cat_host) hosts; /* by recording */
    struct map recordings, processes, threads, fingerprints;
    struct map sockets; /* file ids plus one, by a hash of the two addresses */
    struct buffer message;
    uint32_t file_number; /* of the input that is being read */
    uint64_t unknown_events;
    bool has_scheme[SKETCH_CATSTRACE + 1];
};

/* A json_visitor whose context is the job. */
bool cat_add_event(void *context, const struct json_value *event, struct error *error);

/* Gives a transfer its fingerprint, and the job its sketch. */
bool cat_add_content(struct cat_job *job, const struct json_value *event,
                     struct operation *operation, struct error *error);

/* The value, but as a number if it is a string of plain decimal digits. It may be NULL. */
struct json_value cat_unquoted(const struct json_value *value);

/* Reads a whole number, which may be in quotes. An absent or null one leaves `*number` alone. */
bool cat_number(const struct json_value *object, const char *key, int64_t least, int64_t most,
                int64_t *number, struct error *error);

/* Reads `size` bytes from twice as many hexadecimal digits. */
bool cat_unhex(const struct json_value *value, uint8_t *bytes, size_t size);

#endif
