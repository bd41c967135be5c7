#include "analysis/loop/resources.h"

#include "analysis/loop/cpu_limits.h"

#include <math.h>

struct pass {
    struct resources *resources;
    int64_t start_ns, end_ns;
    double cpu_ns, delay_ns;
    bool has_cpu;
    struct cpu_limits limits;
    struct thread_load_pass threads;
    struct throttling_pass throttling;
};

static const enum record_kind KINDS[] = {RECORD_SAMPLE, RECORD_UNKNOWN};

static bool visit(void *context, uint32_t recording, const struct record *record,
                  struct error *error)
{
    struct pass *pass = context;
    const struct sample_record *sample = &record->sample;
    if (record->kind != RECORD_SAMPLE || sample->value < 0)
        return true;
    if (!thread_load_add(&pass->threads, recording, sample) ||
        !throttling_add(&pass->throttling, recording, sample))
        return error_no_memory(error);
    int64_t *memory = &pass->resources->memory_limit_bytes;
    bool is_cpu = sample->metric == METRIC_PROCESS_CPU_NS;
    if (is_cpu || sample->metric == METRIC_PROCESS_RUN_DELAY_NS) {
        int64_t overlap_ns = MIN(sample->end_ns, pass->end_ns) -
                             MAX(sample->end_ns - sample->interval_ns, pass->start_ns);
        if (overlap_ns <= 0)
            return true;
        double ns = (double)sample->value * (double)overlap_ns / (double)sample->interval_ns;
        *(is_cpu ? &pass->cpu_ns : &pass->delay_ns) += ns;
        pass->has_cpu |= is_cpu;
        return !is_cpu || cpu_limits_add_time(&pass->limits, recording, sample->pid, ns) ||
               error_no_memory(error);
    }
    if (sample->metric == METRIC_MEMORY_LIMIT_BYTES)
        *memory = *memory == NOT_KNOWN ? sample->value : MIN(*memory, sample->value);
    return sample->end_ns - sample->interval_ns > pass->end_ns ||
           cpu_limits_add_sample(&pass->limits, recording, sample) || error_no_memory(error);
}

bool resources_compute(struct resources *resources, const struct selection *selection,
                       int64_t start_ns, int64_t end_ns, struct error *error)
{
    *resources = (struct resources){.memory_limit_bytes = NOT_KNOWN};
    struct pass pass = {resources,
                        start_ns,
                        end_ns,
                        .limits.catalog = selection->catalog,
                        .threads = {start_ns, end_ns},
                        .throttling = {selection->catalog, start_ns, end_ns}};
    bool ok = source_visit_kinds(selection->source, KINDS, visit, &pass, error) &&
              thread_load_finish(&resources->threads, &pass.threads, selection, error);
    resources->throttling = pass.throttling.totals;
    resources->cores_used = pass.has_cpu ? pass.cpu_ns / (double)(end_ns - start_ns) : NAN;
    resources->threads_delayed = pass.has_cpu ? pass.delay_ns / (double)(end_ns - start_ns) : NAN;
    int64_t millicores = cpu_limits_millicores(&pass.limits);
    resources->cores_allowed = millicores == NOT_KNOWN ? NAN : (double)millicores / 1000;
    cpu_limits_free(&pass.limits);
    thread_load_free(&pass.threads);
    throttling_free(&pass.throttling);
    return ok;
}
