#include "query/question.h"
#include "query/views/explanation.h"

static bool answer(struct request *request, struct error *error)
{
    struct explanation explanation;
    bool ok = job_explain(request->selection, &explanation, error);
    if (ok)
        epochs_write(request->sink.table, &explanation.epochs);
    explanation_free(&explanation);
    return ok;
}

const struct question EPOCHS_QUESTION = {
    .command =
        {
            .name = "epochs",
            .usage = "[OPTIONS] INPUT...",
            .purpose = "Show what each epoch read, and in what order",
            .examples = "  feedscope epochs train.trace\n"
                        "  feedscope epochs train.trace --include /data/train --json\n",
            .run = question_run,
        },
    .forms = AS_TABLE | AS_DOCUMENT,
    .flags = MAY_SUMMARISE,
    .answer = answer,
};
