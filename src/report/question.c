#include "query/question.h"
#include "report/report_file.h"

struct report_options {
    const char *output;
    bool force;
};

static const struct option OPTIONS[] = {
    {"output", OPTION_TEXT, offsetof(struct report_options, output), "FILE", "The page to write",
     'o'},
    {"force", OPTION_FLAG, offsetof(struct report_options, force), NULL, FORCE_OUTPUT_HELP},
    {0},
};

static bool check(const struct request *request, struct error *error)
{
    const struct report_options *page = request->options;
    return (page->output && *page->output) ||
           request_misuse(error, "--output must name the page to write, as in -o report.html");
}

static bool answer(struct request *request, struct error *error)
{
    const struct report_options *page = request->options;
    const word_list *inputs = request->inputs;
    struct explanation explanation = {0};
    bool ok = report_file_check(page->output, page->force, inputs->items, inputs->count, error) &&
              job_explain(request->selection, &explanation, error) &&
              report_file_write(page->output, &explanation, 0, error);
    explanation_free(&explanation);
    return ok;
}

const struct question REPORT_QUESTION = {
    .command =
        {
            .name = "report",
            .usage = "[OPTIONS] INPUT... -o FILE.html",
            .purpose = "Write the verdict, findings and charts as one page to share",
            .examples =
                "  feedscope report train.trace -o report.html\n"
                "  feedscope report train.trace --include /data/train --rank 3 -o rank3.html\n",
            .run = question_run,
        },
    .forms = AS_ACTION,
    .flags = WRITES_FILES | SUMMARISES,
    .options = OPTIONS,
    OPTIONS_FILL(struct report_options, 0),
    .check = check,
    .answer = answer,
};
