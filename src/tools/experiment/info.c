#include "tools/experiment/info.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/secrets.h"
#include "base/units.h"
#include "capture/samplers/sampling.h"
#include "render/text.h"
#include "system/host_facts.h"
#include "system/machine.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <sys/utsname.h>

static PRINTF_LIKE(3, 4) void put(FILE *out, const char *name, const char *format, ...)
{
    char value[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    fprintf(out, "%s: ", name);
    text_write(out, value);
    fputc('\n', out);
}

static void put_words(FILE *out, const char *const *words, size_t count)
{
    struct secrets_state state = {0};
    struct buffer masked = {0};
    for (size_t i = 0; words && i < count && words[i]; i++) {
        fputc(' ', out);
        text_write_word(out, secrets_hide_own_argument(&state, words[i], &masked) ?: SECRET_MASK);
    }
    buffer_free(&masked);
}

static const char *model_title(const char *model)
{
    return strcmp(model, "lenet") == 0     ? "LeNet"
           : strcmp(model, "alexnet") == 0 ? "AlexNet"
                                           : "ResNet-50";
}

/* What all runs that can be compared have in common. */
static void put_job(FILE *out, const struct experiment_plan *plan)
{
    const struct experiment_settings *settings = plan->settings;
    fputs(INFO_JOB ":", out);
    put_words(out, (const char *const *)settings->command, SIZE_MAX);
    if (!settings->command) {
        fprintf(out, " %s -b %" PRId64 " -e %" PRId64 " -g %" PRId64 "%s%s", settings->model,
                settings->batch_size, settings->epochs, plan->gpus,
                settings->fake_input ? " --fake_input" : "",
                settings->checkpoints ? " --checkpoints" : "");
        put_words(out, settings->workload_words.items, settings->workload_words.count);
    }
    fputc('\n', out);
}

static void put_settings(FILE *out, const struct run_info *info)
{
    const struct experiment_plan *plan = info->plan;
    const struct experiment_settings *settings = plan->settings;
    put(out, "Model", "%s", settings->model ? model_title(settings->model) : "the command's own");
    put(out, "Dataset", "%s", plan->dataset);
    if (settings->model) {
        put(out, "Batch size", "%" PRId64, settings->batch_size);
        put(out, "#Epochs", "%" PRId64, settings->epochs);
    }
    if (plan->gpus != NOT_KNOWN)
        put(out, "GPUs", "%" PRId64, plan->gpus);
    if (plan->facts.size > 0)
        fwrite(plan->facts.bytes, 1, plan->facts.size, out);
    put(out, INFO_DEPLOYMENT, "%s", info->folder->deployment);
    if (info->is_traced && settings->tracing_words.count > 0) {
        fputs(INFO_TRACING ":", out);
        put_words(out, settings->tracing_words.items, settings->tracing_words.count);
        fputc('\n', out);
    }
    if (*plan->data_directory)
        put(out, INFO_DATA, "%s", plan->data_directory);
    if (info->is_traced && settings->whitelist)
        put(out, "Whitelist", "the paths in %s", settings->whitelist);
    else if (info->is_traced)
        put(out, "Whitelist", "%s%s", *plan->data_directory ? plan->data_directory : "every file",
            *plan->data_directory && settings->checkpoints ? " and the checkpoints" : "");
    put_job(out, plan);
    fputs("Command:", out);
    put_words(out, (const char *const *)info->command, SIZE_MAX);
    fputc('\n', out);
    put(out, "feedscope", FEEDSCOPE_VERSION);
}

static void put_hardware(FILE *out, const struct gpu_inventory *gpus)
{
    struct utsname system = {0};
    uname(&system);
    put(out, INFO_HOST, "%s", system.nodename);
    put(out, "Kernel", "%s %s %s", system.sysname, system.release, system.machine);
    struct buffer scratch = {0};
    const char *model = host_cpu_model(&scratch);
    if (model)
        put(out, "CPU", "%s", model);
    buffer_free(&scratch);
    put(out, "Cores", "%g", (double)machine_millicores() / 1000);
    put(out, "Memory", "%s", units_bytes(machine_memory_bytes()).text);
    put(out, "GPU hardware", "%s%s",
        gpus->count ? "" : "none, so there is no nvidia-smi file: ", gpus->text);
}

static void put_outcome(FILE *out, const struct run_info *info)
{
    char date[32];
    struct tm start;
    gmtime_r(&(time_t){info->started_unix_ns / NS_PER_SECOND}, &start);
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", &start);
    put(out, INFO_STARTED, "%s.%06dZ", date,
        (int)(info->started_unix_ns % NS_PER_SECOND / NS_PER_US));
    if (info->has_failed)
        put(out, INFO_STATUS, "failed: %s", info->failure.message);
    else
        put(out, INFO_STATUS, STATUS_TEXT_FINISHED);
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        const struct measure_kind *kind = &MEASURE_KINDS[measure];
        bool is_whole = kind->unit == MEASURED_IN_COUNT || kind->unit == MEASURED_IN_BYTES;
        if (!isnan(info->measures[measure]))
            put(out, kind->name, "%.*f", is_whole ? 0 : 6, info->measures[measure]);
    }
    for (size_t i = 0; i < info->warnings.count; i++)
        put(out, "Warning", "%s", info->warnings.items[i].message);
}

bool run_info_save(const struct run_info *info, struct error *error)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return error_no_memory(error);
    put_settings(out, info);
    fputc('\n', out);
    put_hardware(out, &info->plan->hardware_gpus);
    fputc('\n', out);
    put_outcome(out, info);
    struct run_path path = run_folder_file(info->folder, RUN_INFO);
    bool ok = run_file_close(out, path.text, error) && file_replace(path.text, text, size, error);
    free(text);
    return ok;
}
