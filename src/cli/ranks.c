#include "cli/commands.h"
#include "cli/query.h"
#include "output/rank_table.h"

static bool answer(struct query *query, struct error *error)
{
    if (catalog_is_log(&query->input.source.catalog))
        return error_set(
            error,
            "a log has no hosts or waits by rank; feedscope requests shows what each rank read");
    struct summary summary;
    bool ok = summary_compute(&summary, &query->input.selection, 0, error);
    if (ok && summary.rank_list.count == 0 && query->format == FORMAT_TEXT)
        puts("No launcher gave this job ranks.");
    else if (ok)
        ranks_list(&(struct table){stdout, query->format}, "ranks", &summary, SIZE_MAX);
    summary_free(&summary);
    return ok;
}

static int run(const struct command *command, char **arguments)
{
    return query_run(command, arguments, (struct option_group){0}, answer);
}

const struct command RANKS_COMMAND = {
    .name = "ranks",
    .usage = "[OPTIONS] TRACE...",
    .purpose = "Show each rank's host, reads, wait and end, and which are missing",
    .examples = "  feedscope ranks train.trace\n"
                "  feedscope ranks node1.trace node2.trace --csv\n",
    .run = run,
};
