#include "command/command.h"
#include "tools/dataset/commands/survey.h"
#include "tools/dataset/views/survey.h"

static const struct option OPTIONS[] = {
    {"check", OPTION_FLAG, SURVEY_FIELD(check), NULL,
     "exit with status 1 if there are duplicates, or data that could not be compared"},
    {"columns", OPTION_LIST, SURVEY_FIELD(columns), "A,B",
     "compare these columns, features or parts (default: the image, or all but labels and ids)"},
    {"whole-arrays", OPTION_FLAG, SURVEY_FIELD(survey.whole_arrays), NULL,
     "treat each array as one sample, instead of each of its rows"},
    {0},
};

static int find_duplicates(const struct survey_settings *settings)
{
    struct duplicates result;
    struct error error;
    bool ok = duplicates_run(&settings->survey, &result, &error);
    if (ok)
        (settings->json ? duplicates_write_json : duplicates_write_text)(stdout, &result);
    bool passes = result.groups.count == 0 && result.uncompared.failures == 0;
    int status = settings->check && !passes ? STATUS_FAILED : STATUS_OK;
    duplicates_free(&result);
    return ok ? status : command_fail(&error);
}

static int run(const struct command *command, char **arguments)
{
    return survey_command_run(command, arguments, OPTIONS, find_duplicates);
}

const struct command DATASET_DUPLICATES_COMMAND = {
    .name = "dataset duplicates",
    .usage = "PATH... [OPTIONS]",
    .purpose = "Find identical samples within and between splits, across formats",
    .examples = "  feedscope dataset duplicates records\n"
                "  feedscope dataset duplicates records/train-* photos/val --check\n"
                "  feedscope dataset duplicates train.parquet test.jsonl --columns question\n",
    .run = run,
};
