/* The summary for programs. */
#include "analysis/io/untraced.h"
#include "query/views/summary.h"

// clang-format off
#define TRANSFER_COLUMNS(X) \
    X("reads",         NULL, 0, COUNTER_CELL(COUNT, counters, reads)) \
    X("writes",        NULL, 0, COUNTER_CELL(COUNT, counters, writes)) \
    X("bytes_read",    NULL, 0, COUNTER_CELL(BYTES, counters, bytes_read)) \
    X("bytes_written", NULL, 0, COUNTER_CELL(BYTES, counters, bytes_written))

#define GROUP_COLUMNS(X) \
    X("files",              NULL, 0, CELL(COUNT, group->files)) \
    TRANSFER_COLUMNS(X) \
    X("storage_bytes_read", NULL, 0, CELL_IF(group->storage_is_known, BYTES, counters->storage_bytes_read)) \
    X("opens",              NULL, 0, COUNTER_CELL(COUNT, counters, opens)) \
    X("maps",               NULL, 0, COUNTER_CELL(COUNT, counters, maps)) \
    X("events",             NULL, 0, CELL(COUNT, counters->events)) \
    X("read_seconds",       NULL, 0, COUNTER_CELL(DURATION, counters, read_ns)) \
    X("write_seconds",      NULL, 0, COUNTER_CELL(DURATION, counters, write_ns)) \
    X("metadata_seconds",   NULL, 0, COUNTER_CELL(DURATION, counters, other_ns)) \
    X("reading_processes",  NULL, 0, CELL_IF(!group->has_unknown_workers, COUNT, group->reading_processes)) \
    X("reading_threads",    NULL, 0, CELL_IF(!catalog_is_log(summary->catalog), COUNT, group->reading_threads))

#define SOURCE_COLUMNS(X) \
    X("storage_is_lower_bound", NULL, 0, CELL(BOOL, group->storage_is_lower_bound)) \
    X("mapped_files",       NULL, 0, CELL(COUNT, group->mapped_files)) \
    X("faults",             NULL, 0, CELL_IF(knows_faults(summary, group), COUNT, counters->faults)) \
    X("fault_seconds",      NULL, 0, CELL_IF(knows_faults(summary, group) && counters_know_fault_time(counters), DURATION, counters->fault_ns)) \
    X("requests",           NULL, 0, CELL(COUNT, group->downloads)) \
    X("downloaded_bytes",   NULL, 0, CELL(BYTES, group->downloaded_bytes))

#define JOB_COLUMNS(X) \
    X("job_seconds",          NULL, 0, CELL(DURATION, summary->job_ns)) \
    X("exit_code",            NULL, 0, KNOWN_CELL(ID, ending.exit_code)) \
    X("signal",               NULL, 0, KNOWN_CELL(ID, ending.signal)) \
    X("hosts",                NULL, 0, CELL_IF(summary->hosts > 0, COUNT, summary->hosts)) \
    X("ranks",                NULL, 0, CELL_IF(summary->ranks > 0, COUNT, summary->ranks)) \
    X("processes",            NULL, 0, CELL(COUNT, summary->processes)) \
    GROUP_COLUMNS(X) \
    X("unattributed_storage_bytes_read", NULL, 0, KNOWN_CELL(BYTES, completeness->unattributed_storage_bytes)) \
    X("dataset_directory",    NULL, 0, TEXT_CELL(*summary->dataset_directory ? summary->dataset_directory : NULL)) \
    X("dataset_bytes",        NULL, 0, KNOWN_CELL(BYTES, summary->dataset_bytes)) \
    X("steps",                NULL, 0, KNOWN_CELL(COUNT, summary->loop.steps)) \
    X("input_wait_seconds",   NULL, 0, KNOWN_CELL(DURATION, summary->loop.wait_ns)) \
    X("evaluation_wait_seconds", NULL, 0, KNOWN_CELL(DURATION, summary->loop.evaluation_wait_ns)) \
    X("wait_is_sampled",      NULL, 0, CELL(BOOL, summary->loop.wait_is_sampled)) \
    X("loop_seconds",         NULL, 0, KNOWN_CELL(DURATION, summary->loop.span_ns)) \
    X("complete",             NULL, 0, CELL(BOOL, completeness->gaps.count == 0)) \
    X("lost_events",          NULL, 0, KNOWN_CELL(COUNT, completeness->lost_events)) \
    X("counted_only_events",  NULL, 0, KNOWN_CELL(COUNT, completeness->counted_only_events)) \
    X("unseen_bytes_read",    NULL, 0, KNOWN_CELL(BYTES, completeness->unseen_bytes_read)) \
    X("unseen_bytes_written", NULL, 0, KNOWN_CELL(BYTES, completeness->unseen_bytes_written)) \
    X("trace_bytes",          NULL, 0, CELL(BYTES, summary->catalog->stored_bytes)) \
    X("network_bytes_sent",     NULL, 0, CELL_IF(summary->network.events > 0, BYTES, summary->network.bytes_written)) \
    X("network_bytes_received", NULL, 0, CELL_IF(summary->network.events > 0, BYTES, summary->network.bytes_read)) \
    SOURCE_COLUMNS(X) \
    X("page_fault_source",      NULL, 0, TEXT_CELL(summary_fault_source(summary)))
