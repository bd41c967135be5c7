#include "command/command.h"
#include "tools/bench/commands/flagfile.h"
#include "tools/bench/commands/hosts.h"
#include "tools/bench/commands/training.h"
#include "tools/bench/commands/upstream.h"
#include "tools/bench/pipeline/job.h"
#include "tools/bench/views/json.h"
#include "tools/bench/views/log.h"
#include "tools/bench/views/samples.h"
#include "tools/bench/views/text.h"

#include <inttypes.h>
#include <math.h>

struct bench {
    struct bench_flags flags;
    bool explain;
    bool dry_run;
    struct sample_files files;
    FILE *log;
    struct bench_job job;
};

#define FIELD(name) offsetof(struct bench, name)

static const struct option OPTIONS[] = {
    {"explain", OPTION_FLAG, FIELD(explain), NULL, "first say in plain words what will be done"},
    {"dry_run", OPTION_FLAG, FIELD(dry_run), NULL, "explain, and run nothing"},
    {"list_samples", OPTION_TEXT, FIELD(files.list_path), "FILE.csv",
     "list every sample, in the order consumed"},
    {"save_images", OPTION_TEXT, FIELD(files.images_path), "FILE.npy",
     "save every image, as the consumer gets it"},
    {"force", OPTION_FLAG, FIELD(files.replaces_any), NULL,
     "let those two replace files that bench did not write"},
    {0},
};

static bool is_chief(const struct bench *bench)
{
    return bench->job.cluster.place.rank == 0;
}

static bool on_batch(void *context, int64_t step, const struct batch *batch, struct error *error)
{
    struct bench *bench = context;
    if (step == 1 && is_chief(bench))
        bench_log_header(bench->log, &bench->job.plan);
    return sample_files_add(&bench->files, step, batch, error);
}

static void on_display(void *context, int64_t step, struct speed speed, struct model_score score)
{
    const struct bench *bench = context;
    bench_log_step(bench->log, &bench->job.plan, step, speed, score);
}

/* Standard output holds nothing but upstream's log, unless more was asked for. */
static void report(const struct bench *bench)
{
    const struct bench_job *job = &bench->job;
    const struct consumer *consumer = &job->consumer;
    bench_log_end(bench->log, &job->plan, &job->results.total);
    if (bench->flags.json)
        bench_write_json(stdout, job, true);
    else
        bench_write_report(bench->explain ? stdout : stderr, &job->plan, &job->results);
    if (consumer->dir.is_staged)
        command_note("saved step %" PRIu64 " in %s%s", consumer->step,
                     job->plan.settings.training.train_dir,
                     job->plan.trains ? "" : "; the model is emulated, so its weights are noise");
    if (job->plan.trains && !isfinite(job->results.total.last_score.loss))
        command_warn("the loss is not finite; lower --init_learning_rate");
}

static bool run_job(struct bench *bench, struct error *error)
{
    struct bench_job *job = &bench->job;
    const struct bench_settings *settings = &job->plan.settings;
    bench->files.plan = &job->plan;
    if (!bench_job_prepare(job, error) ||
        !cluster_agree(
            &job->cluster,
            !place_is_worker(&job->plan.place) || sample_files_open(&bench->files, error), error))
        return false;
    if (job->consumer.is_restored)
        command_note("%s step %" PRIu64 " from %s",
                     job->plan.saves  ? "resuming"
                     : settings->eval ? "evaluating"
                                      : "running",
                     job->consumer.step, settings->training.train_dir);
    else if (settings->forward_only && settings->training.train_dir && is_chief(bench))
        command_note("there is no checkpoint in %s, so the model is untrained",
                     settings->training.train_dir);
    if (is_chief(bench))
        bench_log_begin(bench->log, &job->plan);
    bool ok = bench_job_run(job, &(struct run_observer){on_batch, on_display, bench}, error);
    if (!ok && job->cluster.mpi)
        job->cluster.mpi->abort(command_fail(error));
    if (ok && is_chief(bench))
        report(bench);
    return ok;
}

