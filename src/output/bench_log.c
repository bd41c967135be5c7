#include "output/bench_log.h"

#include <inttypes.h>

void bench_log_begin(FILE *out)
{
    fputs("Running warm up\n", out);
    fflush(out);
}

void bench_log_step(FILE *out, int64_t step, struct speed speed, double loss)
{
    if (step == 1)
        fputs("Done warm up\nStep\tImg/sec\ttotal_loss\n", out);
    fprintf(out, "%" PRId64 "\timages/sec: %.1f +/- %.1f (jitter = %.1f)\t%.3f\n", step, speed.mean,
            speed.uncertainty, speed.jitter, loss);
    fflush(out);
}

void bench_log_total(FILE *out, double samples_per_second)
{
    static const char RULE[] = "----------------------------------------------------------------";
    fprintf(out, "%s\ntotal images/sec: %.2f\n%s\n", RULE, samples_per_second, RULE);
    fflush(out);
}