// clang-format on

static bool knows_faults(const struct summary *summary, const struct summary_group *group)
{
    return group->mapped_files == 0 || catalog_setting(summary->catalog, "page_faults");
}

/* The top-level counts are those of the posix and stdio layers. */
static struct counters without_objects(const struct summary *summary)
{
    struct counters local = summary->all.counters;
    const struct counters *objects = &summary->layers[LAYER_OBJECT];
    local.reads -= objects->reads;
    local.bytes_read -= objects->bytes_read;
    local.storage_bytes_read -= objects->storage_bytes_read;
    local.read_ns -= objects->read_ns;
    local.other_ns -= objects->other_ns;
    return local;
}

static void write_size_range(struct json *json, uint64_t least, uint64_t most, uint64_t reads)
{
    if (reads == 0)
        return;
    json_begin_row(json, NULL);
    json_uint(json, "min_bytes", least);
    json_uint(json, "max_bytes", most);
    json_uint(json, "reads", reads);
    json_end_object(json);
}

static void write_distributions(struct json *json, const struct summary *summary,
                                const struct summary_group *group)
{
    json_begin_array(json, "read_sizes");
    for (size_t i = 0; group->lacks_events && i < TRANSFER_SIZE_BINS; i++)
        write_size_range(json, i ? TRANSFER_SIZE_LIMITS[i - 1] + 1 : 0, TRANSFER_SIZE_LIMITS[i],
                         group->counted_read_sizes[i]);
    for (size_t i = 0; !group->lacks_events && i < SIZE_BUCKETS; i++)
        write_size_range(json, i ? UINT64_C(1) << (i - 1) : 0, i ? UINT64_MAX >> (64 - i) : 0,
                         group->read_sizes[i]);
    json_end_array(json);
    json_begin_array(json, "over_time");
    for (int64_t i = 0; i < TIME_BINS; i++) {
        if (group->bytes_read_at[i] == 0 && group->storage_bytes_read_at[i] == 0)
            continue;
        json_begin_row(json, NULL);
        json_seconds(json, "start", i * summary->bin_ns);
        json_seconds(json, "end", (i + 1) * summary->bin_ns);
        json_uint(json, "bytes_read", group->bytes_read_at[i]);
        cell_write_json(json, "storage_bytes_read",
                        CELL_IF(group->storage_is_known, BYTES, group->storage_bytes_read_at[i]));
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_parts(struct json *json, const struct summary *summary)
{
    json_begin_object(json, "layers");
    for (size_t layer = 0; layer < LAYER_COUNT; layer++) {
        const struct counters *counters = &summary->layers[layer];
        if (counters->events == 0)
            continue;
        json_begin_row(json, LAYER_NAMES[layer]);
        TRANSFER_COLUMNS(AS_JSON)
        json_end_object(json);
    }
    json_end_object(json);
    json_begin_object(json, "categories");
    for (size_t category = 0; category < CATEGORY_COUNT; category++) {
        const struct summary_group *group = &summary->categories[category];
        const struct counters *counters = &group->counters;
        json_begin_object(json, CATEGORY_NAMES[category]);
        GROUP_COLUMNS(AS_JSON)
        SOURCE_COLUMNS(AS_JSON)
        write_distributions(json, summary, group);
        json_end_object(json);
    }
    json_end_object(json);
}

static void write_setting(struct json *json, const char *key, const struct catalog *catalog,
                          const char *setting, bool first_recording_only)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < catalog->settings.count; i++) {
        const struct catalog_setting *row = &catalog->settings.items[i];
        if (strcmp(row->key, setting) == 0 && (!first_recording_only || row->recording == 0))
            json_string(json, NULL, row->value);
    }
    json_end_array(json);
}

static void write_gaps(struct json *json, const struct completeness *completeness)
{
    json_begin_array(json, "gaps");
    for (size_t i = 0; i < completeness->gaps.count; i++) {
        json_begin_row(json, NULL);
        json_string(json, "cause", gap_name(&completeness->gaps.items[i]));
        json_string(json, "message", gap_describe(&completeness->gaps.items[i]).text);
        json_end_object(json);
    }
    json_end_array(json);
}

// clang-format off
#define UNTRACED_COLUMNS(X) \
    X("program",            NULL, 0, TEXT_CELL(run->program)) \
    X("start",              NULL, 0, CELL(DURATION, run->start_ns)) \
    X("end",                NULL, 0, CELL(DURATION, run->end_ns)) \
    X("bytes_read",         NULL, 0, KNOWN_CELL(BYTES, run->counts.bytes_read)) \
    X("bytes_written",      NULL, 0, KNOWN_CELL(BYTES, run->counts.bytes_written)) \
    X("page_faults",        NULL, 0, KNOWN_CELL(COUNT, run->counts.page_faults)) \
    X("is_gap",             NULL, 0, CELL(BOOL, untraced_is_gap(run)))