/* Fails on every rank or on none, unless it ends them all. */
static bool plan_and_run(struct bench *bench, const struct parsed_arguments *parsed,
                         struct error *error)
{
    struct bench_job *job = &bench->job;
    bool explains = is_chief(bench) && (bench->explain || bench->dry_run);
    if (!bench_job_plan(job, &bench->flags.settings, explains, error))
        return false;
    if (is_chief(bench)) {
        bench_flags_warn(&bench->flags, parsed, job->plan.fileset);
        bench_training_warn(&job->plan, parsed);
    }
    if (explains) {
        bench_write_plan(bench->log, &job->plan);
        fputs(bench->dry_run ? "" : "\n", bench->log);
    }
    if (!bench->dry_run)
        return run_job(bench, error);
    if (!cluster_agree(&job->cluster, plan_check_memory(&job->plan, error), error))
        return false;
    if (is_chief(bench) && bench->flags.json)
        bench_write_json(stdout, job, false);
    return true;
}

static int join_and_run(struct bench *bench, const struct bench_launcher *launcher,
                        const struct parsed_arguments *parsed)
{
    struct error error;
    int status = STATUS_OK;
    bench->log = bench->flags.json ? stderr : stdout;
    if (!cluster_join(&bench->job.cluster, launcher, (uint32_t)bench->flags.settings.servers,
                      &error))
        status = command_fail(&error);
    else if (!plan_and_run(bench, parsed, &error))
        status = is_chief(bench) ? command_fail(&error) : STATUS_FAILED;
    sample_files_close(&bench->files);
    /* A launcher may end this rank as soon as another has failed. */
    fflush(stdout);
    bench_job_free(&bench->job);
    return status;
}

static unsigned outputs_of(const struct bench *bench)
{
    const struct bench_settings *settings = &bench->flags.settings;
    unsigned outputs = settings->eval ? OUTPUT_EVAL_EVENTS : 0;
    /* No flag changes the noise that is saved for an emulated model. */
    if (settings->training.model && settings->training.train_dir &&
        settings_make_gradients(settings))
        outputs |= OUTPUT_CHECKPOINTS;
    if (bench->files.list_path || bench->files.images_path)
        outputs |= OUTPUT_SAMPLES | (settings->eval ? OUTPUT_EVAL_SAMPLES : 0);
    if (outputs && settings->distortions && !settings->eval)
        outputs |= OUTPUT_DISTORTED_IMAGES;
    return outputs;
}

static int run_expanded(const struct command *command, char **arguments)
{
    if (bench_hosts_refuse(arguments))
        return STATUS_USAGE;
    struct bench_launcher launcher = bench_launcher_find();
    struct bench bench = {.flags.is_quiet = launcher.rank > 0};
    const struct option_group groups[] = {{BENCH_OPTIONS, &bench.flags},
                                          {BENCH_TRAINING_OPTIONS, &bench.flags},
                                          {OPTIONS, &bench},
                                          {0}};
    struct parsed_arguments parsed;
    int status = STATUS_OK;
    if (!bench_flags_parse(command, groups, arguments, &parsed, &status))
        return status;
    if (!bench.flags.joins_ranks)
        launcher = (struct bench_launcher){.ranks = 1};
    struct error error;
    if (bench_training_resolve(&bench.flags, &parsed, launcher.ranks, &error) &&
        upstream_flags_check(bench.flags.unsupported, outputs_of(&bench), !bench.flags.is_quiet,
                             &error))
        status = join_and_run(&bench, &launcher, &parsed);
    else
        status = command_misuse(command, "%s", error.message);
    options_free(groups, &parsed);
    return status;
}

static int run(const struct command *command, char **arguments)
{
    return flagfile_run(command, arguments, run_expanded);
}

const struct command BENCH_COMMAND = {
    .name = "bench",
    .usage = "[--data_dir=DIR] [FLAGS]",
    .purpose = "Measure what storage and CPUs can feed, with the flags of tf_cnn_benchmarks",
    .examples = "  feedscope bench --data_dir=shards --explain\n"
                "  feedscope bench --data_dir=shards --input_preprocessor=none --always_cold\n"
                "  feedscope bench --data_dir=shards --batch_size=256 --step_time=0.15\n"
                "  feedscope bench --data_dir=unet3d --preset=unet3d --num_gpus=2 --cold\n"
                "  feedscope bench --data_dir=shards --model=trivial --train_dir=checkpoints\n"
                "  mpirun -n 8 --bind-to none feedscope bench --data_dir=shards --model=resnet50\n",
    .run = run,
};
