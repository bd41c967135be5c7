#include "analysis/utilisation.h"

#include "analysis/focus.h"

#include <stdio.h>

enum { RECORDS_BETWEEN_CLOCK_READS = 4096 };

struct utilisation_pass {
    struct utilisation *utilisation;
    const struct selection *selection;
    int64_t deadline_ns;
    uint64_t records;
    struct map trainers, processes; /* by catalog_process_key */
    struct map cpu_limits;          /* by host; it holds only those of the selected processes */
    struct names gpus;
};

/* The catalog keeps one copy of each text, so its address names the host. */
static uint64_t host_key(const struct catalog *catalog, uint32_t recording)
{
    return (uintptr_t)catalog->recordings.items[recording].host;
}

static void measure(const struct time_axis *axis, struct measured_time *time, int64_t start_ns,
                    int64_t end_ns, uint64_t amount_ns)
{
    time->start_ns = time->start_ns == time->end_ns ? start_ns : MIN(time->start_ns, start_ns);
    time->end_ns = MAX(time->end_ns, end_ns);
    time_axis_spread(axis, start_ns, end_ns, amount_ns, time->ns);
}

static void add_mark(struct utilisation *utilisation, const struct mark_record *mark)
{
    const struct time_axis *axis = &utilisation->axis;
    uint64_t length_ns = (uint64_t)(mark->end_ns - mark->start_ns);
    if (mark->kind == MARK_PASS_BEGIN || mark->kind == MARK_PASS_END) {
        measure(axis, &utilisation->wait, mark->start_ns, mark->end_ns, length_ns);
    } else if (mark->kind == MARK_STEP && mark->value != NOT_KNOWN) {
        measure(axis, &utilisation->wait, mark->start_ns, mark->end_ns, 0);
        time_axis_spread(axis, mark->start_ns, mark->start_ns + mark->value, (uint64_t)mark->value,
                         utilisation->wait.ns);
    }
}

static bool add_sample(struct utilisation_pass *pass, uint32_t recording,
                       const struct sample_record *sample)
{
    struct utilisation *utilisation = pass->utilisation;
    const struct time_axis *axis = &utilisation->axis;
    const struct selection *selection = pass->selection;
    uint64_t host = host_key(selection->catalog, recording);
    uint64_t *cpu_limit = map_find(&pass->cpu_limits, host);
    int64_t start_ns = sample->end_ns - sample->interval_ns;
    uint64_t value = (uint64_t)sample->value;
    if (!cpu_limit || sample->value < 0)
        return true;
    if (sample->metric == METRIC_PROCESS_CPU_NS) {
        if (selection->rank == ANY_VALUE ||
            map_find(&pass->processes, catalog_process_key(recording, sample->pid)))
            measure(axis, &utilisation->cpu, start_ns, sample->end_ns, value);
    } else if (sample->metric == METRIC_CPU_LIMIT_MILLICORES) {
        *cpu_limit = MAX(*cpu_limit, MIN(value, UINT32_MAX));
    } else if (sample->metric == METRIC_GPU_BUSY_PERCENT) {
        uint64_t looked_ns = (uint64_t)sample->interval_ns;
        measure(axis, &utilisation->gpu_looked, start_ns, sample->end_ns, looked_ns);
        measure(axis, &utilisation->gpu_busy, start_ns, sample->end_ns,
                looked_ns / 100 * MIN(value, 100));
        char name[160];
        snprintf(name, sizeof name, "%llx %s", (unsigned long long)host, sample->device);
        return names_intern(&pass->gpus, name, strlen(name)) != NAME_NONE;
    }
    return true;
}

static bool visit(void *context, uint32_t recording, const struct record *record,
                  struct error *error)
{
    struct utilisation_pass *pass = context;
    if (record->kind == RECORD_MARK) {
        if (map_find(&pass->trainers, catalog_process_key(recording, record->mark.pid)))
            add_mark(pass->utilisation, &record->mark);
    } else if (record->kind == RECORD_SAMPLE && !add_sample(pass, recording, &record->sample)) {
        return error_no_memory(error);
    }
    return pass->records++ % RECORDS_BETWEEN_CLOCK_READS != 0 ||
           focus_in_time(pass->deadline_ns, error);
}

static bool index_processes(struct utilisation_pass *pass, const struct loop *loop)
{
    const struct catalog *catalog = pass->selection->catalog;
    int64_t rank = pass->selection->rank;
    bool ok = true;
    /* Waits that are known for only some steps would pass for the whole. */
    for (size_t i = 0; ok && loop->wait_ns != NOT_KNOWN && i < loop->loaders.count; i++) {
        const struct loop_loader *loader = &loop->loaders.items[i];
        ok = !loader->is_training ||
             map_insert(&pass->trainers, catalog_process_key(loader->recording, loader->pid));
    }
    for (size_t i = 0; ok && i < catalog->processes.count; i++) {
        const struct catalog_process *process = &catalog->processes.items[i];
        if (rank == ANY_VALUE || process->rank == rank)
            ok = map_insert(&pass->processes,
                            catalog_process_key(process->recording, process->pid)) &&
                 map_insert(&pass->cpu_limits, host_key(catalog, process->recording));
    }
    return ok;
}

bool utilisation_compute(struct utilisation *utilisation, const struct selection *selection,
                         const struct loop *loop, struct time_axis axis, int64_t deadline_ns,
                         struct error *error)
{
    *utilisation = (struct utilisation){.axis = axis};
    struct measured_time *times[] = {&utilisation->wait, &utilisation->cpu, &utilisation->gpu_busy,
                                     &utilisation->gpu_looked};
    uint64_t *block = calloc(COUNT_OF(times) * axis.bins, sizeof *block);
    if (!block)
        return error_no_memory(error);
    for (size_t i = 0; i < COUNT_OF(times); i++)
        times[i]->ns = block + i * axis.bins;

    struct utilisation_pass pass = {utilisation, selection, deadline_ns};
    bool ok = (index_processes(&pass, loop) || error_no_memory(error)) &&
              source_visit_timed_records(selection->source, visit, &pass, error);
    uint64_t millicores = 0;
    struct map_entry limit;
    for (size_t position = 0; map_next(&pass.cpu_limits, &position, &limit);)
        millicores += limit.value;
    utilisation->cpu_limit_millicores = millicores ? (int64_t)millicores : NOT_KNOWN;
    utilisation->gpus = names_count(&pass.gpus);
    map_free(&pass.trainers);
    map_free(&pass.processes);
    map_free(&pass.cpu_limits);
    names_free(&pass.gpus);
    return ok;
}

void utilisation_free(struct utilisation *utilisation)
{
    free(utilisation->wait.ns); /* the start of the block that holds them all */
}