// clang-format on

static void write_untraced(struct json *json, const struct catalog *catalog)
{
    json_begin_array(json, "untraced_programs");
    for (size_t i = 0; i < catalog->untraced.count; i++) {
        const struct untraced_record *run = &catalog->untraced.items[i];
        json_begin_row(json, NULL);
        UNTRACED_COLUMNS(AS_JSON)
        json_end_object(json);
    }
    json_end_array(json);
}

/* Each is stored as "NAME: MESSAGE". */
static void write_fallbacks(struct json *json, const struct catalog *catalog)
{
    json_begin_array(json, "fallbacks");
    for (size_t i = 0; i < catalog->settings.count; i++) {
        const struct catalog_setting *row = &catalog->settings.items[i];
        const char *colon = strcmp(row->key, "fallback") == 0 ? strstr(row->value, ": ") : NULL;
        if (!colon)
            continue;
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)(colon - row->value), row->value);
        json_begin_row(json, NULL);
        json_string(json, "name", name);
        json_string(json, "host", catalog->recordings.items[row->recording].host);
        json_string(json, "message", colon + 2);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_loader_settings(struct json *json, const struct loop_loader *loader)
{
    const struct shown_setting *shown = loader->setup->shown.items;
    json_begin_object(json, "settings");
    for (size_t i = 0; i < loader->setup->shown.count; i++)
        if (!shown[i].is_stage)
            json_string(json, shown[i].name, shown[i].value);
    json_end_object(json);
    json_begin_array(json, "stages");
    for (size_t i = 0; i < loader->setup->shown.count; i++)
        if (shown[i].is_stage)
            json_string(json, NULL, shown[i].value);
    json_end_array(json);
}

static void write_loaders(struct json *json, const struct loop *loop)
{
    json_begin_array(json, "probe_notes");
    for (size_t i = 0; i < loop->notes.count; i++)
        json_string(json, NULL, loop->notes.items[i]);
    json_end_array(json);
    json_begin_array(json, "loaders");
    for (size_t i = 0; i < loop->loaders.count; i++) {
        const struct loop_loader *loader = &loop->loaders.items[i];
        json_begin_object(json, NULL);
        json_int(json, "pid", loader->pid);
        cell_write_json(json, "rank", KNOWN_CELL(ID, loader->rank));
        json_bool(json, "training", loader->is_training && !loader->is_apart);
        json_bool(json, "evaluation", loader->is_apart);
        json_uint(json, "passes", loader->passes.count);
        json_int(json, "steps", loader->steps);
        cell_write_json(json, "input_wait_seconds", KNOWN_CELL(DURATION, loader->wait_ns));
        write_loader_settings(json, loader);
        json_end_object(json);
    }
    json_end_array(json);
}

void summary_write_json(FILE *out, const struct summary *summary)
{
    const struct summary_group *group = &summary->all;
    const struct counters local = without_objects(summary), *counters = &local;
    const struct completeness *completeness = &summary->completeness;
    struct end_record ending = catalog_ending(summary->catalog);
    struct json *json = &(struct json){.out = out};
    json_begin_object(json, NULL);
    write_setting(json, "command", summary->catalog, "argument", true);
    write_setting(json, "tracers", summary->catalog, "tracer", false);
    JOB_COLUMNS(AS_JSON)
    write_gaps(json, completeness);
    write_untraced(json, summary->catalog);
    json_begin_array(json, "missing_ranks");
    for (size_t i = 0; i < completeness->missing_ranks.count; i++)
        json_int(json, NULL, completeness->missing_ranks.items[i]);
    json_end_array(json);
    write_setting(json, "warnings", summary->catalog, "warning", false);
    write_setting(json, "clocks", summary->catalog, "clock", false);
    write_fallbacks(json, summary->catalog);
    if (catalog_is_log(summary->catalog)) {
        write_setting(json, "log_versions", summary->catalog, "log_version", false);
        write_setting(json, "log_modules", summary->catalog, "module", false);
    }
    write_loaders(json, &summary->loop);
    write_parts(json, summary);
    write_distributions(json, summary, group);
    json_end_object(json);
}

void summary_write_csv(FILE *out, const struct summary *summary)
{
    static const struct column COLUMNS[] = {JOB_COLUMNS(AS_COLUMN)};
    const struct summary_group *group = &summary->all;
    const struct counters local = without_objects(summary), *counters = &local;
    const struct completeness *completeness = &summary->completeness;
    struct end_record ending = catalog_ending(summary->catalog);
    struct table table = {out, FORMAT_CSV, COLUMNS, COUNT_OF(COLUMNS)};
    table_begin(&table, NULL);
    table_write_row(&table, (struct cell[]){JOB_COLUMNS(AS_CELL)});
    table_end(&table);
}
