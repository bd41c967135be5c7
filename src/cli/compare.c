#include "cli/commands.h"
#include "cli/query.h"
#include "output/comparison_output.h"

static const struct option OPTIONS[] = {
    {"json", OPTION_FLAG, 0, NULL, "Write JSON"},
    {0},
};

static bool compare(const char *const *paths, const struct selection_options *selection, bool json,
                    struct error *error)
{
    struct job_input inputs[RUN_SIDES] = {0};
    struct explanation runs[RUN_SIDES] = {0};
    struct comparison comparison = {0};
    bool ok = true;
    for (size_t side = 0; ok && side < RUN_SIDES; side++)
        ok = job_input_open(&inputs[side], &paths[side], 1, selection, error);
    for (size_t side = 0; ok && side < RUN_SIDES; side++)
        ok = job_input_explain(&inputs[side], &runs[side], 0, error);
    ok = ok && comparison_compute(&comparison, &runs[RUN_BEFORE], &runs[RUN_AFTER], error);
    if (ok)
        (json ? comparison_write_json : comparison_write_text)(stdout, &comparison, paths);
    comparison_free(&comparison);
    for (size_t side = 0; side < RUN_SIDES; side++) {
        if (ok && runs[side].summary.completeness.gaps.count > 0)
            command_warn("%s is incomplete; feedscope summary says how", paths[side]);
        if (ok)
            query_warn(&inputs[side], true);
        explanation_free(&runs[side]);
        job_input_close(&inputs[side]);
    }
    return ok;
}

static int run(const struct command *command, char **arguments)
{
    bool json = false;
    struct selection_options selection = SELECT_EVERYTHING;
    const struct option_group groups[] = {
        {OPTIONS, &json}, {FILTER_OPTIONS, &selection.filter}, {0}};
    struct parsed_arguments parsed;
    struct error error;
    int status = STATUS_OK;
    if (!command_parse(command, groups, arguments, &parsed, &status))
        return status;
    if (parsed.operands.count != RUN_SIDES)
        status = command_misuse(command, "name two traces or logs, the earlier first");
    else if (!compare(parsed.operands.items, &selection, json, &error))
        status = command_fail(&error);
    options_free(groups, &parsed);
    return status;
}

const struct command COMPARE_COMMAND = {
    .name = "compare",
    .usage = "[OPTIONS] BEFORE AFTER",
    .purpose = "Show what changed between two runs, and which findings went away",
    .examples = "  feedscope compare slow.trace fixed.trace\n",
    .run = run,
};
