/* What the rules on the job's code share: sums of sampled time, and what makes them a warning. */
#ifndef FEEDSCOPE_DIAGNOSE_PROFILE_TIME_H
#define FEEDSCOPE_DIAGNOSE_PROFILE_TIME_H

#include "diagnose/claims.h"

/* Which stacks to sum. A member that is left zero does not filter. */
struct stack_choice {
    uint32_t any, all, none; /* traits */
    bool in_loop;            /* the job's own, or a library's over elements */
    bool with_side_threads;
    const char *site, *loop, *callee;
    int64_t least_rows, most_rows;
};

struct profile_time {
    double ns, python_ns;
    double framework_ns; /* in TensorFlow, PyTorch or JAX */
    int64_t first_ns, last_ns;
    const struct profile_stack *busiest; /* NULL if `ns` is 0 */
};

#define PROFILE_TIME(facts, ...) profile_time_of(facts, &(struct stack_choice){__VA_ARGS__})
struct profile_time profile_time_of(const struct facts *facts, const struct stack_choice *choice);
void profile_time_add(struct profile_time *spent, const struct profile_stack *stack);

/* Time in models and graphs, without tracing them or waiting for their input. */
double profile_time_on_models(const struct facts *facts);
/* Whether gradients or variables' updates were seen. */
bool profile_time_shows_training(const struct facts *facts);

/* Whether the time is Python's and the framework's own, and not that of the work in a call. */
static inline bool profile_time_is_overhead(struct profile_time spent)
{
    return spent.ns > 0 && spent.python_ns >= 0.35 * spent.ns;
}

/* Dispatch goes on for a while after a call has released the GIL. */
static inline double profile_time_overhead_ns(struct profile_time spent)
{
    return MIN(spent.ns, 1.5 * spent.python_ns);
}

/* Whether it went on through much of the work, and is not a start-up that happens to be in a loop.
 */
static inline bool profile_time_recurs(const struct facts *facts, struct profile_time spent)
{
    return spent.ns > 0 &&
           (double)spent.last_ns - (double)spent.first_ns >= facts->profile->work_ns / 2;
}

/* Sets the cost, and the severity by its share of the sampled work. False if it is too small even
 * for a note. */
bool finding_cost_of_code(const struct facts *facts, struct finding *finding, double lost_ns);
/* For a fault that a rule only infers, or that any short job has a little of: the thresholds are
 * doubled. */
bool finding_cost_with_doubt(const struct facts *facts, struct finding *finding, double lost_ns);
/* For time that the training loop may have waited: then its share is of that loop. */
bool finding_cost_of_input(const struct facts *facts, struct finding *finding, double lost_ns);

/* The job died of it: Python raised the error, the kernel counted a kill for lack of memory, or the
 * job was killed while its memory rose near its limit. */
bool memory_ran_out(const struct facts *facts);
/* The job ran out of memory, or its work took much more memory than its imports did. */
bool memory_is_strained(const struct facts *facts);
/* Whether memory rose all through the work, and by how much after the first part of it. */
double memory_steady_rise(const struct facts *facts);
/* Adds the peak to the evidence, and makes the finding a warning, or an error if memory ran out. */
void finding_blame_memory(const struct facts *facts, struct finding *finding);

/* What one file's rules know, and another's need. */
struct profile_time
profile_time_on_elements(const struct facts *facts);          /* in Python's loops over them */
double profile_time_on_tiny_files(const struct facts *facts); /* in the readers' own overhead */
double profile_time_in_slow_loop_calls(const struct facts *facts);
/* The job's line that called the outermost frame that matches, or else its innermost line. */
void profile_site_calling(const struct profile_stack *stack, const char *patterns, char *site,
                          size_t size);
bool library_is_slow_in(const struct facts *facts, const struct profile_stack *stack);
bool model_is_heavy(const struct facts *facts); /* its arithmetic outweighs a step's fixed cost */
bool model_is_tiny(const struct facts *facts);  /* its arithmetic is nothing beside that */
/* If one call on all the data strained memory, gives the finding its evidence and severity. */
bool model_takes_everything(const struct facts *facts, struct finding *finding);

#define WORK_SHARE(facts, ns) SHARE(MIN(ns, (facts)->profile->work_ns), (facts)->profile->work_ns)

#endif
