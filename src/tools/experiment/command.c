#include "tools/experiment/experiment.h"

#include "base/units.h"
#include "capture/recorder/options.h"
#include "command/command.h"
#include "tools/experiment/flags.h"
#include "tools/experiment/views/evaluation.h"

#include <errno.h>
#include <signal.h>

static const char *const MODELS[] = {"lenet", "alexnet", "resnet", NULL};

struct typed_settings {
    struct experiment_settings settings;
    int model;
    word_list deployments;
    bool synthetic;
    const char *content_bytes;
};

#define FIELD(field) offsetof(struct typed_settings, field)
static const struct option OPTIONS[] = {
    {"model", OPTION_CHOICE, FIELD(model), NULL, "What to train", 'm', "lenet", MODELS},
    {"batch-size", OPTION_INTEGER, FIELD(settings.batch_size), "N",
     "Images in a step, over all GPUs and workers", 'b', "64", .minimum = 1, .maximum = 1e6},
    {"epochs", OPTION_INTEGER, FIELD(settings.epochs), "N", "Passes over the dataset", 'e', "10",
     .minimum = 1, .maximum = 1e6},
    {"gpus", OPTION_INTEGER, FIELD(settings.gpus), "N",
     "0 trains on the CPU (default: 1, or 0 where there is no GPU)", 'g', .maximum = 1024},
    {"deployment", OPTION_LIST, FIELD(deployments), "NAME,...",
     "vanilla (the default), preload, bpf, ptrace, catbpf or catstrace", 'd'},
    {"runs", OPTION_INTEGER, FIELD(settings.runs), "N",
     "Of each deployment, taking turns (default: 1, or 2 for a list)", .minimum = 1,
     .maximum = 1e4},
    {"data-dir", OPTION_TEXT, FIELD(settings.data_dir), "DIR",
     "A folder of shards, or one that holds imagenet2012/tf_records"},
    {"imagenette", OPTION_FLAG, FIELD(settings.imagenette), NULL,
     "Use imagenette2/tf_records under --data-dir", 's'},
    {"synthetic", OPTION_FLAG, FIELD(synthetic), NULL,
     "Generate a dataset, and keep it in the results folder"},
    {"synthetic-images", OPTION_INTEGER, FIELD(settings.synthetic_images), "N",
     "Its training images", .initial = "1280", .minimum = 1, .maximum = 1e7},
    {"whitelist", OPTION_TEXT, FIELD(settings.whitelist), "FILE",
     "Trace each path or prefix in FILE, in place of the dataset's folder"},
    {"results", OPTION_TEXT, FIELD(settings.results), "DIR", "Where each run gets a folder",
     .initial = "results"},
    {"quiet", OPTION_FLAG, FIELD(settings.quiet), NULL, "Do not show the job's output", 'q'},
    {0},
};

/* These mean nothing to a command of the user's own, and neither do the workload's flags. */
static const struct option WORKLOAD_OPTIONS[] = {
    {"python", OPTION_TEXT, FIELD(settings.python), "PATH", "A Python that has TensorFlow",
     .initial = "python3"},
    {"fake_input", OPTION_FLAG, FIELD(settings.fake_input), NULL, "Train on noise; read nothing"},
    {"checkpoints", OPTION_FLAG, FIELD(settings.checkpoints), NULL,
     "Save the weights in the run's folder after each epoch"},
    {0},
};

static const char DATASET_HELP[] =
    "\nTo try it on made-up images, give --synthetic in place of --data-dir.\n"
    "\nFor Imagenette, give -s --data-dir data after:\n"
    "  curl -LO https://s3.amazonaws.com/fast-ai-imageclas/imagenette2.tgz\n"
    "  feedscope dataset pack imagenette2.tgz -o data/imagenette2/tf_records\n"
    "\nFor ImageNet, download the ILSVRC2012 images from https://image-net.org, which needs an\n"
    "account, and give --data-dir data after:\n"
    "  feedscope dataset pack ILSVRC2012_img_train.tar -o data/imagenet2012/tf_records\n";

static bool add_deployment(struct experiment_settings *settings, const char *name, size_t length,
                           struct error *error)
{
    char choices[128] = "";
    for (int tracer = NO_TRACER; experiment_deployment_name(tracer); tracer++) {
        const char *known = experiment_deployment_name(tracer);
        snprintf(choices + strlen(choices), sizeof choices - strlen(choices), "%s%s",
                 *choices ? "|" : "", known);
        if (strlen(known) != length || strncmp(known, name, length) != 0)
            continue;
        for (size_t i = 0; i < settings->tracers.count; i++)
            if (settings->tracers.items[i] == tracer)
                return error_set(error, "-d names %s twice; --runs repeats a deployment", known);
        if (!ARRAY_EXTEND(&settings->tracers, settings->tracers.count + 1))
            return error_no_memory(error);
        settings->tracers.items[settings->tracers.count - 1] = tracer;
        return true;
    }
    return error_set(error, "-d takes %s, not '%.*s'", choices, (int)length, name);
}

static bool add_deployments(struct experiment_settings *settings, const char *list,
                            struct error *error)
{
    do {
        list += strspn(list, ", ");
        size_t length = strcspn(list, ", ");
        if (!add_deployment(settings, list, length, error))
            return false;
        list += length;
    } while (list[strspn(list, ", ")]);
    return true;
}

