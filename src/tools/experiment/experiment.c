#include "tools/experiment/experiment.h"

#include "base/clock.h"
#include "base/file.h"
#include "tools/experiment/info.h"
#include "tools/experiment/job_run.h"
#include "tools/experiment/preflight.h"
#include "tools/experiment/results.h"
#include "tools/experiment/trace_files.h"
#include "tools/experiment/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

static void add_warning(struct run_info *info, const struct error *warning)
{
    info->plan->settings->warn("%s", warning->message);
    if (ARRAY_EXTEND(&info->warnings, info->warnings.count + 1))
        info->warnings.items[info->warnings.count - 1] = *warning;
}

static void end_log(int log, double elapsed_seconds)
{
    char last = '\n';
    file_read_at(log, &last, 1, (uint64_t)MAX(lseek(log, 0, SEEK_END) - 1, 0));
    dprintf(log, "%sELAPSED TIME: %.0f s\n", last == '\n' ? "" : "\n", elapsed_seconds);
}

static void train(struct experiment_plan *plan, int tracer, int log, struct run_info *info)
{
    const struct experiment_settings *settings = plan->settings;
    struct run_path trace = run_folder_file(info->folder, RUN_TRACE);
    struct run_path checkpoints = run_folder_file(info->folder, RUN_CHECKPOINTS);
    const char *included[] = {plan->data_directory, checkpoints.text};
    bool has_data = *plan->data_directory;
    struct recorder_options recorder = settings->recorder;
    recorder.output = trace.text;
    recorder.tracer = tracer;
    const char *listing = settings->whitelist;
    if (listing)
        recorder.filter.whitelists = (text_list){&listing, 1};
    else if (has_data)
        recorder.filter.include = (text_list){included, 1U + settings->checkpoints};
    struct supervised_job job = {
        .command = info->command,
        .recorder = info->is_traced ? &recorder : NULL,
        .log = log,
        .echoes = !settings->quiet,
        .evicted = has_data ? plan->data_directory : NULL,
        .monitored = info->folder,
        .has_gpus = plan->hardware_gpus.count > 0,
    };
    struct supervised_outcome outcome;
    info->has_failed = !experiment_run_job(&job, &plan->signals, &outcome, &info->failure);
    memcpy(info->measures, outcome.measures, sizeof info->measures);
    info->measures[MEASURE_SPEED] = experiment_speed_in_log(log);
    if (!isnan(info->measures[MEASURE_ELAPSED]))
        end_log(log, info->measures[MEASURE_ELAPSED]);
    for (size_t i = 0; i < JOB_RUN_WARNINGS; i++)
        if (*outcome.warnings[i].message)
            add_warning(info, &outcome.warnings[i]);
}

/* The run still counts if this fails or is interrupted. */
static void use_trace(struct experiment_plan *plan, struct run_info *info)
{
    const struct task tasks[] = {
        {run_trace_measure, info->folder, info->measures, sizeof info->measures},
        {run_trace_report, info->folder},
        {run_trace_export, info->folder},
    };
    if (access(run_folder_file(info->folder, RUN_TRACE).text, F_OK) != 0)
        return;
    for (size_t i = 0; i < COUNT_OF(tasks) && !plan->signals.received; i++) {
        struct error failure;
        if (!task_run(&tasks[i], &plan->signals, &failure))
            add_warning(info, &failure);
    }
}

static bool fill_folder(struct experiment_plan *plan, int tracer, struct run_info *info,
                        struct error *error)
{
    /* This is what stays if the experiment is killed. */
    info->has_failed = true;
    error_format(&info->failure, 0, "it was killed, or is still running");
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        info->measures[measure] = NAN;
    if (!run_info_save(info, error))
        return false;
    struct run_path log_path = run_folder_file(info->folder, RUN_LOG);
    int log = open(log_path.text, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (log < 0)
        return error_system(error, errno, "cannot write %s", log_path.text);
    train(plan, tracer, log, info);
    close(log);
    if (info->has_failed)
        plan->settings->warn("the run failed: %s; see %s", info->failure.message, log_path.text);
    if (!run_info_save(info, error))
        return false;
    use_trace(plan, info);
    return !info->is_traced || run_info_save(info, error);
}

static bool run_once(struct experiment_plan *plan, int64_t index, struct evaluation *evaluation,
                     struct error *error)
{
    const struct experiment_settings *settings = plan->settings;
    int64_t deployments = (int64_t)settings->tracers.count;
    int tracer = settings->tracers.items[index % deployments];
    struct run_folder folder;
    if (!run_folder_create(&folder, settings, tracer, error))
        return false;
    settings->note("run %" PRId64 " of %" PRId64 ": %s", index + 1, settings->runs * deployments,
                   folder.path);
    struct job_command command;
    bool ok = job_command_build(&command, plan, &folder, error);
    struct run_info info = {plan, &folder, tracer != NO_TRACER, command.words.items,
                            clock_read_ns(CLOCK_REALTIME)};
    ok = ok && fill_folder(plan, tracer, &info, error) &&
         results_read(evaluation, folder.path, error);
    ARRAY_FREE(&info.warnings);
    job_command_free(&command);
    return ok;
}

bool experiment_run(const struct experiment_settings *settings, struct experiment_result *result,
                    struct error *error)
{
    *result = (struct experiment_result){0};
    struct evaluation *evaluation = &result->evaluation;
    struct experiment_plan plan = {.settings = settings};
    task_signals_hold(&plan.signals);
    bool ok = experiment_preflight(&plan, error);
    for (int64_t i = 0; ok && i < settings->runs * (int64_t)settings->tracers.count; i++)
        ok = task_signals_allow(&plan.signals, error) && run_once(&plan, i, evaluation, error);
    struct error later;
    if (evaluation->runs.count > 0)
        ok &= evaluation_compute(evaluation, ok ? error : &later) &&
              results_save(evaluation, settings->results, result->saved_as, ok ? error : &later);
    ok = task_signals_allow(&plan.signals, error) && ok;
    result->signal = plan.signals.received;
    task_signals_release(&plan.signals);
    buffer_free(&plan.facts);
    return ok;
}
