#include "trace/source.h"

#include <errno.h>

bool source_read_segment(struct job_source *source, size_t index, operations_visitor *visit,
                         void *context, struct error *error)
{
    const struct segment *segment = &source->segments.items[index];
    if (source->stop && __atomic_load_n(source->stop, __ATOMIC_RELAXED))
        return error_system(error, EINTR, "the analysis was stopped");
    return segment->provider->read(segment->provider, source, segment->key, visit, context, error);
}

bool source_visit(struct job_source *source, operations_visitor *visit, void *context,
                  struct error *error)
{
    for (size_t i = 0; i < source->segments.count; i++)
        if (!source_read_segment(source, i, visit, context, error))
            return false;
    return true;
}

bool source_visit_timed_records(struct job_source *source, timed_record_visitor *visit,
                                void *context, struct error *error)
{
    for (size_t i = 0; i < source->providers.count; i++) {
        struct provider *provider = source->providers.items[i];
        if (provider->read_timed_records &&
            !provider->read_timed_records(provider, source, visit, context, error))
            return false;
    }
    return true;
}

bool source_visit_kinds(struct job_source *source, const enum record_kind *kinds,
                        timed_record_visitor *visit, void *context, struct error *error)
{
    source->wanted_kinds = kinds;
    bool ok = source_visit_timed_records(source, visit, context, error);
    source->wanted_kinds = NULL;
    return ok;
}

bool source_visit_profile(struct job_source *source, struct profile_request request,
                          timed_record_visitor *visit, void *context, struct error *error)
{
    source->profile_request = request;
    bool ok = source_visit_timed_records(source, visit, context, error);
    source->profile_request = (struct profile_request){0};
    return ok;
}

static bool keep_start(void *context, uint32_t recording, const struct record *record,
                       struct error *error)
{
    (void)recording;
    struct catalog *catalog = context;
    const struct content_record *content = &record->content;
    if (record->kind != RECORD_CONTENT || !content->text || !content->text[0])
        return true;
    uint32_t id = names_intern(&catalog->texts, content->text, strlen(content->text));
    uint64_t *slot = id == NAME_NONE ? NULL : map_insert(&catalog->starts, content->fingerprint);
    if (slot)
        *slot = id;
    return slot || error_no_memory(error);
}

bool source_load_starts(struct job_source *source, struct error *error)
{
    struct catalog *catalog = &source->catalog;
    bool has_texts = false;
    for (size_t i = 0; i < catalog->settings.count; i++)
        has_texts |= strcmp(catalog->settings.items[i].key, "content") == 0 &&
                     strcmp(catalog->settings.items[i].value, "text") == 0;
    return !has_texts || catalog->starts.count > 0 ||
           source_visit_timed_records(source, keep_start, catalog, error);
}

void source_free(struct job_source *source)
{
    for (size_t i = 0; i < source->providers.count; i++)
        source->providers.items[i]->free(source->providers.items[i]);
    ARRAY_FREE(&source->providers);
    ARRAY_FREE(&source->segments);
    catalog_free(&source->catalog);
}
