/* The recorder's end of the channel for marks, and the environment that leads a job to it and loads
 * the probe into Python. Nothing here fails: the trace gets a warning, and the job runs on. */
#ifndef FEEDSCOPE_CAPTURE_RECORDER_MARK_RECEIVER_H
#define FEEDSCOPE_CAPTURE_RECORDER_MARK_RECEIVER_H

#include "capture/intake/intake.h"
#include "capture/intake/shared_memory.h"
#include "marks/channel.h"

struct mark_receiver_entry;

struct mark_receiver {
    struct intake *intake;
    int64_t origin_ns;
    struct shared_memory memory;
    uint32_t cell_words;      /* the channel's, which the job could overwrite there */
    uint32_t most_cell_words; /* what that grows to once the job sends a record */
    uint64_t pid_namespace;
    struct mark_receiver_entry *entries; /* room to sort every slot */
    char library[PATH_MAX];              /* or "" */
    char parts[PATH_MAX];                /* the folder of what is loaded into the job */
    char package[PATH_MAX];              /* or "" for no probe */
    char loader[PATH_MAX]; /* the library that loads the probe, as it stands in LD_PRELOAD */
    int loader_descriptor;
};

/* The receiver must not be moved while the intake is in use. */
void mark_receiver_open(struct mark_receiver *receiver, struct intake *intake, int64_t origin_ns,
                        bool loads_probe);

/* Bits of enum probe_option, before the command starts. */
void mark_receiver_set_options(struct mark_receiver *receiver, uint32_t options);

/* Runs in the child, just before it executes the command. Set `preloads` unless the tracer loads
 * the probe itself. False with errno set. */
bool mark_receiver_enter(const struct mark_receiver *receiver, bool preloads);

/* Moves the marks made so far into the intake. */
void mark_receiver_collect(struct mark_receiver *receiver);

/* After the tracer has finished: collects the rest, and notes what was dropped or not probed. */
void mark_receiver_finish(struct mark_receiver *receiver);

void mark_receiver_close(struct mark_receiver *receiver);

#endif
