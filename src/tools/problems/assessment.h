/* The outcome of each problem, and how the techniques score across all problems. */
#ifndef FEEDSCOPE_TOOLS_PROBLEMS_ASSESSMENT_H
#define FEEDSCOPE_TOOLS_PROBLEMS_ASSESSMENT_H

#include "base/error.h"
#include "tools/problems/contrast.h"

enum technique {
    TECHNIQUE_PROFILER,
    TECHNIQUE_XLA,
    TECHNIQUE_DOC,
    TECHNIQUE_FEEDSCOPE,
    TECHNIQUE_COUNT
};

/* Ends with NULL. */
extern const char *const TECHNIQUE_NAMES[];

enum { SCORE_NOT_APPLIED = -1, SCORE_UNSOLVED = 0, SCORE_SOLVED = 1 };

/* A zeroed one was not assessed. */
struct score {
    bool is_known;
    int status;
    char evidence[2048];
};

void score_set(struct score *score, int status, const char *format, ...) PRINTF_LIKE(3, 4);

/* What a diagnosis is asked for beside the root cause. */
enum answer_part { ANSWER_LINE, ANSWER_FIX, ANSWER_PART_COUNT };

struct problem_outcome {
    const struct problem *problem;
    struct trials trials; /* the untraced ones */
    struct contrast reproduction;
    enum agreement results;
    struct score scores[TECHNIQUE_COUNT];
    size_t fixed_warnings;            /* of diagnose, if feedscope's score is 0 or 1 */
    bool is_right[ANSWER_PART_COUNT]; /* likewise, and where the problem has that label */
    char failure[1024];               /* the first thing that went wrong, or "" */
};

static inline bool problem_is_labelled(const struct problem *problem, enum answer_part part)
{
    return part == ANSWER_LINE ? problem->faulty_lines : problem->fix_words;
}

typedef ARRAY(struct problem_outcome) outcome_list;

/* Whether something failed, the symptom was absent or within noise, or the results differ. A single
 * repeat, which cannot know the noise, passes on the size of the effect. */
bool outcome_is_amiss(const struct problem_outcome *outcome);
void outcomes_free(outcome_list *outcomes);

struct assessment_total {
    const char *name;
    size_t problems;
    size_t assessed[TECHNIQUE_COUNT], applied[TECHNIQUE_COUNT], solved[TECHNIQUE_COUNT];
    size_t quiet; /* fixed programs with no warning, of those that feedscope was applied to */
    size_t labelled[ANSWER_PART_COUNT], right[ANSWER_PART_COUNT];
};

/* There is a total for each cause, by its number, and then these. */
enum { TOTAL_NOT_HELD_OUT = PROBLEM_CAUSE_UNKNOWN + 1, TOTAL_HELD_OUT, TOTAL_ALL, TOTAL_COUNT };

void assessment_add_up(const outcome_list *outcomes, struct assessment_total totals[TOTAL_COUNT]);

#endif
