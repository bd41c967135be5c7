#include "tools/experiment/preflight.h"

#include "capture/samplers/nvml.h"
#include "system/program.h"
#include "tools/experiment/dataset.h"
#include "tools/experiment/workload.h"
#include "tools/trial/trial.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DRIVER_PATIENCE_SECONDS = 30 };

static bool check_program(const struct experiment_settings *settings, struct error *error)
{
    const char *program = settings->command ? settings->command[0] : settings->python;
    char path[PATH_MAX];
    struct stat status;
    program_search(program, path);
    int failure = !strchr(path, '/') && getenv("PATH") ? ENOENT
                  : !strchr(path, '/')                 ? 0 /* exec has a PATH of its own */
                  : access(path, X_OK) != 0            ? errno
                  : stat(path, &status) == 0 && S_ISDIR(status.st_mode) ? EISDIR
                                                                        : 0;
    return failure == 0 ||
           error_set(error, "cannot run %s: %s%s", program, strerror(failure),
                     settings->command ? "" : "; name a Python that has TensorFlow with --python");
}

static bool check_whitelist(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(error,
                         "--whitelist takes a regular file with a path on each line, which each "
                         "run reads; %s is not one",
                         path);
    struct filter filter = {0};
    bool ok =
        filter_build(&filter, &(struct filter_options){.whitelists = {&path, 1}}, NULL, error);
    filter_free(&filter);
    return ok;
}

/* Under sudo, all runs use the calling user if one tracer needs that, so that they can be
 * compared. */
static bool prepare_tracers(const struct experiment_settings *settings, struct error *error)
{
    for (size_t i = 0; i < settings->tracers.count; i++) {
        struct recorder_options options = {.tracer = settings->tracers.items[i]};
        if (options.tracer != NO_TRACER && !recorder_prepare(&options, error))
            return false;
    }
    return true;
}

static bool try_tracer(const void *name, void *output, struct error *error)
{
    (void)output;
    return trial_record(name, error);
}

static bool check_tracers(struct experiment_plan *plan, struct error *error)
{
    for (size_t i = 0; i < plan->settings->tracers.count; i++) {
        int tracer = plan->settings->tracers.items[i];
        const char *name = experiment_deployment_name(tracer);
        struct recorder_options options = plan->settings->recorder;
        options.tracer = tracer;
        if (tracer != NO_TRACER &&
            !(recorder_check(&options, error) &&
              task_run(&(struct task){try_tracer, name}, &plan->signals, error)))
            return error_wrap(error, "-d %s cannot run here", name);
    }
    return true;
}

static bool list_gpus(const void *input, void *output, struct error *error)
{
    (void)input;
    struct gpu_inventory *inventory = output;
    alarm(DRIVER_PATIENCE_SECONDS);
    struct nvml *nvml = nvml_open(getenv("CUDA_VISIBLE_DEVICES"), error);
    if (!nvml) {
        snprintf(inventory->text, sizeof inventory->text, "%s", error->message);
        return false;
    }
    nvml_describe(nvml, inventory->text, sizeof inventory->text);
    inventory->count = nvml_gpu_count(nvml);
    nvml_close(nvml);
    return true;
}

/* The workload asks TensorFlow, which knows best what it can use. */
static bool check_gpus(struct experiment_plan *plan, struct error *error)
{
    struct gpu_inventory *found = &plan->hardware_gpus;
    *found = (struct gpu_inventory){0, "NVIDIA's driver does not answer"};
    task_run(&(struct task){list_gpus, NULL, found, sizeof *found}, &plan->signals, error);
    if (plan->settings->command && plan->gpus > (int64_t)found->count)
        return error_set(error,
                         "-g %" PRId64 " asks for more GPUs than the %zu here: %s; use -g %zu",
                         plan->gpus, found->count, found->text, found->count);
    return task_signals_allow(&plan->signals, error);
}

static bool check_workload(struct experiment_plan *plan, struct error *error)
{
    const struct experiment_settings *settings = plan->settings;
    settings->note("checking TensorFlow%s",
                   settings->fake_input ? "" : ", and counting the records of any new shards");
    if (!experiment_check_workload(plan, error))
        return false;
    if (settings->gpus != NOT_KNOWN || plan->gpus > 0)
        return true;
    if (plan->hardware_gpus.count > 0)
        settings->warn("training on the CPU, because TensorFlow sees none of the GPUs; it may need "
                       "pip install 'tensorflow[and-cuda]'");
    else
        settings->note("there is no GPU, so training runs on the CPU");
    return true;
}

bool experiment_preflight(struct experiment_plan *plan, struct error *error)
{
    const struct experiment_settings *settings = plan->settings;
    plan->gpus = settings->gpus;
    if (!prepare_tracers(settings, error) ||
        (settings->whitelist && !check_whitelist(settings->whitelist, error)))
        return false;
    bool is_new = access(settings->results, F_OK) != 0;
    bool ok = experiment_find_dataset(plan, error) && check_program(settings, error) &&
              check_tracers(plan, error) && check_gpus(plan, error) &&
              run_folder_prepare_results(settings->results, error) &&
              (!settings->synthetic_images || experiment_make_dataset(plan, error)) &&
              (settings->command || check_workload(plan, error));
    if (!ok && is_new)
        rmdir(settings->results);
    if (ok && settings->command && !*plan->data_directory)
        settings->note("with no --data-dir, %snothing is evicted from the page cache",
                       settings->whitelist ? "" : "every file is traced and ");
    return ok;
}
