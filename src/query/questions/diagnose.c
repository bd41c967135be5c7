#include "query/question.h"
#include "query/views/explanation.h"

static const struct option COMMAND_OPTIONS[] = {
    {"fail-on", OPTION_CHOICE, 0, "SEVERITY", "Exit with 1 if a finding is at least this severe",
     .choices = SEVERITY_NAMES},
    {0},
};

static bool answer(struct request *request, struct error *error)
{
    int fail_on = *(const int *)request->options;
    struct table *table = request->sink.table;
    struct explanation explanation;
    bool ok = job_explain(request->selection, &explanation, error);
    if (ok && table->format == FORMAT_ARROW)
        findings_list(table, &explanation.diagnosis);
    else if (ok)
        diagnosis_write(table->out, table->format, &explanation, SEVERITY_INFO);
    for (size_t i = 0; fail_on != ANY_VALUE && i < explanation.diagnosis.findings.count; i++)
        request->fails_check |= (int)explanation.diagnosis.findings.items[i].severity >= fail_on;
    explanation_free(&explanation);
    return ok;
}

const struct question DIAGNOSE_QUESTION = {
    .command =
        {
            .name = "diagnose",
            .usage = "[OPTIONS] INPUT...",
            .purpose = "Say what training waited for, and what to change",
            .examples = "  feedscope diagnose train.trace\n"
                        "  feedscope diagnose train.trace --fail-on warning\n",
            .run = question_run,
        },
    .forms = AS_TABLE | AS_DOCUMENT,
    .flags = SUMMARISES,
    .command_options = COMMAND_OPTIONS,
    OPTIONS_FILL(int, ANY_VALUE),
    .answer = answer,
};
