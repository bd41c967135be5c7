/* What a tracer does for the recorder. A new one is a file and a row of EVERY_TRACER. */
#ifndef FEEDSCOPE_CAPTURE_TRACER_H
#define FEEDSCOPE_CAPTURE_TRACER_H

#include "capture/intake.h"

#include <sys/types.h>

struct tracer_settings {
    enum content_mode content;
    uint64_t buffer_bytes;
    int64_t origin_ns; /* on the monotonic clock */
    struct intake *intake;
};

/* Each tracer defines this for itself. */
struct tracer;

struct tracer_kind {
    struct tracer *(*open)(const struct tracer_settings *settings, struct error *error);
    /* Runs in the child, just before it executes the command. False with errno set. */
    bool (*enter)(struct tracer *tracer);
    void (*started)(struct tracer *tracer, pid_t pid, const char *program);
    /* Waits a little, then moves what the job has done into the intake. */
    void (*collect)(struct tracer *tracer);
    /* Cuts that wait short, from another thread. */
    void (*wake)(struct tracer *tracer);
    /* After the command has ended: collects the rest and notes what could not be seen. */
    void (*finish)(struct tracer *tracer);
    void (*close)(struct tracer *tracer);
};

/* Name for --tracer, and kind. The first is the default. */
#define EVERY_TRACER(X) X("preload", PRELOAD_TRACER)

#define X(name, kind) extern const struct tracer_kind kind;
EVERY_TRACER(X)
#undef X

#endif
