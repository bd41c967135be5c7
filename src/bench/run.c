#include "bench/run.h"

#include "base/machine.h"
#include "bench/marking.h"

#include <errno.h>
#include <math.h>
#include <sys/prctl.h>

struct run {
    const struct plan *plan;
    const struct run_observer *observer;
    struct run_result *result;
    struct pipeline *pipeline; /* NULL for synthetic data */
    struct record_pool pool;
    struct batch synthetic;
    struct speed_meter meter;
    struct stage_time consumer;
};

static enum pipeline_status next_synthetic(struct run *run, const struct batch **batch)
{
    const struct plan *plan = run->plan;
    uint64_t limit = plan_sample_limit(plan, plan->epoch_samples);
    run->synthetic.count = MIN(plan->step_samples, limit - run->result->whole_samples);
    *batch = &run->synthetic;
    return run->synthetic.count > 0 ? PIPELINE_BATCH : PIPELINE_END;
}

/* The emulated accelerator, like MLPerf's, sleeps through its step. */
static void compute(double seconds)
{
    struct timespec end = timespec_from_ns(clock_monotonic_ns() + (int64_t)(seconds * 1e9));
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR)
        continue;
}

static void count_step(struct run *run, int64_t step, size_t samples, int64_t wait_ns,
                       int64_t compute_ns)
{
    struct run_result *result = run->result;
    bool is_first = result->whole_samples == 0;
    result->whole_samples += samples;
    run->consumer.starved_ns += wait_ns;
    run->consumer.busy_ns += compute_ns;
    if (is_first)
        result->first_batch_seconds = seconds_from_ns(wait_ns);
    if (step < 1)
        return;
    speed_add_step(&run->meter, samples, wait_ns + compute_ns);
    double wait_seconds = is_first ? 0 : seconds_from_ns(wait_ns);
    result->wait_seconds += wait_seconds;
    result->longest_wait_seconds = MAX(result->longest_wait_seconds, wait_seconds);
    result->compute_seconds += seconds_from_ns(compute_ns);
    if (step == 1 || step % run->plan->settings.display_every == 0)
        run->observer->on_display(run->observer->context, step, speed_so_far(&run->meter));
}

/* Each step starts where the last ended, so no time in which the pipeline runs ahead is lost. */
static bool take_steps(struct run *run, int64_t start_ns, struct error *error)
{
    const struct bench_settings *settings = &run->plan->settings;
    struct bench_marking marking = bench_marking_start(run->plan, start_ns);
    for (int64_t step = 1 - settings->warmup_batches;; step++) {
        const struct batch *batch;
        enum pipeline_status status = run->pipeline
                                          ? pipeline_next(run->pipeline, NO_DEADLINE, &batch, error)
                                          : next_synthetic(run, &batch);
        if (status == PIPELINE_END)
            bench_marking_end(&marking, run->plan, start_ns);
        if (status != PIPELINE_BATCH)
            return status == PIPELINE_END;
        int64_t arrival_ns = clock_monotonic_ns();
        bench_marking_step(&marking, batch, start_ns, arrival_ns);
        if (!run->observer->on_batch(run->observer->context, step, batch, error))
            return false;
        if (settings->step_seconds > 0)
            compute(settings->step_seconds);
        int64_t end_ns = clock_monotonic_ns();
        count_step(run, step, batch->count, arrival_ns - start_ns, end_ns - arrival_ns);
        start_ns = end_ns;
    }
}

static void summarise(const struct run *run, struct run_result *result)
{
    result->steps = run->meter.steps;
    result->samples = run->meter.samples;
    result->seconds = seconds_from_ns(run->meter.total_ns);
    result->speed = speed_so_far(&run->meter);
    if (run->plan->settings.step_seconds == 0)
        result->compute_seconds = NAN;
    result->utilisation =
        result->compute_seconds / (result->compute_seconds + result->wait_seconds);
    result->whole_seconds = seconds_from_ns(run->consumer.starved_ns + run->consumer.busy_ns);
    result->totals.stages[STAGE_CONSUME] = run->consumer;
    for (size_t i = 0; i < result->totals.epochs.count; i++)
        epoch_add(&result->all_epochs, &result->totals.epochs.items[i]);
}

static void judge(const struct plan *plan, struct run_result *result)
{
    const struct bench_settings *settings = &plan->settings;
    const struct epoch *all = &result->all_epochs;
    result->host_memory_bytes = machine_memory_bytes();
    result->page_cache_share = NAN;
    if (!plan->fileset)
        return;
    if (plan->fileset->storage_accounted)
        result->page_cache_share = (double)all->page_cache_bytes / (double)all->bytes_read;
    result->fits_page_cache = plan->fileset->bytes < result->host_memory_bytes &&
                              !settings->direct_io && !settings->always_cold;
    uint64_t samples = MAX(result->totals.epoch_samples, result->totals.epochs.items[0].samples);
    result->steps_an_epoch = howmany(samples, plan->step_samples);
    result->passes =
        settings->preset && result->utilisation >= settings->preset->passing_utilisation;
    result->enough_data =
        plan->fileset->bytes >= MLPERF_DATA_OVER_MEMORY * result->host_memory_bytes;
    result->enough_steps = result->steps_an_epoch >= MLPERF_STEPS_AN_EPOCH;
}

static bool run_from_source(struct run *run, struct error *error)
{
    const struct plan *plan = run->plan;
    if (!plan->fileset) {
        if (!batch_init(&run->synthetic, plan, error))
            return false;
        batch_fill_synthetic(&run->synthetic, plan);
    } else if (plan->settings.cold && !fileset_evict(plan->fileset, error)) {
        return false;
    }
    int64_t start_ns = clock_monotonic_ns();
    int64_t start_cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    if (plan->fileset && !(run->pipeline = pipeline_start(plan, &run->pool, error)))
        return false;
    /* By default a sleep may run 50 us over, which is more than 1% of the shortest preset step. */
    prctl(PR_SET_TIMERSLACK, 1UL);
    bool ok = take_steps(run, start_ns, error);
    prctl(PR_SET_TIMERSLACK, 0UL);
    run->consumer.threads = 1;
    run->consumer.cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns;
    if (run->pipeline)
        pipeline_finish(run->pipeline, &run->result->totals);
    return ok;
}

bool bench_run(const struct plan *plan, const struct run_observer *observer,
               struct run_result *result, struct error *error)
{
    *result = (struct run_result){0};
    struct run run = {.plan = plan, .observer = observer, .result = result};
    record_pool_init(&run.pool);
    bool ok = run_from_source(&run, error);
    record_pool_free(&run.pool);
    if (ok) {
        summarise(&run, result);
        judge(plan, result);
    }
    batch_free(&run.synthetic);
    return ok;
}

void run_result_free(struct run_result *result)
{
    ARRAY_FREE(&result->totals.epochs);
}
