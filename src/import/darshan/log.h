/* One log file: its header, which says where the regions are, and its record of the job. */
#ifndef FEEDSCOPE_IMPORT_DARSHAN_LOG_H
#define FEEDSCOPE_IMPORT_DARSHAN_LOG_H

#include "import/darshan/modules.h"
#include "import/darshan/unpack.h"

enum { DARSHAN_SIGNATURE_BYTES = 16, DARSHAN_METADATA_BYTES = 1024 };

struct darshan_region {
    uint64_t offset, size;
    uint32_t version;
    bool is_partial; /* the module ran out of memory, and went on without new records */
};

struct darshan_log {
    const char *path; /* borrowed */
    struct buffer content;
    int version; /* 341 for "3.41" */
    bool is_big_endian;
    enum darshan_packing packing;
    struct darshan_region names, modules[MOST_MODULES];

    int64_t uid, job_id, ranks;
    int64_t start_unix_ns;
    int64_t duration_ns; /* NOT_KNOWN if the job never finished its log */
    char *metadata;      /* lines of KEY=VALUE */
    char *command;       /* followed by a line of TYPE, tab and PATH for each mount */
};

/* Whether a file that starts so is meant to be a log, of any version. */
bool darshan_log_has_signature(struct cursor start);

/* Loads the file and checks its header. The log is closed whether or not this succeeds. */
bool darshan_log_open(struct darshan_log *log, const char *path, struct darshan_unpacker *unpacker,
                      struct error *error);

/* As darshan_unpack. */
bool darshan_log_unpack(const struct darshan_log *log, const struct darshan_region *region,
                        struct darshan_unpacker *unpacker, struct buffer *out, struct error *error);

void darshan_log_close(struct darshan_log *log);

#endif
