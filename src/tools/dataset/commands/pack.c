#include "tools/dataset/views/pack.h"

#include "base/clock.h"
#include "command/command.h"
#include "command/progress_line.h"
#include "formats/members.h"
#include "formats/workers.h"

struct settings {
    struct pack_options pack;
    word_list labels;
    bool json;
    bool quiet;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option OPTIONS[] = {
    {"output", OPTION_TEXT, FIELD(pack.output), "DIR", "where the shards go", 'o'},
    {"format", OPTION_CHOICE, FIELD(pack.format), NULL, "the kind of shards", .initial = "tfrecord",
     .choices = (const char *const[]){"tfrecord", "webdataset", NULL}},
    {"labels", OPTION_LIST, FIELD(labels), "FILE",
     "the classes of images in no class folder: beside their names, or one a line in name order; "
     "may be repeated"},
    {"label-column", OPTION_TEXT, FIELD(pack.label_column), "NAME",
     "the name or number of the list's column that holds the classes"},
    {"train-shards", OPTION_INTEGER, FIELD(pack.shards[SPLIT_TRAIN]), "N", "training shards",
     .initial = "1024", .minimum = 1, .maximum = PACK_SHARDS_LIMIT},
    {"validation-shards", OPTION_INTEGER, FIELD(pack.shards[SPLIT_VALIDATION]), "N",
     "validation shards", .initial = "128", .minimum = 1, .maximum = PACK_SHARDS_LIMIT},
    {"seed", OPTION_INTEGER, FIELD(pack.seed), "N", "the same seed gives the same bytes",
     .initial = "0"},
    {"decode", OPTION_FLAG, FIELD(pack.decode), NULL,
     "decode every image, which finds more damage than checking its structure"},
    {"skip-bad", OPTION_FLAG, FIELD(pack.skip_bad), NULL,
     "name broken images and go on without them"},
    {"overwrite", OPTION_FLAG, FIELD(pack.overwrite), NULL, "replace shards that pack left in DIR"},
    {"threads", OPTION_INTEGER, FIELD(pack.threads), "N", "threads (default: one per core)",
     .minimum = 1, .maximum = WORKERS_LIMIT},
    {"json", OPTION_FLAG, FIELD(json), NULL, "write the result as JSON"},
    {"quiet", OPTION_FLAG, FIELD(quiet), NULL, "show no progress", 'q'},
    {0},
};

static int pack(struct settings *settings, const word_list *sources)
{
    struct pack_options *options = &settings->pack;
    options->sources = sources->items;
    options->source_count = sources->count;
    options->label_lists = settings->labels.items;
    options->label_list_count = settings->labels.count;
    options->progress = progress_line_start(settings->quiet);
    options->note = command_note;
    options->warn = command_warn;
    members_settle_time_zone();
    int64_t start_ns = clock_monotonic_ns();
    struct pack_result result;
    struct error error;
    bool ok = pack_run(options, &result, &error);
    progress_line_stop(ok);
    if (!ok)
        return command_fail(&error);
    (settings->json ? pack_write_json : pack_write_text)(
        stdout, &result, options->output, seconds_from_ns(clock_monotonic_ns() - start_ns));
    return STATUS_OK;
}

static int run(const struct command *command, char **arguments)
{
    struct settings settings = {0};
    const struct option_group groups[] = {{OPTIONS, &settings}, {0}};
    struct parsed_arguments parsed;
    int status = STATUS_OK;
    if (!command_parse(command, groups, arguments, &parsed, &status))
        return status;
    if (parsed.operands.count == 0)
        status = command_misuse(command, "name a folder or an archive of images");
    else if (!settings.pack.output)
        status = command_misuse(command, "name the output folder with -o");
    else
        status = pack(&settings, &parsed.operands);
    options_free(groups, &parsed);
    return status;
}

const struct command DATASET_PACK_COMMAND = {
    .name = "dataset pack",
    .usage = "SOURCE... -o DIR [OPTIONS]",
    .purpose = "Turn folders or archives of images into shuffled TFRecord or WebDataset shards",
    .examples =
        "  feedscope dataset pack imagenette2.tgz -o records\n"
        "  feedscope dataset pack photos -o records --train-shards 64 --skip-bad\n"
        "  feedscope dataset pack photos --labels labels.csv --format webdataset -o shards\n"
        "  feedscope dataset pack ILSVRC2012_img_train.tar ILSVRC2012_img_val.tar \\\n"
        "      --labels validation_synsets.txt -o records\n",
    .run = run,
};
