#include "trace/loader.h"

#include "trace/format.h"
#include "trace/process_ranks.h"

static bool define(struct id_table *table, int64_t id, size_t catalog_id)
{
    if ((uint64_t)id == table->dense.count) {
        uint32_t *slot = ARRAY_PUSH(&table->dense);
        if (slot)
            *slot = (uint32_t)catalog_id;
        return slot != NULL;
    }
    uint64_t *slot = map_insert(&table->sparse, (uint64_t)id);
    if (slot)
        *slot = catalog_id;
    return slot != NULL;
}

static inline uint32_t look_up(struct id_table *table, int64_t id)
{
    if ((uint64_t)id < table->dense.count)
        return table->dense.items[id];
    const uint64_t *slot = map_find(&table->sparse, (uint64_t)id);
    return slot ? (uint32_t)*slot : table->placeholder;
}

static bool add_process(const struct loader *loader, struct catalog *catalog,
                        const struct process_record *record)
{
    const char *name = catalog_keep(catalog, record->name);
    struct catalog_process *process = name ? ARRAY_PUSH(&catalog->processes) : NULL;
    if (process)
        *process = (struct catalog_process){
            loader->recording,
            record->pid,
            record->parent_pid,
            MAX(record->rank, NOT_KNOWN),
            name,
            .rank_count = (int32_t)MIN(MAX(record->rank_count, 0), INT32_MAX)};
    return process != NULL;
}

static bool add_thread(struct catalog *catalog, uint32_t process, int64_t tid)
{
    struct catalog_thread *thread = ARRAY_PUSH(&catalog->threads);
    if (thread)
        *thread = (struct catalog_thread){process, tid};
    return thread != NULL;
}

bool loader_start(struct loader *loader, struct catalog *catalog, int64_t start_ns)
{
    *loader = (struct loader){
        .recording = (uint32_t)catalog->recordings.count,
        .processes.placeholder = (uint32_t)catalog->processes.count,
        .threads.placeholder = (uint32_t)catalog->threads.count,
        .files.placeholder = catalog_add_file(catalog, "(name lost)"),
    };
    struct recording *recording = ARRAY_PUSH(&catalog->recordings);
    if (!recording || loader->files.placeholder == NO_FILE)
        return false;
    *recording = (struct recording){.host = "", .start_ns = start_ns, .end_ns = start_ns};
    const struct process_record unknown = {0, NOT_KNOWN, NOT_KNOWN, NOT_KNOWN, 0, ""};
    return add_process(loader, catalog, &unknown) &&
           add_thread(catalog, loader->processes.placeholder, NOT_KNOWN);
}

static bool add_setting(const struct loader *loader, struct catalog *catalog,
                        const struct setting_record *record)
{
    const char *key = catalog_keep(catalog, record->key);
    const char *value = catalog_keep(catalog, record->value);
    struct catalog_setting *setting = key && value ? ARRAY_PUSH(&catalog->settings) : NULL;
    if (!setting)
        return false;
    *setting = (struct catalog_setting){loader->recording, key, value};
    if (strcmp(key, "host") == 0)
        catalog->recordings.items[loader->recording].host = value;
    return true;
}

/* `id` is the catalog's for the record's path, or NO_FILE if that is yet to be found. */
static bool add_file(struct loader *loader, struct catalog *catalog,
                     const struct file_record *record, uint32_t id)
{
    bool is_new = record->path[0] != '\0';
    if (id == NO_FILE)
        id = is_new ? catalog_add_file(catalog, record->path) : look_up(&loader->files, record->id);
    if (id == NO_FILE || (is_new && !define(&loader->files, record->id, id)))
        return false;
    if (id == loader->files.placeholder)
        return true;
    struct catalog_file *file = &catalog->files.items[id];
    file->flags |= (uint32_t)record->flags;
    file->size_bytes = MAX(file->size_bytes, record->size_bytes);
    return true;
}

static bool add_alias(struct loader *loader, struct catalog *catalog,
                      const struct alias_record *record)
{
    uint32_t file = look_up(&loader->files, record->file);
    if (file == loader->files.placeholder || (uint64_t)record->kind > ALIAS_RENAMED)
        return true;
    const char *path = catalog_keep(catalog, record->path);
    struct catalog_alias *alias = path ? ARRAY_PUSH(&catalog->aliases) : NULL;
    if (alias)
        *alias = (struct catalog_alias){file, (enum alias_kind)record->kind, path};
    return alias != NULL;
}

