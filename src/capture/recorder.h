/* Running a command under a tracer and writing its trace. */
#ifndef FEEDSCOPE_CAPTURE_RECORDER_H
#define FEEDSCOPE_CAPTURE_RECORDER_H

#include "capture/tracer.h"
#include "trace/directory.h"

/* Each ends with NULL. */
extern const char *const TRACER_NAMES[];
extern const char *const CONTENT_NAMES[];

struct recorder_options {
    const char *output;
    bool force;
    const char *job_id; /* recorders with the same one share a trace; NULL for a job of its own */
    int tracer;         /* an index into TRACER_NAMES */
    enum content_mode content;
    struct filter_options filter;
    text_list cold;
    bool no_monitors;
    bool no_network;
    uint64_t max_bytes;
    uint64_t buffer_bytes;
    bool no_probe;
    char *const *command;
};

struct recorder_result {
    bool exec_failed; /* the error's code is then exec's */
    bool job_ran;     /* if so, all below is set, even if writing the trace failed */
    struct trace_place place;
    struct end_record end;
    struct counters totals;
};

/* The process must have one thread. Signals are passed on to the job until this returns. */
bool recorder_run(const struct recorder_options *options, struct recorder_result *result,
                  struct error *error);

#endif
