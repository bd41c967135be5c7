#include "analysis/evaluation.h"

#include <math.h>
#include <string.h>

#define X(constant, key, name, heading, unit) {key, name, heading, MEASURED_IN_##unit},
const struct measure_kind MEASURE_KINDS[] = {EVERY_MEASURE(X)};
#undef X

/* The 97.5th percentile of Student's t. Its logarithm is nearly linear in 1 / freedom. */
static double student_t(double freedom)
{
    static const double KNOWN[][2] = {{1, 12.706}, {1.5, 6.017}, {2, 4.303},  {3, 3.182},
                                      {5, 2.571},  {10, 2.228},  {30, 2.042}, {INFINITY, 1.960}};
    size_t i = 1;
    while (KNOWN[i][0] < freedom)
        i++;
    const double *low = KNOWN[i - 1], *high = KNOWN[i];
    double part = (1 / low[0] - 1 / freedom) / (1 / low[0] - 1 / high[0]);
    return low[1] * pow(high[1] / low[1], part);
}

static bool is_vanilla(const char *deployment)
{
    return strcmp(deployment, DEPLOYMENT_VANILLA) == 0;
}

static struct measure_spread spread_of(const struct evaluation *evaluation, size_t row,
                                       enum measure measure)
{
    size_t count = 0;
    double mean = 0, squares = 0;
    for (size_t i = 0; i < evaluation->runs.count; i++) {
        const struct evaluated_run *run = &evaluation->runs.items[i];
        double value = run->measures[measure];
        if (run->row != row || run->failure || isnan(value))
            continue;
        double step = value - mean;
        mean += step / (double)++count;
        squares += step * (value - mean);
    }
    return (struct measure_spread){count, count > 0 ? mean : NAN,
                                   count > 1 ? sqrt(squares / (double)(count - 1)) : NAN};
}

/* Welch's interval for the difference of the means, which does not take the spreads to be equal. */
static void judge(struct evaluation_row *row, const struct measure_spread *vanilla)
{
    const struct measure_spread *traced = &row->measures[MEASURE_ELAPSED];
    if (traced->count == 0 || !(vanilla->mean > 0))
        return;
    row->overhead = traced->mean / vanilla->mean - 1;
    row->verdict = OVERHEAD_NOISE_UNKNOWN;
    if (traced->count < 2 || vanilla->count < 2)
        return;
    double ours = pow(traced->deviation, 2) / (double)traced->count;
    double theirs = pow(vanilla->deviation, 2) / (double)vanilla->count;
    double freedom = pow(ours + theirs, 2) / (ours * ours / (double)(traced->count - 1) +
                                              theirs * theirs / (double)(vanilla->count - 1));
    row->margin = ours + theirs > 0 ? student_t(freedom) * sqrt(ours + theirs) / vanilla->mean : 0;
    row->verdict = !(fabs(row->overhead) > row->margin) ? OVERHEAD_WITHIN_NOISE
                   : row->overhead > 0                  ? OVERHEAD_SLOWER
                                                        : OVERHEAD_FASTER;
}

static bool assign_row(struct evaluation *evaluation, struct evaluated_run *run)
{
    for (run->row = 0; run->row < evaluation->rows.count; run->row++) {
        const struct evaluation_row *row = &evaluation->rows.items[run->row];
        if (row->job == run->job && row->deployment == run->deployment &&
            row->tracing == run->tracing)
            break;
    }
    if (!ARRAY_EXTEND(&evaluation->rows, run->row + 1))
        return false;
    struct evaluation_row *row = &evaluation->rows.items[run->row];
    row->job = run->job;
    row->deployment = run->deployment;
    row->tracing = run->tracing;
    ++*(run->failure ? &row->failed : &row->finished);
    return true;
}

static bool assign_job(struct evaluation *evaluation, const char *job, bool takes_vanilla)
{
    for (size_t i = 0; i < evaluation->runs.count; i++) {
        struct evaluated_run *run = &evaluation->runs.items[i];
        if (run->job == job && is_vanilla(run->deployment) == takes_vanilla &&
            !assign_row(evaluation, run))
            return false;
    }
    return true;
}

static int by_start(const void *left, const void *right)
{
    const struct evaluated_run *a = left, *b = right;
    return strcmp(a->started, b->started) ?: strcmp(a->name, b->name);
}

bool evaluation_compute(struct evaluation *evaluation, struct error *error)
{
    struct evaluated_run *runs = evaluation->runs.items;
    if (evaluation->runs.count > 0)
        qsort(runs, evaluation->runs.count, sizeof *runs, by_start);
    for (size_t i = 0; i < evaluation->runs.count; i++)
        runs[i].row = SIZE_MAX;
    for (size_t i = 0; i < evaluation->runs.count; i++)
        if (runs[i].row == SIZE_MAX && !(assign_job(evaluation, runs[i].job, true) &&
                                         assign_job(evaluation, runs[i].job, false)))
            return error_no_memory(error);

    const struct evaluation_row *vanilla = NULL;
    for (size_t i = 0; i < evaluation->rows.count; i++) {
        struct evaluation_row *row = &evaluation->rows.items[i];
        for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
            row->measures[measure] = spread_of(evaluation, i, measure);
        row->overhead = row->margin = NAN;
        if (is_vanilla(row->deployment))
            vanilla = row;
        else if (vanilla && vanilla->job == row->job)
            judge(row, &vanilla->measures[MEASURE_ELAPSED]);
    }
    return true;
}

void evaluation_free(struct evaluation *evaluation)
{
    ARRAY_FREE(&evaluation->runs);
    ARRAY_FREE(&evaluation->rows);
    names_free(&evaluation->texts);
}
