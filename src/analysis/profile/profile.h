/* Where one Python process of the job spent its time, and the graphs and layers that it made.
 *
 * The process is the one that trains, or else the one that used the most CPU. A number that the
 * probe did not send is 0, and such a text is "". Equal texts have the same address. */
#ifndef FEEDSCOPE_ANALYSIS_PROFILE_PROFILE_H
#define FEEDSCOPE_ANALYSIS_PROFILE_PROFILE_H

#include "analysis/loop/loop.h"
#include "analysis/profile/frame_classes.h"

/* The samples that found the job at one place. */
struct profile_stack {
    const char *site, *function; /* the job's own innermost line */
    const char *loop;            /* where the innermost of its loops begins */
    struct frame_list frames;
    const char *callee;  /* the outermost model or tf.function */
    int64_t loops, rows; /* how many around it; of the callee's first argument */
    bool is_side;        /* not the main thread's */
    bool tracks_gradients;
    uint32_t classes;
    uint32_t called_classes; /* of the frames that the job's innermost line called */

    int64_t samples, first_ns, last_ns;
    double ns;
    double python_ns;        /* of the samples that found the interpreter busy */
    double native_ns;        /* of those that found a long native call keeping the GIL */
    double converting_ns;    /* copying large arrays or lists into tensors */
    int64_t converted_bytes; /* the largest */
    double loop_ns,
        loop_writing_ns; /* of all the main thread's stacks in the same innermost loop */
};

/* The graphs that one line traced from functions of one name. */
struct profile_trace {
    const char *site, *name;
    const char *first_arguments, *other_arguments; /* types and shapes; "" if none differed */
    bool is_for_dataset, updates_variables;
    int64_t count, most_nodes;
    double ns;
};

struct profile_graph_loop {
    const char *site, *maker;
    const char *name; /* of the function whose graph has it, or "" for a session's */
    bool updates_variables;
};

struct profile_layer {
    const char *family, *kind, *name, *site;
    double positions, inputs, units, kernel, stride, groups;
};

struct profile_library {
    const char *name, *version;
};

struct profile_line {
    const char *site, *function;
    const struct profile_stack *busiest; /* one of the call in which it spent most */
    double ns, busiest_call_ns;
};

struct code_profile {
    uint32_t recording;
    int64_t pid;
    int64_t start_ns, end_ns; /* of the samples */
    double work_ns;           /* the main thread's, without imports; 0 if nothing was sampled */
    double cpu_ns;            /* the part of it in which any thread ran */
    double fault_ns;          /* and the part in page faults */
    ARRAY(struct profile_stack) stacks;
    ARRAY(struct profile_line) lines; /* the main thread's, the costliest first */
    ARRAY(struct profile_trace) traces;
    ARRAY(struct profile_graph_loop) graph_loops;
    ARRAY(struct profile_layer) layers; /* in the order of their first calls */
    ARRAY(struct profile_library) libraries;

    struct {
        int64_t first_nodes, last_nodes;
        int64_t rises;    /* runs, or in old traces samples, that found more nodes than the last */
        double rising_ns; /* their time */
        const char *site;
    } session;
    struct {
        int64_t pixels_before, pixels_after; /* of the one that shrinks most */
        const char *site;
    } resize;
    struct {
        int64_t rows, bytes; /* the largest that Keras was given */
        const char *site;
    } arrays;
    int64_t cleared_sessions;
    bool raised_memory_error;
    /* The main thread's last sample, or where that error was raised. Without one, its site is NULL.
     */
    struct profile_stack last;
    struct stack_table table;             /* owns the frames */
    ARRAY(struct profile_stack) outlines; /* owns the lists of them */
    struct names texts;
};

/* The result is freed whether or not this succeeds. */
bool code_profile_compute(struct code_profile *profile, const struct selection *selection,
                          const struct loop *loop, struct error *error);
void code_profile_free(struct code_profile *profile);

/* NULL if the process did not import the library. */
const char *profile_version_of(const struct code_profile *profile, const char *library);

/* The library's or native function that the job's line called, as "numpy: loadtxt", or "". */
struct profile_call {
    char text[160];
};
struct profile_call profile_call_of(const struct profile_stack *stack);

#endif
