#include "base/units.h"
#include "cli/commands.h"
#include "cli/query.h"
#include "output/listings.h"

#include <unistd.h>

enum { ROWS_ON_A_TERMINAL = 20 };

struct files_options {
    enum file_order order;
    int64_t limit;
};

static const struct option OPTIONS[] = {
    {"sort", OPTION_CHOICE, offsetof(struct files_options, order), "KEY", "Order by this",
     .initial = "bytes", .choices = FILE_ORDER_NAMES},
    {"limit", OPTION_INTEGER, offsetof(struct files_options, limit), "N",
     "List N files, or 0 for all; a terminal gets 20", .maximum = UINT32_MAX},
    {0},
};

static bool answer(struct query *query, struct error *error)
{
    const struct files_options *options = query->options;
    size_t limit = options->limit > 0 ? (size_t)options->limit : SIZE_MAX;
    if (options->limit == ANY_VALUE && query->format == FORMAT_TEXT && isatty(STDOUT_FILENO))
        limit = ROWS_ON_A_TERMINAL;
    struct file_totals totals;
    bool ok = file_totals_compute(&totals, &query->input.selection, options->order, error);
    if (ok)
        files_write(stdout, query->format, &totals, limit);
    if (ok && query->format == FORMAT_TEXT && totals.listed.count > limit)
        printf("... and %s; --limit 0 lists all\n",
               units_plural(totals.listed.count - limit, "other file").text);
    file_totals_free(&totals);
    return ok;
}

static int run(const struct command *command, char **arguments)
{
    struct files_options options = {.limit = ANY_VALUE};
    return query_run(command, arguments, (struct option_group){OPTIONS, &options}, answer);
}

const struct command FILES_COMMAND = {
    .name = "files",
    .usage = "[OPTIONS] TRACE...",
    .purpose = "List the files that a job used, with their totals",
    .examples = "  feedscope files train.trace --category dataset --sort time\n"
                "  feedscope files train.trace --csv > files.csv\n",
    .run = run,
};
