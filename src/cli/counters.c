#include "cli/commands.h"
#include "cli/query.h"
#include "output/raw_listing.h"

static bool answer(struct query *query, struct error *error)
{
    const char *const *module = (const char *const *)query->options;
    return raw_tables_list(&(struct table){stdout, query->format}, &query->input.selection, *module,
                           error);
}

static int run(const struct command *command, char **arguments)
{
    const char *module = NULL;
    return query_run(command, arguments, (struct option_group){COUNTERS_OPTIONS, (void *)&module},
                     answer);
}

const struct command COUNTERS_COMMAND = {
    .name = "counters",
    .usage = "[OPTIONS] LOG...",
    .purpose = "List Darshan's own counters for each record of a log",
    .examples = "  feedscope counters job.darshan --include /data/train.h5\n"
                "  feedscope counters job.darshan --module lustre --csv > stripes.csv\n",
    .run = run,
};
