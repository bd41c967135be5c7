#include "analysis/loop/rank_steps.h"

#include <math.h>

enum { BLOCK_STEPS = 64 };

/* From the first half of a run to the second, as a share of the run. */
#define MOST_DRIFT 0.025

struct step_row {
    double wait_ns; /* summed over the ranks */
    size_t ranks;
};

/* The latest among the ranks with one clock. */
struct step_cell {
    int64_t ready_ns; /* 0 if none took the step */
    int64_t unhindered_ns;
};

static bool allocate(struct rank_steps *table)
{
    int64_t blocks = howmany(table->steps, BLOCK_STEPS);
    int64_t room = (int64_t)MAX(table->most_cells / table->clocks / BLOCK_STEPS, 1);
    table->stride = howmany(blocks, room);
    size_t rows = (size_t)MIN(howmany(blocks, table->stride) * BLOCK_STEPS, table->steps);
    table->totals = calloc(rows, sizeof *table->totals);
    table->cells = calloc(rows * table->clocks, sizeof *table->cells);
    table->rows = table->totals && table->cells ? rows : 0;
    return table->rows > 0;
}

void rank_steps_add_sum(struct rank_steps *table, int64_t step, int64_t wait_ns)
{
    if (step < table->steps)
        table->stretch_wait_ns[step * STEP_STRETCHES / table->steps] += (double)MAX(wait_ns, 0);
}

bool rank_steps_add(struct rank_steps *table, int64_t step, size_t clock, int64_t ready_ns,
                    int64_t wait_ns)
{
    if (step >= table->steps || ready_ns <= 0)
        return true;
    rank_steps_add_sum(table, step, wait_ns);
    if (table->stride == 0 && !allocate(table))
        return false;
    /* The block that stands for each group varies, or it could keep time with the epochs. */
    int64_t block = step / BLOCK_STEPS, group = block / table->stride;
    int64_t chosen = (int64_t)((uint64_t)group * 0x9e3779b97f4a7c15U >> 33) % table->stride;
    if (block % table->stride != chosen)
        return true;
    size_t row = (size_t)(group * BLOCK_STEPS + step % BLOCK_STEPS);
    struct step_cell *cell = &table->cells[row * table->clocks + clock];
    table->totals[row].wait_ns += (double)wait_ns;
    table->totals[row].ranks++;
    cell->ready_ns = MAX(cell->ready_ns, ready_ns);
    cell->unhindered_ns = MAX(cell->unhindered_ns, ready_ns - wait_ns);
    return true;
}

/* Of one figure, over the clocks that have it. */
struct spread {
    double least, most, sum, count;
};

static void spread_add(struct spread *spread, int64_t ns)
{
    spread->least = spread->count > 0 ? fmin(spread->least, (double)ns) : (double)ns;
    spread->most = fmax(spread->most, (double)ns);
    spread->sum += (double)ns;
    spread->count++;
}

static double mean_of(const struct spread *spread)
{
    return spread->count > 0 ? spread->sum / spread->count : 0;
}

/* `unmet_ns` is how far earlier waits could still hold the others up. Whatever held them up beyond
 * that was not data. */
static double loss_in_row(const struct rank_steps *table, size_t row, double *unmet_ns)
{
    struct spread waits = {0}, work = {0};
    for (size_t clock = 0; clock < table->clocks; clock++) {
        const struct step_cell *cell = &table->cells[row * table->clocks + clock];
        if (cell->ready_ns == 0)
            continue;
        spread_add(&waits, cell->ready_ns - cell->unhindered_ns);
        int64_t before_ns = row > 0 ? (cell - table->clocks)->ready_ns : 0;
        if (before_ns > 0)
            spread_add(&work, cell->unhindered_ns - before_ns);
    }
    double held_ns = fmin(mean_of(&work) - work.least, *unmet_ns);
    *unmet_ns += waits.most - mean_of(&waits) - held_ns;
    return mean_of(&waits) + held_ns;
}

/* The steps that were compared in one stretch of the run. */
struct compared {
    double extra_ns, wait_ns;
};

/* Each stretch's waits are known in full. They are taken to cost the others as much as those that
 * were compared in it, or else in the nearest stretches. */
