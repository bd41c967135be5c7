/* What ranks that meet lose to each other's waits, from their steps laid side by side.
 *
 * Among ranks with one clock, a step loses the time from when the last would have been ready with
 * no wait, to when the last was ready. That holds wherever they meet, so it needs no knowledge of
 * gradient accumulation. Times of different clocks are never compared. There, what a rank takes
 * between two waits beyond the quickest rank's time is time that it was held up. */
#ifndef FEEDSCOPE_ANALYSIS_LOOP_RANK_STEPS_H
#define FEEDSCOPE_ANALYSIS_LOOP_RANK_STEPS_H

#include "base/array.h"

enum { STEP_STRETCHES = 32 };

/* Set the first four and zero the rest. Past the budget it keeps evenly spread blocks of steps. */
struct rank_steps {
    size_t ranks, clocks;
    int64_t steps;
    size_t most_cells;                      /* one for each step and clock */
    bool has_holes;                         /* summaries have kept only some of the steps */
    double stretch_wait_ns[STEP_STRETCHES]; /* of all steps and ranks, in equal parts of the run */
    int64_t stride;
    size_t rows;
    struct step_row *totals;
    struct step_cell *cells;
};

/* A rank had its batch at `ready_ns`, and had waited for `wait_ns` since the step before. False
 * when out of memory. */
bool rank_steps_add(struct rank_steps *table, int64_t step, size_t clock, int64_t ready_ns,
                    int64_t wait_ns);

/* For steps of which only the sum of the waits is known. */
void rank_steps_add_sum(struct rank_steps *table, int64_t step, int64_t wait_ns);

struct joint_loss {
    double extra_ns; /* beyond the ranks' mean wait; less than 0 where that was hidden */
    int64_t steps;   /* that were compared; the figure is scaled up to all */
};

/* With `needs_all_ranks`, a step that some rank lacks was not measured. Otherwise that rank had
 * run out. */
struct joint_loss rank_steps_loss(const struct rank_steps *table, bool needs_all_ranks);

void rank_steps_free(struct rank_steps *table);

enum { PACE_POINTS = 32 };

/* When a rank reached some steps, which are the same for all ranks. 0 for one that it lacks. */
struct pace {
    int64_t ns[PACE_POINTS];
};

/* `common_steps` is how many steps all the ranks took. */
void pace_note(struct pace *pace, int64_t common_steps, int64_t step, int64_t time_ns);

/* The same for `count` steps that were evenly spread over `length_ns`. */
void pace_note_steps(struct pace *pace, int64_t common_steps, int64_t step, int64_t count,
                     int64_t time_ns, int64_t length_ns);

/* Whether neither gained on the other. Their clocks may differ by any amount. */
bool paces_agree(const struct pace *left, const struct pace *right, int64_t common_steps);

#endif
