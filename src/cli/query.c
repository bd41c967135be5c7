#include "cli/query.h"

#include "analysis/completeness.h"

enum { GAPS_TOLD = 10 };

#define FILTER(field) offsetof(struct filter_options, field)
const struct option FILTER_OPTIONS[] = {
    {"include", OPTION_LIST, FILTER(include), "PATH", "Take only this file, directory or glob"},
    {"exclude", OPTION_LIST, FILTER(exclude), "PATH", "Leave out this file, directory or glob"},
    {"whitelist", OPTION_LIST, FILTER(whitelists), "FILE", "Include each path or prefix in FILE"},
    {0},
};

#define SELECTION(field) offsetof(struct selection_options, field)
const struct option SELECTION_OPTIONS[] = {
    {"category", OPTION_CHOICE, SELECTION(category), "KIND", "Take only this kind of file",
     .choices = CATEGORY_NAMES},
    {"rank", OPTION_INTEGER, SELECTION(rank), "N", "Take only this rank", .maximum = INT32_MAX},
    {"layer", OPTION_CHOICE, SELECTION(layer), "LAYER", "Take only this layer",
     .choices = LAYER_NAMES},
    {0},
};

struct formats {
    bool json, csv;
};

static const struct option FORMAT_OPTIONS[] = {
    {"json", OPTION_FLAG, offsetof(struct formats, json), NULL, "Write JSON"},
    {"csv", OPTION_FLAG, offsetof(struct formats, csv), NULL, "Write CSV"},
    {0},
};

void query_warn(const struct job_input *input, bool told_gaps)
{
    const struct catalog *catalog = &input->source.catalog;
    for (size_t i = 0; i < catalog->settings.count; i++)
        if (strcmp(catalog->settings.items[i].key, "warning") == 0)
            command_warn("%s", catalog->settings.items[i].value);
    for (struct unmatched_rules rules = {0};
         filter_next_unmatched(&input->selection.filter, &rules);)
        command_warn("%s", rules.text);
    if (told_gaps)
        return;
    struct completeness completeness;
    if (!completeness_judge(&completeness, &input->selection))
        command_warn("there was no memory to judge the trace");
    for (size_t i = 0; i < MIN(completeness.gaps.count, GAPS_TOLD); i++)
        command_warn("the trace is incomplete: %s", gap_describe(&completeness.gaps.items[i]).text);
    if (completeness.gaps.count > GAPS_TOLD)
        command_warn("it has %zu more gaps, which summary --json lists",
                     completeness.gaps.count - GAPS_TOLD);
    completeness_free(&completeness);
}

int query_run(const struct command *command, char **arguments, struct option_group options,
              bool (*answer)(struct query *query, struct error *error))
{
    struct formats formats = {0};
    struct selection_options selection = SELECT_EVERYTHING;
    const struct option_group groups[] = {{FORMAT_OPTIONS, &formats},
                                          {FILTER_OPTIONS, &selection.filter},
                                          {SELECTION_OPTIONS, &selection},
                                          options,
                                          {0}};
    struct parsed_arguments parsed;
    int status = STATUS_OK;
    if (!command_parse(command, groups, arguments, &parsed, &status))
        return status;
    if (parsed.operands.count == 0) {
        status = command_misuse(command, "name a trace");
    } else if (formats.json && formats.csv) {
        status = command_misuse(command, "give --json or --csv, not both");
    } else {
        struct query query = {.options = options.values};
        query.format = formats.json ? FORMAT_JSON : formats.csv ? FORMAT_CSV : FORMAT_TEXT;
        struct error error;
        if (job_input_open(&query.input, parsed.operands.items, parsed.operands.count, &selection,
                           &error) &&
            answer(&query, &error))
            query_warn(&query.input, query.told_gaps);
        else
            status = command_fail(&error);
        job_input_close(&query.input);
    }
    options_free(groups, &parsed);
    return status;
}
