#include "command/command.h"
#include "tools/dataset/commands/survey.h"
#include "tools/dataset/views/survey.h"

static const struct option OPTIONS[] = {
    {"decode", OPTION_FLAG, SURVEY_FIELD(survey.decode), NULL,
     "also decode every image, those in records, tables and LMDB too"},
    {0},
};

static int verify(const struct survey_settings *settings)
{
    struct verification result;
    struct error error;
    bool ok = verify_run(&settings->survey, &result, &error);
    if (ok && settings->json)
        verification_write_json(stdout, &result);
    else if (ok)
        verification_write_text(stdout, &result, settings->survey.decode);
    int status = verification_passes(&result) ? STATUS_OK : STATUS_FAILED;
    verification_free(&result);
    return ok ? status : command_fail(&error);
}

static int run(const struct command *command, char **arguments)
{
    return survey_command_run(command, arguments, OPTIONS, verify);
}

const struct command DATASET_VERIFY_COMMAND = {
    .name = "dataset verify",
    .usage = "PATH... [OPTIONS]",
    .purpose = "Check every CRC, and name the file and offset of any damage",
    .examples = "  feedscope dataset verify records\n"
                "  feedscope dataset verify photos --decode\n",
    .run = run,
};
