/* Showing how far long work has come, and asking it to stop.
 *
 * On a terminal one line is redrawn in place. Anywhere else a line is added every few seconds, so
 * that a batch job's log stays short. Every function takes NULL, and then does nothing. */
#ifndef FEEDSCOPE_BASE_PROGRESS_H
#define FEEDSCOPE_BASE_PROGRESS_H

#include "base/error.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

/* Zero it and set `out`. With no `out` it counts and can be cancelled, but shows nothing. */
struct progress {
    FILE *out;
    atomic_bool cancelled; /* a signal handler may set this */
    const char *label;
    const char *noun;
    uint64_t total;
    int64_t start_ns;
    bool on_terminal;
    atomic_bool drawn;
    _Atomic uint64_t done;
    _Atomic int64_t next_draw_ns;
};

/* Starts a phase, such as ("packing", 1000, "image"). A NULL noun counts bytes, and a total of 0 is
 * unknown. The texts are borrowed, and written as they are. */
void progress_begin(struct progress *progress, const char *label, uint64_t total, const char *noun);

/* Any thread may call this. False, with EINTR in `error`, once the work is cancelled. */
bool progress_advance(struct progress *progress, uint64_t amount, struct error *error);

/* Takes the line off a terminal, so that a message can be written. The next draw brings it back. */
void progress_clear(struct progress *progress);

/* Ends the phase, once no thread advances it any more. */
void progress_end(struct progress *progress);

#endif
