/* Reading feedscope's traces from C. Link with -lfeedscope.
 *
 * A trace handle is for one thread at a time. Texts belong to the handle and last until it is
 * closed; a path is the bytes that the job used, which need not be UTF-8. Structs that begin with
 * `size` may grow at their end in later releases: set `size` to sizeof the struct, and only that
 * much is filled in. A number that is not known is -1. */
#ifndef FEEDSCOPE_TRACE_H
#define FEEDSCOPE_TRACE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct feedscope_trace;

struct feedscope_error {
    int code;           /* the errno behind the failure, or 0 */
    char message[1024]; /* one line that names the cause */
};

struct feedscope_event {
    size_t size;
    int64_t start_ns; /* since the job started */
    int64_t end_ns;
    const char *host;
    int64_t rank;
    int64_t pid;
    int64_t tid;
    const char *layer;  /* "posix" or "stdio" */
    const char *op;     /* "read", "write", "open", ... */
    const char *call;   /* "pread", "fread", ... */
    const char *path;   /* absolute, with links resolved */
    const char *target; /* rename's new name, or NULL */
    int64_t offset;
    uint64_t bytes_asked;
    uint64_t bytes_moved;
    int64_t result;        /* minus errno on failure */
    int64_t storage_bytes; /* fetched from storage during the call */
    uint64_t fingerprint;  /* XXH3 of the bytes moved */
    int has_fingerprint;
};

/* Opens a trace directory, or one recorder's file. A trace that is cut off or damaged opens, and
 * has gaps. NULL on failure. `error` may be NULL, here and below. */
struct feedscope_trace *feedscope_trace_open(const char *path, struct feedscope_error *error);

/* Gives the next event in order of start: 1 for an event, 0 at the end, and -1 on failure. */
int feedscope_trace_next(struct feedscope_trace *trace, struct feedscope_event *event,
                         struct feedscope_error *error);

/* A sentence on something that the trace lacks, valid until the next call, or NULL past the last. A
 * complete trace has none. Reading can uncover damage, so ask after the last event. */
const char *feedscope_trace_gap(struct feedscope_trace *trace, size_t index);

/* One value of a setting, such as "host" or "argument", or NULL past the last. */
const char *feedscope_trace_setting(const struct feedscope_trace *trace, const char *key,
                                    size_t index);

/* When the job started, in nanoseconds since 1970. */
int64_t feedscope_trace_origin_ns(const struct feedscope_trace *trace);

/* Takes NULL too. */
void feedscope_trace_close(struct feedscope_trace *trace);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
