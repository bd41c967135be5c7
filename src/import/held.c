#include "import/held.h"

#include <string.h>

enum { SEGMENT_OPERATIONS = 4096 };

static bool read_segment(struct provider *provider, struct job_source *source, size_t first,
                         operations_visitor *visit, void *context, struct error *error)
{
    (void)source;
    const struct held_job *job = (const struct held_job *)provider;
    size_t count = MIN(job->operations.count - first, SEGMENT_OPERATIONS);
    struct operation *copy = malloc(count * sizeof *copy);
    if (!copy)
        return error_no_memory(error);
    memcpy(copy, job->operations.items + first, count * sizeof *copy);
    bool ok = visit(context, copy, count, error);
    free(copy);
    return ok;
}

void *held_job_add(struct job_source *source, size_t bytes,
                   void (*free_state)(struct provider *provider))
{
    struct held_job *job = NULL;
    if (!ARRAY_RESERVE(&source->providers, source->providers.count + 1) ||
        !(job = calloc(1, bytes)))
        return NULL;
    job->provider = (struct provider){.read = read_segment, .free = free_state};
    source->providers.items[source->providers.count++] = &job->provider;
    return job;
}

static int compare_operations(const void *left, const void *right)
{
    const struct operation *a = left, *b = right;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    return (a->storage_bytes > b->storage_bytes) - (a->storage_bytes < b->storage_bytes);
}

bool held_job_arrange(struct held_job *job, struct job_source *source)
{
    struct operation *operations = job->operations.items;
    /* Borrowed as a sort key. */
    for (size_t i = 0; i < job->operations.count; i++)
        operations[i].storage_bytes = i;
    qsort(operations, job->operations.count, sizeof *operations, compare_operations);
    for (size_t i = 0; i < job->operations.count; i++) {
        operations[i].storage_bytes = 0;
        if (i % SEGMENT_OPERATIONS != 0)
            continue;
        if (!ARRAY_EXTEND(&source->segments, source->segments.count + 1))
            return false;
        source->segments.items[source->segments.count - 1] =
            (struct segment){&job->provider, i, operations[i].start_ns};
    }
    return true;
}

bool held_add_setting(struct catalog *catalog, const char *key, const char *value)
{
    if (!(value = catalog_keep(catalog, value)) ||
        !ARRAY_EXTEND(&catalog->settings, catalog->settings.count + 1))
        return false;
    catalog->settings.items[catalog->settings.count - 1] = (struct catalog_setting){0, key, value};
    return true;
}

void held_finish_recording(struct recording *recording)
{
    recording->finished = true;
    recording->end = (struct end_record){recording->end_ns - recording->start_ns,
                                         NOT_KNOWN,
                                         NOT_KNOWN,
                                         NOT_KNOWN,
                                         NOT_KNOWN,
                                         NOT_KNOWN};
}
