/* The job records that say where a job's Python code spends its time, and what it builds.
 *
 * A frame or a stack is defined once, before its first use. Its id holds for every process of the
 * recording. A number that was not measured is 0, and such a text is "". A site is FILE:LINE. */
#ifndef FEEDSCOPE_TRACE_PROFILE_RECORDS_H
#define FEEDSCOPE_TRACE_PROFILE_RECORDS_H

#include "trace/job_record.h"

/* Whose code a frame runs. Traces store these numbers. */
enum frame_owner {
    OWNER_JOB = 1,
    OWNER_LIBRARY = 2,
    OWNER_WRAPPER = 3,  /* it only passes a call on: a decorator, generated code or the probe */
    OWNER_IMPORTER = 4, /* Python's import system */
};

/* One line of one function. Only the job's own frames have their loops. */
struct frame_record {
    struct record_origin origin;
    int64_t id, owner, line;
    int64_t loops;     /* how many of the function's loops are around the line */
    int64_t loop_line; /* where the innermost of them begins */
    const char *file, *function, *module;
    const char
        *names; /* the words on the line, in the first release's traces. Nothing uses them. */
    /* The native function that an innermost frame is calling, by its own name: numpy.concatenate.
     */
    const char *callee;
};

/* An innermost frame, and the stack that called it. Stacks share their outer parts. */
struct stack_record {
    struct record_origin origin;
    int64_t id, frame;
    int64_t caller; /* 0 if there is none, and -1 if the rest was too deep to follow */
};

/* Traces store the bits of these two. */
enum thread_state {
    STATE_IN_PYTHON = 1,      /* the interpreter was busy */
    STATE_IN_NATIVE_CALL = 2, /* a native call was keeping the GIL */
};

enum stack_sample_flag {
    STACK_SIDE_THREAD = 1,      /* not the main thread */
    STACK_OUT_OF_MEMORY = 2,    /* no sample, but where the error that ended the job was raised */
    STACK_TRACKS_GRADIENTS = 4, /* the innermost module's input needs gradients */
    STACK_AWAITS_REPLY = 8,     /* on a lock, while a native thread awaited a reply over TCP */
    STACK_IS_SUM = 16,          /* it stands for all like it in a summary's window */
};

/* What the kernel said that a thread was doing. Traces store these numbers. */
enum thread_activity {
    ACTIVITY_UNKNOWN,
    ACTIVITY_RUNNING, /* on a core or ready for one, and in no traced call on a file or a socket */
    ACTIVITY_FILE,    /* in a call on a file or a folder, running or not */
    ACTIVITY_PAGE_FAULT, /* asleep outside any call, or running in a fault on mapped data */
    ACTIVITY_NETWORK,    /* in a call on an internet socket, or polling one */
    ACTIVITY_PIPE,       /* asleep on a pipe or a Unix socket, or polling only those */
    ACTIVITY_SLEEP,      /* asleep for a set time */
    ACTIVITY_LOCK,       /* asleep on a lock, a condition or a semaphore, other than the GIL */
    ACTIVITY_GIL,
    ACTIVITY_CHILD, /* waiting for a child process */
    ACTIVITY_OTHER, /* asleep in another call, or stopped by a signal */
};

/* What one thread of the origin's process was doing at the origin's time. */
struct stack_sample_record {
    struct record_origin origin;
    int64_t tid;         /* of the sampled thread, or -1 */
    int64_t stack;       /* 0 if it is not known */
    int64_t state;       /* enum thread_state */
    int64_t flags;       /* enum stack_sample_flag */
    int64_t interval_ns; /* since the sample before */
    int64_t cpu_ns;      /* the whole process's, in that interval */
    /* A sample that was taken inside the job read these three, and `callee`, from its stack. */
    int64_t rows;            /* of the callee's first argument */
    int64_t nodes;           /* in the graph of a session that runs */
    int64_t converted_bytes; /* of an array that is being copied into a tensor */
    /* The rest is from the kernel. A sample that was taken inside the job has none of it. */
    int64_t activity;
    /* In the interval: how long the thread was on a core, how long it was ready and had none, and
     * how often it was given one. */
    int64_t thread_cpu_ns, queue_ns, runs;
    int64_t native_cpu_ns; /* of the process's threads that run no Python, in the interval */
    int64_t waits_for;     /* the loader whose batch the thread was getting, where only samples
                              show the wait; otherwise 0 */
    const char *callee;    /* the outermost model or tf.function */
};

