/* Running a command under a tracer, or attaching one to a running job, and writing the trace. */
#ifndef FEEDSCOPE_CAPTURE_RECORDER_RECORDER_H
#define FEEDSCOPE_CAPTURE_RECORDER_RECORDER_H

#include "capture/intake/tracer.h"
#include "capture/recorder/rank_group.h"
#include "capture/watch/options.h"

/* Each ends with NULL. */
extern const char *const TRACER_NAMES[];
extern const char *const CONTENT_NAMES[];

struct recorder_options {
    const char *output; /* NULL for a name made from the rank group's job id */
    bool force;
    const struct rank_group *rank_group; /* NULL for a job of its own */
    int tracer;                          /* an index into TRACER_NAMES */
    enum content_mode content;
    uint64_t content_bytes; /* 0 for the tracer's default, or CONTENT_ALL_BYTES */
    struct filter_options filter;
    text_list cold;
    bool no_monitors;
    bool no_network;
    bool no_audit;
    uint64_t max_bytes;
    uint64_t buffer_bytes;
    bool no_probe;
    struct watch_options watch;
    /* Once the command runs, close all that this process inherited, except standard error. */
    bool releases_descriptors;
    char *const *command;
    pid_t pid;           /* in place of a command: the running process to attach to */
    int64_t duration_ns; /* leave that process after this long, unless it is 0 */
    /* Is called once the tracer has attached. May be NULL. */
    void (*attached)(const struct recorder_options *options, const char *program);
    /* Is called when the trace gets another directory than `output`. May be NULL. */
    void (*moved)(const struct trace_place *place);
};

struct recorder_result {
    bool exec_failed; /* the error's code is then exec's */
    bool job_ran;     /* if so, all below is set, even if writing the trace failed */
    bool is_last;     /* the last recorder in its directory to end */
    struct trace_place place;
    struct end_record end;
    struct counters totals;
    struct rusage tracer_usage; /* of the tracer's helper process, or zeros */
};

/* Whether the tracer takes these options. Running checks that too. */
bool recorder_check(const struct recorder_options *options, struct error *error);

/* Under sudo, and for a tracer that needs it, makes this process the calling user's for good. Call
 * it before making any file. */
bool recorder_prepare(const struct recorder_options *options, struct error *error);

/* The process must have one thread. Until this returns, signals are passed on to a command; with
 * `pid`, SIGINT, SIGTERM and SIGHUP end the recording instead. */
bool recorder_run(const struct recorder_options *options, struct recorder_result *result,
                  struct error *error);

#endif
