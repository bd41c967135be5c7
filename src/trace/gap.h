/* The kinds of gap, which is something that a trace is missing, and the message for each. */
#ifndef FEEDSCOPE_TRACE_GAP_H
#define FEEDSCOPE_TRACE_GAP_H

#include "trace/record.h"

/* Traces store these numbers, so new causes go at the end. */
enum gap_cause {
    GAP_UNKNOWN,
    GAP_DROPPED,          /* count: events */
    GAP_WRITE_FAILED,     /* count: events; subject: the reason */
    GAP_SIZE_LIMIT,       /* count: events that are only in the counters */
    GAP_STATIC,           /* count: processes; subject: the program */
    GAP_NOT_ATTACHED,     /* likewise */
    GAP_SURVIVOR,         /* count: the pid; subject: the program */
    GAP_ASYNC_IO,         /* subject: the interface */
    GAP_UNFINISHED,       /* subject: the recorder's file */
    GAP_DAMAGED,          /* count: bytes; subject: the recorder's file */
    GAP_MAPPED,           /* count: files; subject: one of them */
    GAP_UNSEEN_READS,     /* count: bytes */
    GAP_UNSEEN_WRITES,    /* count: bytes */
    GAP_MARKS_DROPPED,    /* count: marks */
    GAP_MID_RUN,          /* subject: the program */
    GAP_PARTIAL_COUNTERS, /* subject: a Darshan module that adds to the totals */
    GAP_PARTIAL_MODULE,   /* subject: another one */
    GAP_PARTIAL_EVENTS,   /* count: requests that DXT lacks; subject: how many it holds */
    GAP_UNKNOWN_COUNTERS, /* count: records; subject: their module */
    GAP_SHARED_COUNTERS,  /* count: requests */
    GAP_UNFINISHED_LOG,   /* subject: the log */
    GAP_UNREADABLE,       /* count: processes; subject: the program */
    GAP_TRACER_KILLED,    /* subject: what became of the job */
    GAP_CONTENT_DROPPED,  /* count: transfers */
    GAP_THREADS_DROPPED,  /* count: threads */
    GAP_UNDECODED,        /* subject: a program, and what it used */
    GAP_MISSING_RANKS = GAP_UNDECODED + 2, /* count: ranks; subject: "ranks 1, 4-7" */
    GAP_NEWER_COUNTERS, /* subject: a Darshan module that adds to the totals, and its version */
    GAP_NEWER_MODULE,   /* subject: another one */
    GAP_LEFT_OUT,       /* count: calls that an importer cannot use; subject: why */
    GAP_CAUSE_COUNT
};

struct gap_text {
    char text[1024];
};

/* A short name for scripts: "dropped". */
const char *gap_name(const struct gap_record *gap);

/* One sentence without its full stop. It may hold users' bytes. */
struct gap_text gap_describe(const struct gap_record *gap);

#endif
