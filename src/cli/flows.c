#include "base/units.h"
#include "cli/commands.h"
#include "cli/query.h"
#include "output/flows_output.h"

enum { GROUPS_IN_TEXT = 5, MEMBERS_IN_TEXT = 12, MEMBERS_IN_JSON = 100 };

struct flows_options {
    bool lists_events;
    int64_t groups, members;
    uint64_t memory_bytes;
};

#define FIELD(name) offsetof(struct flows_options, name)
static const struct option OPTIONS[] = {
    {"events", OPTION_FLAG, FIELD(lists_events), NULL, "List the events in order, as --csv does"},
    {"groups", OPTION_INTEGER, FIELD(groups), "N", "Show N groups, or 0 for all; text gets 5",
     .maximum = UINT32_MAX},
    {"members", OPTION_INTEGER, FIELD(members), "N",
     "Show N events of each, or 0 for all; text gets 12, JSON 100", .maximum = UINT32_MAX},
    {"memory", OPTION_SIZE, FIELD(memory_bytes), "SIZE", "Take only the events that fit in this",
     .initial = "1GiB"},
    {0},
};

static size_t limit_of(int64_t given, size_t usual)
{
    return given == ANY_VALUE ? usual : given == 0 ? SIZE_MAX : (size_t)given;
}

static bool write_flows(const struct query *query, const struct flows *flows)
{
    const struct flows_options *options = query->options;
    bool is_text = query->format == FORMAT_TEXT;
    struct flows_view view = {
        limit_of(options->groups, is_text ? GROUPS_IN_TEXT : SIZE_MAX),
        limit_of(options->members, is_text ? MEMBERS_IN_TEXT : MEMBERS_IN_JSON),
    };
    if (options->lists_events || query->format == FORMAT_CSV)
        return flows_write_events(stdout, query->format, flows);
    return (is_text ? flows_write_text : flows_write_json)(stdout, flows, view);
}

static bool answer(struct query *query, struct error *error)
{
    const struct flows_options *options = query->options;
    struct flows flows;
    bool ok = flows_compute(&flows, &query->input.selection,
                            &(struct flow_options){options->memory_bytes}, error) &&
              (write_flows(query, &flows) || error_no_memory(error));
    if (ok && flows.cut_ns != NOT_KNOWN)
        command_warn("only the first %s of each recording fit in %s; raise --memory, or narrow "
                     "the job with --include",
                     units_seconds((double)flows.cut_ns / 1e9).text,
                     units_bytes(options->memory_bytes).text);
    flows_free(&flows);
    return ok;
}

static int run(const struct command *command, char **arguments)
{
    struct flows_options options = {.groups = ANY_VALUE, .members = ANY_VALUE};
    return query_run(command, arguments, (struct option_group){OPTIONS, &options}, answer);
}

const struct command FLOWS_COMMAND = {
    .name = "flows",
    .usage = "[OPTIONS] TRACE...",
    .purpose = "Follow content across processes and hosts, and find where a copy changed",
    .examples = "  feedscope flows client.trace server.trace\n"
                "  feedscope flows CATlog-*.json --events | less\n",
    .run = run,
};
