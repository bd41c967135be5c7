#include "trace/source.h"

bool source_visit(struct job_source *source, operations_visitor *visit, void *context,
                  struct error *error)
{
    for (size_t i = 0; i < source->segments.count; i++) {
        const struct segment *segment = &source->segments.items[i];
        if (!segment->provider->read(segment->provider, source, segment->key, visit, context,
                                     error))
            return false;
    }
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

void source_free(struct job_source *source)
{
    for (size_t i = 0; i < source->providers.count; i++)
        source->providers.items[i]->free(source->providers.items[i]);
    ARRAY_FREE(&source->providers);
    ARRAY_FREE(&source->segments);
    catalog_free(&source->catalog);
}
