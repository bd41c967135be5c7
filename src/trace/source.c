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

void source_free(struct job_source *source)
{
    for (size_t i = 0; i < source->providers.count; i++)
        source->providers.items[i]->free(source->providers.items[i]);
    ARRAY_FREE(&source->providers);
    ARRAY_FREE(&source->segments);
    catalog_free(&source->catalog);
}
