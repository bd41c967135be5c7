#include "analysis/resources.h"

#include <math.h>

struct pass {
    struct resources *resources;
    int64_t start_ns, end_ns;
    double cpu_ns, delay_ns;
    bool has_cpu;
    struct map millicores; /* by host */
    const struct catalog *catalog;
};

static bool visit(void *context, uint32_t recording, const struct record *record,
                  struct error *error)
{
    struct pass *pass = context;
    const struct sample_record *sample = &record->sample;
    if (record->kind != RECORD_SAMPLE || sample->value < 0)
        return true;
    int64_t *memory = &pass->resources->memory_limit_bytes;
    bool is_cpu = sample->metric == METRIC_PROCESS_CPU_NS;
    if (is_cpu || sample->metric == METRIC_PROCESS_RUN_DELAY_NS) {
        int64_t overlap_ns = MIN(sample->end_ns, pass->end_ns) -
                             MAX(sample->end_ns - sample->interval_ns, pass->start_ns);
        if (overlap_ns > 0)
            *(is_cpu ? &pass->cpu_ns : &pass->delay_ns) +=
                (double)sample->value * (double)overlap_ns / (double)sample->interval_ns;
        pass->has_cpu |= is_cpu && overlap_ns > 0;
    } else if (sample->metric == METRIC_MEMORY_LIMIT_BYTES) {
        *memory = *memory == NOT_KNOWN ? sample->value : MIN(*memory, sample->value);
    } else if (sample->metric == METRIC_CPU_LIMIT_MILLICORES) {
        uint64_t *limit = map_insert(&pass->millicores,
                                     (uintptr_t)pass->catalog->recordings.items[recording].host);
        if (!limit)
            return error_no_memory(error);
        *limit = (uint64_t)sample->value;
    }
    return true;
}

bool resources_compute(struct resources *resources, const struct selection *selection,
                       int64_t start_ns, int64_t end_ns, struct error *error)
{
    *resources = (struct resources){.memory_limit_bytes = NOT_KNOWN};
    struct pass pass = {resources, start_ns, end_ns, .catalog = selection->catalog};
    bool ok = source_visit_timed_records(selection->source, visit, &pass, error);
    resources->cores_used = pass.has_cpu ? pass.cpu_ns / (double)(end_ns - start_ns) : NAN;
    resources->threads_delayed = pass.has_cpu ? pass.delay_ns / (double)(end_ns - start_ns) : NAN;
    resources->cores_allowed = pass.millicores.count ? 0 : NAN;
    struct map_entry entry;
    for (size_t position = 0; map_next(&pass.millicores, &position, &entry);)
        resources->cores_allowed += (double)entry.value / 1000;
    map_free(&pass.millicores);
    return ok;
}