static bool add_counters(struct loader *loader, struct catalog *catalog,
                         const struct counters_record *record)
{
    if ((uint64_t)record->layer >= LAYER_COUNT)
        return true;
    struct counters *sum =
        tally_at(&catalog->counters, look_up(&loader->files, record->file),
                 look_up(&loader->threads, record->thread), (enum layer)record->layer);
    if (sum)
        counters_add(sum, &record->counters);
    return sum != NULL;
}

static int64_t on_job_clock(const struct recording *recording, int64_t ns)
{
    return recording->start_ns + MIN(MAX(ns, 0), recording->end_ns - recording->start_ns);
}

static bool add_call_sum(struct loader *loader, struct catalog *catalog, struct call_sum_record sum)
{
    if ((uint64_t)sum.layer >= LAYER_COUNT)
        return true;
    const struct recording *recording = &catalog->recordings.items[loader->recording];
    sum.thread = look_up(&loader->threads, sum.thread);
    sum.file = look_up(&loader->files, sum.file);
    sum.start_ns = on_job_clock(recording, sum.start_ns);
    sum.end_ns = MAX(on_job_clock(recording, sum.end_ns), sum.start_ns);
    struct catalog_call_sum *added = ARRAY_PUSH(&catalog->call_sums);
    if (added)
        *added = (struct catalog_call_sum){sum, !loader->skips_counters};
    return added != NULL;
}

static bool add_untraced(const struct loader *loader, struct catalog *catalog,
                         struct untraced_record run)
{
    int64_t shift_ns = catalog->recordings.items[loader->recording].start_ns;
    run.start_ns = shift_ns + MIN(MAX(run.start_ns, 0), TRACE_MAX_NS);
    run.end_ns = shift_ns + MIN(MAX(run.end_ns, 0), TRACE_MAX_NS);
    run.program = catalog_keep(catalog, run.program);
    struct untraced_record *added = run.program ? ARRAY_PUSH(&catalog->untraced) : NULL;
    if (added)
        *added = run;
    return added != NULL;
}

static void add_end(struct recording *recording, const struct end_record *end)
{
    recording->finished = true;
    recording->end = *end;
    recording->end_ns = recording->start_ns + MIN(MAX(end->time_ns, 0), TRACE_MAX_NS);
}

bool loader_add(struct loader *loader, struct catalog *catalog, const struct record *stored)
{
    struct record masked = *stored;
    const struct record *record = &masked;
    if (!redaction_apply(&loader->redaction, &masked))
        return false;
    switch (record->kind) {
    case RECORD_SETTING:
        return add_setting(loader, catalog, &record->setting);
    case RECORD_PROCESS:
        return add_process(loader, catalog, &record->process) &&
               define(&loader->processes, record->process.id, catalog->processes.count - 1);
    case RECORD_THREAD:
        return add_thread(catalog, look_up(&loader->processes, record->thread.process),
                          record->thread.tid) &&
               define(&loader->threads, record->thread.id, catalog->threads.count - 1);
    case RECORD_FILE:
        return add_file(loader, catalog, &record->file, NO_FILE);
    case RECORD_ALIAS:
        return add_alias(loader, catalog, &record->alias);
    case RECORD_COUNTERS:
        return add_counters(loader, catalog, &record->counters);
    case RECORD_CALL_SUM:
        return add_call_sum(loader, catalog, record->call_sum);
    case RECORD_GAP:
        return catalog_add_gap(catalog, record->gap);
    case RECORD_UNTRACED:
        return add_untraced(loader, catalog, record->untraced);
    case RECORD_END:
        add_end(&catalog->recordings.items[loader->recording], &record->end);
        return true;
    default:
        return stored_survey_add(catalog, loader->recording, record);
    }
}