static double scale_to_stretches(const struct rank_steps *table, const struct compared *compared)
{
    double extra_ns = 0;
    for (int i = 0; i < STEP_STRETCHES; i++) {
        struct compared near = {0};
        for (int reach = 0; near.wait_ns <= 0 && reach < STEP_STRETCHES; reach++)
            for (int j = MAX(i - reach, 0); j <= MIN(i + reach, STEP_STRETCHES - 1); j++)
                near = (struct compared){near.extra_ns + compared[j].extra_ns,
                                         near.wait_ns + compared[j].wait_ns};
        if (near.wait_ns > 0)
            extra_ns += table->stretch_wait_ns[i] * near.extra_ns / near.wait_ns;
    }
    return extra_ns;
}

struct joint_loss rank_steps_loss(const struct rank_steps *table, bool needs_all_ranks)
{
    struct joint_loss loss = {0};
    struct compared compared[STEP_STRETCHES] = {0};
    needs_all_ranks |= table->has_holes;
    double unmet_ns = 0;
    bool follows = table->stride == 1 && !needs_all_ranks;
    for (size_t row = 0; row < table->rows; row++) {
        const struct step_row *total = &table->totals[row];
        bool is_whole = total->ranks >= (needs_all_ranks ? table->ranks : 1);
        follows &= table->stride == 1 || row % BLOCK_STEPS != 0;
        if (!follows)
            unmet_ns = 0;
        double lost_ns = is_whole ? loss_in_row(table, row, &unmet_ns) : 0;
        if (is_whole && follows) {
            struct compared *stretch = &compared[row * STEP_STRETCHES / table->rows];
            double extra_ns = lost_ns - total->wait_ns / (double)table->ranks;
            loss = (struct joint_loss){loss.extra_ns + extra_ns, loss.steps + 1};
            *stretch =
                (struct compared){stretch->extra_ns + extra_ns, stretch->wait_ns + total->wait_ns};
        }
        follows = is_whole;
    }
    if (loss.steps > 0 && table->has_holes)
        loss.extra_ns = scale_to_stretches(table, compared);
    else if (loss.steps > 0)
        loss.extra_ns *= (double)table->steps / (double)loss.steps;
    return loss;
}

void rank_steps_free(struct rank_steps *table)
{
    free(table->totals);
    free(table->cells);
}

/* The first step is left out, since ranks may come to it at any time. */
void pace_note(struct pace *pace, int64_t common_steps, int64_t step, int64_t time_ns)
{
    if (step < 1 || step >= common_steps)
        return;
    int64_t *point = &pace->ns[(step - 1) * PACE_POINTS / (common_steps - 1)];
    bool is_first = step == 1 || point != &pace->ns[(step - 2) * PACE_POINTS / (common_steps - 1)];
    if (is_first)
        *point = time_ns;
}

void pace_note_steps(struct pace *pace, int64_t common_steps, int64_t step, int64_t count,
                     int64_t time_ns, int64_t length_ns)
{
    for (int64_t point = 0; point < PACE_POINTS; point++) {
        int64_t later = 1 + howmany(point * (common_steps - 1), PACE_POINTS) - step;
        if (later >= 0 && later < count)
            pace_note(pace, common_steps, step + later,
                      time_ns + length_ns / MAX(count - 1, 1) * later);
    }
}

static int compare_numbers(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* A median, so that a long stall between two meetings is not taken for drift. NaN if none. */
static double lead_in_half(const int64_t *left, const int64_t *right)
{
    double leads[PACE_POINTS / 2];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(leads); i++)
        if (left[i] > 0 && right[i] > 0)
            leads[count++] = (double)(left[i] - right[i]);
    qsort(leads, count, sizeof *leads, compare_numbers);
    return count > 0 ? (leads[(count - 1) / 2] + leads[count / 2]) / 2 : NAN;
}

bool paces_agree(const struct pace *left, const struct pace *right, int64_t common_steps)
{
    struct spread times = {0};
    for (size_t i = 0; i < PACE_POINTS; i++)
        if (left->ns[i] > 0)
            spread_add(&times, left->ns[i]);
    double drift_ns = lead_in_half(left->ns, right->ns) -
                      lead_in_half(left->ns + PACE_POINTS / 2, right->ns + PACE_POINTS / 2);
    return fabs(drift_ns) <=
           (times.most - times.least) * fmax(MOST_DRIFT, 1 / (double)common_steps);
}
