#include "bench/census.h"
#include "cli/bench_flags.h"
#include "cli/commands.h"
#include "output/bench_json.h"
#include "output/bench_log.h"
#include "output/bench_samples.h"
#include "output/bench_text.h"

struct bench {
    struct bench_flags flags;
    bool explain;
    bool dry_run;
    struct sample_files files;
    FILE *log;
};

#define FIELD(name) offsetof(struct bench, name)

static const struct option OPTIONS[] = {
    {"explain", OPTION_FLAG, FIELD(explain), NULL, "first say in plain words what will be done"},
    {"dry_run", OPTION_FLAG, FIELD(dry_run), NULL, "explain, and run nothing"},
    {"list_samples", OPTION_TEXT, FIELD(files.list_path), "FILE.csv",
     "list every sample, in the order consumed"},
    {"save_images", OPTION_TEXT, FIELD(files.images_path), "FILE.npy",
     "save every image, as the consumer gets it"},
    {0},
};

static bool on_batch(void *context, int64_t step, const struct batch *batch, struct error *error)
{
    struct bench *bench = context;
    return sample_files_add(&bench->files, step, batch, error);
}

static void on_display(void *context, int64_t step, struct speed speed)
{
    const struct bench *bench = context;
    bench_log_step(bench->log, step, speed, 0);
}

/* Standard output holds nothing but upstream's log, unless more was asked for. */
static bool run_plan(struct bench *bench, const struct plan *plan, struct error *error)
{
    struct run_result result = {0};
    bench->files.plan = plan;
    bool ok = sample_files_open(&bench->files, error);
    if (ok) {
        bench_log_begin(bench->log);
        ok = bench_run(plan, &(struct run_observer){on_batch, on_display, bench}, &result, error);
    }
    sample_files_close(&bench->files);
    if (ok) {
        bench_log_total(bench->log, result.speed.mean);
        if (bench->flags.json)
            bench_write_json(stdout, plan, &result);
        else
            bench_write_report(bench->explain ? stdout : stderr, plan, &result);
    }
    run_result_free(&result);
    return ok;
}

static bool plan_and_run(struct bench *bench, const struct parsed_arguments *parsed,
                         struct fileset *fileset, struct error *error)
{
    bool explains = bench->explain || bench->dry_run;
    struct data_facts facts;
    if (!census_take(&bench->flags.settings, explains, fileset, &facts, error))
        return false;
    bench_flags_warn(&bench->flags, parsed, facts.fileset);
    struct plan plan;
    plan_resolve(&bench->flags.settings, &facts, &plan);
    if (explains) {
        bench_write_plan(bench->log, &plan);
        fputs(bench->dry_run ? "" : "\n", bench->log);
    }
    if (!plan_check_memory(&plan, error))
        return false;
    if (bench->dry_run && bench->flags.json)
        bench_write_json(stdout, &plan, NULL);
    return bench->dry_run || run_plan(bench, &plan, error);
}

static int run(const struct command *command, char **arguments)
{
    struct bench bench = {0};
    const struct option_group groups[] = {{BENCH_OPTIONS, &bench.flags}, {OPTIONS, &bench}, {0}};
    struct parsed_arguments parsed;
    int status = STATUS_OK;
    if (!bench_flags_parse(command, groups, arguments, &parsed, &status))
        return status;
    bench.log = bench.flags.json ? stderr : stdout;
    struct fileset fileset;
    struct error error;
    if (!plan_and_run(&bench, &parsed, &fileset, &error))
        status = command_fail(&error);
    fileset_free(&fileset);
    options_free(groups, &parsed);
    return status;
}

const struct command BENCH_COMMAND = {
    .name = "bench",
    .usage = "[--data_dir=DIR] [FLAGS]",
    .purpose = "Measure what storage and CPUs can feed, with the flags of tf_cnn_benchmarks",
    .examples = "  feedscope bench --data_dir=shards --explain\n"
                "  feedscope bench --data_dir=shards --input_preprocessor=none --always_cold\n"
                "  feedscope bench --data_dir=shards --batch_size=256 --step_time=0.15\n"
                "  feedscope bench --data_dir=unet3d --preset=unet3d --num_gpus=2 --cold\n",
    .run = run,
};
