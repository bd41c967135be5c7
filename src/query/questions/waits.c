#include "query/question.h"
#include "query/views/wait_parts.h"
#include "render/text.h"

static bool answer(struct request *request, struct error *error)
{
    enum { COLUMNS = 80 };
    struct table *table = request->sink.table;
    struct explanation explanation;
    bool ok = job_explain(request->selection, &explanation, error);
    if (ok && table->format == FORMAT_TEXT) {
        text_write_wrapped(table->out, explanation.diagnosis.headline, 0, COLUMNS);
        wait_parts_write_text(table->out, &explanation, true);
    } else if (ok) {
        wait_parts_list(table, &explanation.account);
    }
    explanation_free(&explanation);
    return ok;
}

const struct question WAITS_QUESTION = {
    .command =
        {
            .name = "waits",
            .usage = "[OPTIONS] INPUT...",
            .purpose = "List every part of the wait for data, down to the function",
            .examples = "  feedscope waits train.trace\n"
                        "  feedscope waits train.trace --rank 3 --csv\n",
            .run = question_run,
        },
    .forms = AS_TABLE | AS_DOCUMENT,
    .flags = SUMMARISES,
    .answer = answer,
};