bool loader_add_files(struct loader *loader, struct catalog *catalog,
                      const struct file_record *files, size_t count)
{
    const char *paths[NAMES_PREFETCHED] = {0};
    uint32_t ids[NAMES_PREFETCHED];
    for (size_t i = 0; i < count; i++)
        paths[i] = files[i].path;
    names_prefetch(&catalog->paths, paths, count, ids);
    for (size_t i = 0; i < count; i++)
        if (ids[i] < catalog->files.count)
            __builtin_prefetch(&catalog->files.items[ids[i]]);
    for (size_t i = 0; i < count; i++) {
        /* A path that the catalog has is one that was masked already. */
        bool is_known = ids[i] < catalog->files.count && paths[i][0] &&
                        strcmp(catalog_path(catalog, ids[i]), paths[i]) == 0;
        if (!(is_known
                  ? add_file(loader, catalog, &files[i], ids[i])
                  : loader_add(loader, catalog, &(struct record){RECORD_FILE, .file = files[i]})))
            return false;
    }
    return true;
}

void loader_translate(struct loader *loader, const struct catalog *catalog,
                      struct operation *operations, size_t count)
{
    int64_t shift_ns = catalog->recordings.items[loader->recording].start_ns;
    for (size_t i = 0; i < count; i++) {
        struct operation *operation = &operations[i];
        operation->start_ns += shift_ns;
        operation->end_ns += shift_ns;
        operation->thread = look_up(&loader->threads, operation->thread);
        operation->file = look_up(&loader->files, operation->file);
        if (operation->target != NO_FILE)
            operation->target = look_up(&loader->files, operation->target);
    }
}

static void bound_batches(struct batches_record *batches, int64_t most_ns)
{
    batches->count = MIN(MAX(batches->count, 0), INT32_MAX);
    batches->length_ns = MIN(MAX(batches->length_ns, 0), most_ns);
    batches->last_request_ns = MIN(MAX(batches->last_request_ns, 0), batches->length_ns);
    batches->wait_ns = MIN(MAX(batches->wait_ns, NOT_KNOWN), batches->length_ns);
    batches->steps = MIN(MAX(batches->steps, 0), INT64_C(1) << 40);
}

void loader_translate_times(const struct loader *loader, const struct catalog *catalog,
                            struct record *record)
{
    const struct recording *recording = &catalog->recordings.items[loader->recording];
    if (record->kind == RECORD_CONTENT || record->kind == RECORD_WINDOW)
        return;
    if (record->kind == RECORD_SAMPLE) {
        struct sample_record *sample = &record->sample;
        sample->end_ns = on_job_clock(recording, sample->end_ns);
        sample->interval_ns = MIN(MAX(sample->interval_ns, 0), sample->end_ns);
        return;
    }
    if (record->kind != RECORD_MARK) {
        struct record_origin *origin = &record->origin;
        origin->rank =
            process_ranks_of_sender(catalog, loader->recording, origin->pid, origin->rank);
        origin->time_ns = on_job_clock(recording, origin->time_ns);
        if (record->kind == RECORD_BATCHES)
            bound_batches(&record->batches, recording->end_ns - origin->time_ns);
        if (record->kind == RECORD_BATCH) {
            struct batch_record *batch = &record->batch;
            batch->end_ns = MAX(on_job_clock(recording, batch->end_ns), origin->time_ns);
            batch->wait_ns = MIN(MAX(batch->wait_ns, NOT_KNOWN), batch->end_ns - origin->time_ns);
        }
        return;
    }
    struct mark_record *mark = &record->mark;
    mark->rank = process_ranks_of_sender(catalog, loader->recording, mark->pid, mark->rank);
    mark->start_ns = on_job_clock(recording, mark->start_ns);
    mark->end_ns = MAX(on_job_clock(recording, mark->end_ns), mark->start_ns);
    if (mark->kind == MARK_STEP)
        mark->value = MIN(MAX(mark->value, NOT_KNOWN), mark->end_ns - mark->start_ns);
}

void loader_keep_files(struct loader *loader, size_t count)
{
    __auto_type ids = &loader->files.dense;
    uint32_t *kept = count < ids->count ? realloc(ids->items, (count + 1) * sizeof *kept) : NULL;
    if (kept) {
        ids->items = kept;
        ids->count = ids->capacity = count;
    }
}

void loader_free(struct loader *loader)
{
    struct id_table *tables[] = {&loader->processes, &loader->threads, &loader->files};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        ARRAY_FREE(&tables[i]->dense);
        map_free(&tables[i]->sparse);
    }
    redaction_free(&loader->redaction);
}
