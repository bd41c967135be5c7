#include "tools/bench/views/log.h"

#include "base/units.h"

#include <inttypes.h>

void bench_log_emulation(FILE *out, const struct plan *plan)
{
    const struct bench_settings *settings = &plan->settings;
    if (settings->step_seconds > 0)
        fprintf(out, "The accelerator is emulated: no model runs, and each step sleeps for %s.\n",
                units_seconds(settings->step_seconds).text);
    if (settings->accelerator)
        fprintf(
            out,
            "That is the published pace of %s on --accelerator=%s; --step_time sets your own.\n",
            settings->emulated->name, settings->accelerator);
}

void bench_log_begin(FILE *out, const struct plan *plan)
{
    fputs("Running warm up\n", out);
    bench_log_emulation(out, plan);
    fflush(out);
}

static bool logs_accuracy(const struct plan *plan)
{
    const struct training_settings *training = &plan->settings.training;
    return training->model && training->model->classifies && training->print_accuracy;
}

void bench_log_header(FILE *out, const struct plan *plan)
{
    fprintf(out, "Done warm up\nStep\tImg/sec\ttotal_loss%s\n",
            logs_accuracy(plan) ? "\ttop_1_accuracy\ttop_5_accuracy" : "");
    fflush(out);
}

void bench_log_step(FILE *out, const struct plan *plan, int64_t step, struct speed speed,
                    struct model_score score)
{
    const struct model *model = plan->settings.training.model;
    if (plan_logs_as_one(plan) && plan->place.rank > 0)
        return;
    double workers = plan_logs_as_one(plan) ? plan->place.workers : 1;
    fprintf(out, "%" PRId64 "\timages/sec: %.1f +/- %.1f (jitter = %.1f)\t%.*f", step,
            workers * speed.mean, workers * speed.uncertainty, workers * speed.jitter,
            model ? model->loss_decimals : 3, model ? score.loss / score.samples : 0);
    if (logs_accuracy(plan))
        fprintf(out, "\t%.3f\t%.3f", score.top_1 / score.samples, score.top_5 / score.samples);
    fputc('\n', out);
    fflush(out);
}

void bench_log_end(FILE *out, const struct plan *plan, const struct run_result *total)
{
    static const char RULE[] = "----------------------------------------------------------------";
    const struct model *model = plan->settings.training.model;
    const struct model_score *score = &total->score;
    if (model && model->classifies && plan->settings.eval)
        fprintf(out, "Accuracy @ 1 = %.4f Accuracy @ 5 = %.4f [%.0f examples]\n",
                score->top_1 / score->samples, score->top_5 / score->samples, score->samples);
    fprintf(out, "%s\ntotal images/sec: %.2f\n%s\n", RULE, total->speed.mean, RULE);
    fflush(out);
}
