#include "tools/problems/assessment.h"

#include <stdarg.h>
#include <stdio.h>

const char *const TECHNIQUE_NAMES[] = {"profiler", "xla", "doc", "feedscope", NULL};

void score_set(struct score *score, int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(score->evidence, sizeof score->evidence, format, arguments);
    va_end(arguments);
    score->is_known = true;
    score->status = status;
}

bool outcome_is_amiss(const struct problem_outcome *outcome)
{
    const struct contrast *reproduction = &outcome->reproduction;
    return *outcome->failure || outcome->results == RESULTS_DIFFER ||
           reproduction->verdict == CONTRAST_ABSENT ||
           (reproduction->verdict == CONTRAST_UNSURE && reproduction->repeats > 1);
}

void outcomes_free(outcome_list *outcomes)
{
    for (size_t i = 0; i < outcomes->count; i++)
        trials_free(&outcomes->items[i].trials);
    ARRAY_FREE(outcomes);
}

static void add_to(struct assessment_total *total, const struct problem_outcome *outcome)
{
    total->problems++;
    for (enum answer_part part = 0; part < ANSWER_PART_COUNT; part++) {
        total->labelled[part] += problem_is_labelled(outcome->problem, part);
        total->right[part] += outcome->is_right[part];
    }
    for (enum technique technique = 0; technique < TECHNIQUE_COUNT; technique++) {
        const struct score *score = &outcome->scores[technique];
        bool is_applied = score->is_known && score->status != SCORE_NOT_APPLIED;
        total->assessed[technique] += score->is_known;
        total->applied[technique] += is_applied;
        total->solved[technique] += is_applied && score->status == SCORE_SOLVED;
        if (technique == TECHNIQUE_FEEDSCOPE)
            total->quiet += is_applied && outcome->fixed_warnings == 0;
    }
}

void assessment_add_up(const outcome_list *outcomes, struct assessment_total totals[TOTAL_COUNT])
{
    for (enum problem_cause cause = 0; cause <= PROBLEM_CAUSE_UNKNOWN; cause++)
        totals[cause] = (struct assessment_total){PROBLEM_CAUSE_NAMES[cause] ?: "no cause"};
    totals[TOTAL_NOT_HELD_OUT] = (struct assessment_total){"not held out"};
    totals[TOTAL_HELD_OUT] = (struct assessment_total){"held out"};
    totals[TOTAL_ALL] = (struct assessment_total){"all"};
    for (size_t i = 0; i < outcomes->count; i++) {
        const struct problem_outcome *outcome = &outcomes->items[i];
        add_to(&totals[outcome->problem->cause], outcome);
        add_to(&totals[outcome->problem->is_held_out ? TOTAL_HELD_OUT : TOTAL_NOT_HELD_OUT],
               outcome);
        add_to(&totals[TOTAL_ALL], outcome);
    }
}
