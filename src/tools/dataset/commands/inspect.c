#include "command/command.h"
#include "tools/dataset/commands/survey.h"
#include "tools/dataset/views/survey.h"

static const struct option OPTIONS[] = {
    {"whole-arrays", OPTION_FLAG, SURVEY_FIELD(survey.whole_arrays), NULL,
     "count each array as one record, and not each of its rows"},
    {"workers", OPTION_INTEGER, SURVEY_FIELD(survey.workers), "N",
     "loader workers in all ranks together, to tell whether the shards are enough", .minimum = 1,
     .maximum = 1000000},
    {0},
};

static int inspect(const struct survey_settings *settings)
{
    struct inspection result;
    struct error error;
    bool ok = inspect_run(&settings->survey, &result, &error);
    if (ok)
        (settings->json ? inspection_write_json : inspection_write_text)(stdout, &result);
    inspection_free(&result);
    return ok ? STATUS_OK : command_fail(&error);
}

static int run(const struct command *command, char **arguments)
{
    return survey_command_run(command, arguments, OPTIONS, inspect);
}

const struct command DATASET_INSPECT_COMMAND = {
    .name = "dataset inspect",
    .usage = "PATH... [OPTIONS]",
    .purpose = "Describe a dataset, and say what in its layout will slow training",
    .examples = "  feedscope dataset inspect records\n"
                "  feedscope dataset inspect train.h5 --json\n"
                "  feedscope dataset inspect data/*.parquet --workers 32\n"
                "  feedscope dataset inspect train.bin --token-type uint16\n",
    .run = run,
};
