#include "tools/dataset/commands/survey.h"

#include "formats/workers.h"

#include <string.h>

static const struct option SHARED_OPTIONS[] = {
    {"json", OPTION_FLAG, SURVEY_FIELD(json), NULL, "write the result as JSON"},
    {"exclude", OPTION_LIST, SURVEY_FIELD(excluded), "GLOB",
     "leave out the files and folders that match; may be repeated"},
    {"token-type", OPTION_CHOICE, SURVEY_FIELD(survey.tokens.type), NULL,
     "read .bin files as raw tokens of this type", .choices = TOKEN_TYPE_NAMES},
    {"sequence-length", OPTION_INTEGER, SURVEY_FIELD(survey.tokens.sequence_length), "N",
     "raw tokens in one sample", .initial = "1024", .minimum = 1, .maximum = 100000000},
    {"end-token", OPTION_INTEGER, SURVEY_FIELD(survey.tokens.end_token), "ID",
     "take each document that ends with this token as one sample", .maximum = UINT32_MAX},
    {"csv-header", OPTION_CHOICE, SURVEY_FIELD(survey.csv_header), NULL,
     "whether the first row of a CSV file names its columns", .initial = "auto",
     .choices = (const char *const[]){"auto", "yes", "no", NULL}},
    {"threads", OPTION_INTEGER, SURVEY_FIELD(survey.threads), "N",
     "files to read at once (default: one per core)", .minimum = 1, .maximum = WORKERS_LIMIT},
    {"quiet", OPTION_FLAG, SURVEY_FIELD(quiet), NULL, "show no progress", 'q'},
    {0},
};

static bool split_columns(struct survey_settings *settings, struct names *columns,
                          struct error *error)
{
    for (size_t i = 0; i < settings->columns.count; i++) {
        for (const char *name = settings->columns.items[i], *end; name;
             name = *end ? end + 1 : NULL) {
            name += strspn(name, " ");
            end = strchrnul(name, ',');
            if (names_intern(columns, name, (size_t)(end - name)) == NAME_NONE)
                return error_no_memory(error);
        }
    }
    settings->survey.columns = columns->texts.items;
    settings->survey.column_count = names_count(columns);
    return true;
}

int survey_command_run(const struct command *command, char **arguments,
                       const struct option *own_options,
                       int (*act)(const struct survey_settings *settings))
{
    struct survey_settings settings = {0};
    const struct option_group groups[] = {
        {own_options, &settings}, {SHARED_OPTIONS, &settings}, {0}};
    struct parsed_arguments parsed;
    int status = STATUS_OK;
    if (!command_parse(command, groups, arguments, &parsed, &status))
        return status;
    members_settle_time_zone();
    struct progress progress = {.out = settings.quiet ? NULL : stderr};
    settings.survey.progress = &progress;
    settings.survey.paths = parsed.operands.items;
    settings.survey.path_count = parsed.operands.count;
    settings.survey.excluded = settings.excluded.items;
    settings.survey.excluded_count = settings.excluded.count;
    settings.survey.tokens.has_end_token = options_given(&parsed, "end-token");
    struct names columns = {0};
    struct error error;
    if (parsed.operands.count == 0)
        status = command_misuse(command, "name a file or a folder");
    else if (settings.survey.tokens.type == 0 &&
             (options_given(&parsed, "end-token") || options_given(&parsed, "sequence-length")))
        status = command_misuse(command, "give the type of the tokens too, with --token-type");
    else
        status = split_columns(&settings, &columns, &error) ? act(&settings) : command_fail(&error);
    names_free(&columns);
    options_free(groups, &parsed);
    return status;
}