/* A library that the process imported. */
struct library_record {
    struct record_origin origin;
    const char *name, *version;
};

/* TensorFlow turned a Python function into a graph. Functions that it calls are included. */
struct graph_trace_record {
    struct record_origin origin;
    int64_t duration_ns, nodes;
    int64_t updates; /* nodes that change a variable */
    int64_t is_for_dataset;
    const char *name, *site;
    const char *arguments; /* their types and shapes, never their values */
};

/* A while loop was put in a graph. */
struct graph_loop_record {
    struct record_origin origin;
    int64_t updates;
    const char *name;  /* of the function whose graph has it, or "" for a session's */
    const char *maker; /* the library function that the job called, as PACKAGE.MODULE.FUNCTION */
    const char *site;
};

/* A layer of a model. It is sent again, with the same number, once its input has been seen. */
struct layer_record {
    struct record_origin origin;
    int64_t number;    /* from 1, in the order of first calls */
    int64_t positions; /* the pixels or time steps of a sample */
    int64_t inputs, units, kernel, stride, groups;
    const char *family; /* dense, convolution, recurrent or embedding */
    const char *kind;   /* its class */
    const char *name, *site;
};

struct resize_record {
    struct record_origin origin;
    int64_t pixels_before, pixels_after;
    const char *site;
};

/* The NumPy arrays that Keras's fit, evaluate or predict was given. */
struct arrays_record {
    struct record_origin origin;
    int64_t rows, bytes;
    const char *site;
};

/* A line called a model, a tf.function or a session, from outside any other. Only some of a line's
 * calls are recorded. One with no callee adds to the line's earlier ones. */
struct model_call_record {
    struct record_origin origin;
    int64_t rows;             /* of its first argument */
    int64_t tracks_gradients; /* the input of one of its modules needs them */
    const char *callee, *site;
};

/* A session ran a graph that had more nodes than at its last run. */
struct graph_growth_record {
    struct record_origin origin;
    int64_t duration_ns;
    int64_t nodes_before, nodes; /* there are none before a session's first run */
    const char *site;
};

/* A line had TensorFlow copy a large array into a tensor. Only some such calls are recorded. */
struct conversion_record {
    struct record_origin origin;
    int64_t bytes;
    const char *site;
};

/* The job called Keras's clear_session. */
struct cleared_session_record {
    struct record_origin origin;
};

/* The probe failed to make one of these records. It goes on with the others. */
struct probe_error_record {
    struct record_origin origin;
    const char *doing, *exception;
};

/* As EVERY_RECORD in trace/record.h. */
// clang-format off
#define EVERY_PROFILE_RECORD(X) \
    X(24, FRAME,           frame,           5) \
    X(25, STACK,           stack,           0) \
    X(26, STACK_SAMPLE,    stack_sample,    1) \
    X(27, LIBRARY,         library,         2) \
    X(28, GRAPH_TRACE,     graph_trace,     3) \
    X(29, GRAPH_LOOP,      graph_loop,      3) \
    X(30, LAYER,           layer,           4) \
    X(31, RESIZE,          resize,          1) \
    X(32, ARRAYS,          arrays,          1) \
    X(33, CLEARED_SESSION, cleared_session, 0) \
    X(34, PROBE_ERROR,     probe_error,     2) \
    X(40, MODEL_CALL,      model_call,      2) \
    X(41, GRAPH_GROWTH,    graph_growth,    1) \
    X(42, CONVERSION,      conversion,      1)
// clang-format on

#endif
