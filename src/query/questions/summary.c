#include "query/views/summary.h"
#include "query/question.h"

static bool answer(struct request *request, struct error *error)
{
    const struct table *table = request->sink.table;
    struct summary summary;
    bool ok = summary_compute(&summary, request->selection, 0, error);
    if (ok && table->format == FORMAT_JSON)
        summary_write_json(table->out, &summary);
    else if (ok && table->format == FORMAT_CSV)
        summary_write_csv(table->out, &summary);
    else if (ok)
        summary_write_text(table->out, &summary);
    request->told_gaps = request_is_interactive(request);
    summary_free(&summary);
    return ok;
}

const struct question SUMMARY_QUESTION = {
    .command =
        {
            .name = "summary",
            .usage = "[OPTIONS] INPUT...",
            .purpose = "Say on one screen what a job read, how, and from where",
            .examples = "  feedscope summary train.trace\n"
                        "  feedscope summary job.darshan\n"
                        "  feedscope summary train.trace --include /data/imagenet/train --json\n",
            .run = question_run,
        },
    .forms = AS_DOCUMENT,
    .flags = MAY_SUMMARISE,
    .answer = answer,
};