static bool settle(struct typed_settings *typed, const struct parsed_arguments *parsed,
                   struct error *error)
{
    struct experiment_settings *settings = &typed->settings;
    for (size_t i = 0; i < typed->deployments.count; i++)
        if (!add_deployments(settings, typed->deployments.items[i], error))
            return false;
    if (settings->tracers.count == 0 && !add_deployments(settings, DEPLOYMENT_VANILLA, error))
        return false;
    settings->runs = settings->runs ?: settings->tracers.count > 1 ? 2 : 1;
    if (!typed->synthetic && !options_given(parsed, "synthetic-images"))
        settings->synthetic_images = 0;
    if ((settings->data_dir || settings->imagenette) + (settings->synthetic_images > 0) > 1)
        return error_set(error, "--synthetic takes the place of --data-dir and -s");
    if (settings->fake_input && settings->synthetic_images)
        return error_set(error, "--fake_input reads nothing, so it needs no --synthetic");
    if (!*settings->results)
        return error_set(error, "--results needs a folder's name");
    const char *misuse = recording_take_content_bytes(typed->content_bytes, &settings->recorder);
    if (misuse)
        return error_set(error, "%s", misuse);
    settings->model = MODELS[typed->model];
    if (parsed->operands.count == 0)
        return true;

    settings->command = (char *const *)parsed->operands.items;
    const char *stray = experiment_flags_first_given(WORKLOAD_OPTIONS, parsed)
                            ?: experiment_flags_first_given(WORKLOAD_FLAGS, parsed);
    if (stray)
        return error_set(error, "--%s is for the built-in workload, and not for the command '%s'",
                         stray, settings->command[0]);
    if (!options_given(parsed, "model") && !options_given(parsed, "batch-size") &&
        !options_given(parsed, "epochs"))
        settings->model = NULL;
    return true;
}

/* Runs that trace different files are not one deployment, so this is among the tracer's options. */
static bool spell_whitelist(struct experiment_settings *settings, struct names *texts,
                            struct error *error)
{
    if (!settings->whitelist)
        return true;
    char word[PATH_MAX + 16];
    snprintf(word, sizeof word, "--whitelist=%s", settings->whitelist);
    return experiment_flags_add(word, texts, &settings->tracing_words, error);
}

static int conduct(const struct experiment_settings *settings)
{
    struct experiment_result result;
    struct error error;
    bool ok = experiment_run(settings, &result, &error);
    if (result.evaluation.rows.count > 0) {
        fputc('\n', stderr);
        evaluation_write(stdout, FORMAT_TEXT, &result.evaluation);
    }
    if (*result.saved_as)
        command_note("the evaluation is in %s.txt, .csv and .html", result.saved_as);
    size_t failed = 0;
    for (size_t i = 0; i < result.evaluation.rows.count; i++)
        failed += result.evaluation.rows.items[i].failed;
    evaluation_free(&result.evaluation);
    if (ok && failed == 0)
        return STATUS_OK;
    if (ok)
        error_format(&error, 0, "%s failed", units_plural(failed, "run").text);
    command_fail(&error);
    if (error.code == ENODATA && !settings->command)
        fputs(DATASET_HELP, stderr);
    /* A shell stops its script only if the command died of the signal. */
    if (result.signal)
        raise(result.signal);
    return STATUS_FAILED;
}

static int run(const struct command *command, char **arguments)
{
    struct typed_settings typed = {
        .settings = {.gpus = NOT_KNOWN, .note = command_note, .warn = command_warn}};
    struct experiment_settings *settings = &typed.settings;
    struct workload_flags flags = {0};
    const struct option_group workload = {WORKLOAD_FLAGS, &flags};
    const struct option_group tracing = {TRACING_OPTIONS, &settings->recorder};
    const struct option_group bytes = {CONTENT_BYTES_OPTIONS, (void *)&typed.content_bytes};
    const struct option_group groups[] = {{OPTIONS, &typed},          tracing,  bytes,
                                          {WORKLOAD_OPTIONS, &typed}, workload, {0}};
    struct parsed_arguments parsed;
    struct names texts = {0};
    struct error error;
    int status = STATUS_OK;
    if (!command_parse(command, groups, arguments, &parsed, &status))
        return status;
    if (!settle(&typed, &parsed, &error))
        status = command_misuse(command, "%s", error.message);
    else if (!spell_whitelist(settings, &texts, &error) ||
             !experiment_flags_spell(workload, &parsed, &texts, &settings->workload_words,
                                     &error) ||
             !experiment_flags_spell(tracing, &parsed, &texts, &settings->tracing_words, &error) ||
             !experiment_flags_spell(bytes, &parsed, &texts, &settings->tracing_words, &error))
        status = command_fail(&error);
    else
        status = conduct(settings);
    ARRAY_FREE(&settings->tracers);
    ARRAY_FREE(&settings->workload_words);
    ARRAY_FREE(&settings->tracing_words);
    names_free(&texts);
    options_free(groups, &parsed);
    return status;
}

const struct command EXPERIMENT_COMMAND = {
    .name = "experiment",
    .usage = "[-m MODEL] [-b BATCH] [-e EPOCHS] [-g GPUS] [-d DEPLOYMENT,...] [OPTIONS] "
             "[-- COMMAND...]",
    .purpose = "Train a network with and without each tracer, and compare the runs",
    .examples = "  feedscope experiment --synthetic -e 2 -d vanilla,preload\n"
                "  feedscope experiment -m resnet -s --data-dir data -d vanilla,bpf --runs 5\n"
                "  feedscope experiment --data-dir /data -d vanilla,preload -- python train.py\n",
    .run = run,
};
