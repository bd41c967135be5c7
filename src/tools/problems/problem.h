/* A performance problem, which is a buggy and a fixed program, and the measurements of its runs. */
#ifndef FEEDSCOPE_TOOLS_PROBLEMS_PROBLEM_H
#define FEEDSCOPE_TOOLS_PROBLEMS_PROBLEM_H

#include "base/array.h"

#include <stdint.h>

/* DLPerf's root causes. */
// clang-format off
#define EVERY_PROBLEM_CAUSE(X) \
    X(API_NUE) X(API_NUB) X(API_IAU) X(Model_CCG) X(Model_IMS) X(Model_IMP) X(Model_IHP) \
    X(Library_LB) X(Data_IDT) X(Data_IDP) X(Data_IDI)

#define X(code) PROBLEM_##code,
enum problem_cause { EVERY_PROBLEM_CAUSE(X) PROBLEM_CAUSE_UNKNOWN };
#undef X
// clang-format on

enum symptom {
    SYMPTOM_SLOW,
    SYMPTOM_GROWING,
    SYMPTOM_LEAK,
    SYMPTOM_OUT_OF_MEMORY,
    SYMPTOM_HANG,
    SYMPTOM_UNSTATED
};

enum program_role {
    ROLE_BUGGY,
    ROLE_FIXED,
    ROLE_XLA,
    ROLE_PROFILE,
    ROLE_UNCAPPED, /* the buggy program with enough memory to give its result */
    ROLE_COUNT
};

enum trial_end { TRIAL_FINISHED, TRIAL_TIMED_OUT, TRIAL_OUT_OF_MEMORY, TRIAL_FAILED };

/* Each ends with NULL, which is also the name of an unknown cause and of an unstated symptom. */
extern const char *const PROBLEM_CAUSE_NAMES[];
extern const char *const SYMPTOM_NAMES[];
extern const char *const ROLE_NAMES[];
extern const char *const TRIAL_END_NAMES[];

/* The texts belong to whoever found the problem. Those that it lacks are NULL. */
struct problem {
    const char *name;   /* its folder from the root of the search, and ":PAIR" if it has several */
    const char *folder; /* absolute */
    const char *defect; /* why it cannot be run */
    const char *programs[ROLE_COUNT]; /* relative to the folder */
    enum problem_cause cause;

    bool has_settings; /* a problem.json, which gives the rest */
    enum symptom symptom;
    bool is_quick, is_held_out;
    uint64_t memory_limit_bytes; /* or 0 */
    double time_limit_seconds;   /* or 0 */
    double tolerance;
    const char *prepare;
    const char *requirements[ROLE_FIXED + 1]; /* one a line, each ended by a newline */
    const char *stated_difference;            /* of the two programs' results */
    const char *faulty_lines, *fix_words;     /* lists like the requirements; see answer.h */
    int doc_status;
    const char *doc_url;
};

// clang-format off
#define EVERY_TRIAL_MEASURE(X) \
    X(printed_seconds) /* the program's own "seconds:" */ \
    X(work_seconds)    /* apart from imports */ \
    X(import_seconds) \
    X(cpu_seconds) \
    X(step_growth)     /* the last quarter's median step over the first's */ \
    X(peak_bytes) \
    X(growth_bytes)    /* of memory, over half of the work */

/* One run of one program. A measure that is not known is NAN. */
struct trial {
    enum trial_end end;
#define X(name) double name;
    EVERY_TRIAL_MEASURE(X)
#undef X
    char result[4096]; /* what followed "result:", or "" */
    char failure[512]; /* why it did not finish, or "" */
};
// clang-format on

typedef ARRAY(struct trial) trial_list;

struct trials {
    trial_list of[ROLE_COUNT];
};

struct trial trial_unmeasured(void);

/* The first that did not finish, or NULL. */
const struct trial *trials_first_unfinished(const trial_list *list);
void trials_free(struct trials *trials);

#endif
