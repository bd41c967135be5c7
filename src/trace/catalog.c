#include "trace/catalog.h"

const char *catalog_keep(struct catalog *catalog, const char *text)
{
    return catalog_keep_part(catalog, text, strlen(text));
}

const char *catalog_keep_part(struct catalog *catalog, const char *text, size_t length)
{
    uint32_t id = names_intern(&catalog->texts, text, length);
    return id == NAME_NONE ? NULL : names_text(&catalog->texts, id);
}

uint32_t catalog_add_file(struct catalog *catalog, const char *path)
{
    uint32_t id = names_intern(&catalog->paths, path, strlen(path));
    if (id == NAME_NONE)
        return NO_FILE;
    if (id == catalog->files.count) {
        struct catalog_file *file = ARRAY_PUSH(&catalog->files);
        if (!file)
            return NO_FILE;
        file->size_bytes = NOT_KNOWN;
    }
    return id;
}

bool catalog_add_gap(struct catalog *catalog, struct gap_record gap)
{
    gap.subject = catalog_keep(catalog, gap.subject ? gap.subject : "");
    if (!gap.subject)
        return false;
    for (size_t i = 0; gap.cause != GAP_SURVIVOR && i < catalog->gaps.count; i++) {
        struct gap_record *known = &catalog->gaps.items[i];
        if (known->cause == gap.cause && known->subject == gap.subject) {
            known->count = (int64_t)((uint64_t)known->count + (uint64_t)gap.count);
            return true;
        }
    }
    struct gap_record *added = ARRAY_PUSH(&catalog->gaps);
    if (added)
        *added = gap;
    return added != NULL;
}

const char *catalog_setting(const struct catalog *catalog, const char *key)
{
    for (size_t i = 0; i < catalog->settings.count; i++)
        if (strcmp(catalog->settings.items[i].key, key) == 0)
            return catalog->settings.items[i].value;
    return NULL;
}

int64_t catalog_duration_ns(const struct catalog *catalog)
{
    int64_t end_ns = 0;
    for (size_t i = 0; i < catalog->recordings.count; i++)
        end_ns = MAX(end_ns, catalog->recordings.items[i].end_ns);
    return end_ns;
}

struct end_record catalog_ending(const struct catalog *catalog)
{
    const struct end_record unknown = {.exit_code = NOT_KNOWN, .signal = NOT_KNOWN};
    struct end_record ending = unknown;
    bool is_first = true;
    for (size_t i = 0; i < catalog->recordings.count; i++) {
        const struct recording *recording = &catalog->recordings.items[i];
        if (recording->attempt + 1 < catalog->attempts)
            continue;
        if (is_first || ending.exit_code == 0)
            ending = recording->finished ? recording->end : unknown;
        is_first = false;
    }
    return ending;
}

const char *catalog_start_of(const struct catalog *catalog, const struct operation *operation)
{
    if (catalog->starts.count == 0 || !(operation->flags & OPERATION_FINGERPRINTED))
        return NULL;
    const uint64_t *id = map_find((struct map *)&catalog->starts, operation->fingerprint);
    return id ? names_text(&catalog->texts, (uint32_t)*id) : NULL;
}

void catalog_free(struct catalog *catalog)
{
    ARRAY_FREE(&catalog->recordings);
    ARRAY_FREE(&catalog->settings);
    ARRAY_FREE(&catalog->processes);
    ARRAY_FREE(&catalog->threads);
    ARRAY_FREE(&catalog->files);
    ARRAY_FREE(&catalog->aliases);
    ARRAY_FREE(&catalog->gaps);
    ARRAY_FREE(&catalog->untraced);
    ARRAY_FREE(&catalog->signatures);
    ARRAY_FREE(&catalog->holes);
    tally_free(&catalog->counters);
    ARRAY_FREE(&catalog->call_sums);
    stored_survey_free(&catalog->survey);
    ARRAY_FREE(&catalog->accesses);
    ARRAY_FREE(&catalog->activity);
    ARRAY_FREE(&catalog->activity_bins);
    for (size_t i = 0; i < catalog->raw_tables.count; i++)
        raw_table_free(&catalog->raw_tables.items[i]);
    ARRAY_FREE(&catalog->raw_tables);
    map_free(&catalog->starts);
    map_free(&catalog->renumbered_ranks);
    names_free(&catalog->paths);
    names_free(&catalog->texts);
}
