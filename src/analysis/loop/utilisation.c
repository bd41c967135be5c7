#include "analysis/loop/utilisation.h"

#include "analysis/loop/cpu_limits.h"
#include "analysis/select/focus.h"

#include <stdio.h>

enum { RECORDS_BETWEEN_CLOCK_READS = 4096 };

/* What one recorder saw of one GPU. */
struct gpu_use {
    bool is_jobs; /* the driver listed a selected process on it */
    bool was_busy;
    bool has_process_list;
    bool had_unknown_processes;
};

struct utilisation_pass {
    struct utilisation *utilisation;
    const struct selection *selection;
    int64_t deadline_ns;
    uint64_t records;
    struct map trainers, processes; /* by catalog_process_key */
    struct map recordings;          /* those of the selected processes */
    struct cpu_limits cpu_limits;
    struct names gpu_keys;      /* a recording and a device */
    ARRAY(struct gpu_use) uses; /* by the id of that key */
    struct names gpus;          /* a host and a device, for those that the job used */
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
    if (mark->kind == MARK_PASS_BEGIN || mark->kind == MARK_PASS_END)
        measure(&utilisation->axis, &utilisation->wait, mark->start_ns, mark->end_ns,
                (uint64_t)(mark->end_ns - mark->start_ns));
}

static void add_batch(struct utilisation *utilisation, const struct batch_record *batch)
{
    int64_t asked_ns = batch->origin.time_ns;
    if (batch->wait_ns == NOT_KNOWN)
        return;
    measure(&utilisation->axis, &utilisation->wait, asked_ns, batch->end_ns, 0);
    time_axis_spread(&utilisation->axis, asked_ns, asked_ns + batch->wait_ns,
                     (uint64_t)batch->wait_ns, utilisation->wait.ns);
}

static bool is_selected(struct utilisation_pass *pass, uint32_t recording, int64_t pid)
{
    return pass->selection->rank == ANY_VALUE ||
           map_find(&pass->processes, catalog_process_key(recording, pid));
}

static uint32_t intern_gpu(struct names *names, uint64_t owner, const char *device)
{
    char key[160];
    snprintf(key, sizeof key, "%llx %s", (unsigned long long)owner, device);
    return names_intern(names, key, strlen(key));
}

static struct gpu_use *use_of(struct utilisation_pass *pass, uint32_t recording, const char *device)
{
    uint32_t id = intern_gpu(&pass->gpu_keys, recording, device);
    return id != NAME_NONE && ARRAY_EXTEND(&pass->uses, names_count(&pass->gpu_keys))
               ? &pass->uses.items[id]
               : NULL;
}

/* Where the processes on a GPU cannot be told apart, one that did any work may be the job's. */
static bool is_used(const struct gpu_use *use)
{
    return use->is_jobs ||
           (use->was_busy && (!use->has_process_list || use->had_unknown_processes));
}

static bool note_gpu_use(struct utilisation_pass *pass, uint32_t recording,
                         const struct sample_record *sample)
{
    struct gpu_use *use = use_of(pass, recording, sample->device);
    if (!use)
        return false;
    if (sample->metric == METRIC_PROCESS_USES_GPU) {
        use->is_jobs |= is_selected(pass, recording, sample->pid);
    } else if (sample->metric == METRIC_GPU_BUSY_PERCENT) {
        use->was_busy |= sample->value > 0;
    } else {
        use->has_process_list = true;
        use->had_unknown_processes |= sample->value > 0;
    }
    return true;
}

static bool add_sample(struct utilisation_pass *pass, uint32_t recording,
                       const struct sample_record *sample)
{
    struct utilisation *utilisation = pass->utilisation;
    if (!map_find(&pass->recordings, recording) || sample->value < 0)
        return true;
    if (sample->metric == METRIC_GPU_BUSY_PERCENT || sample->metric == METRIC_PROCESS_USES_GPU ||
        sample->metric == METRIC_GPU_UNKNOWN_PROCESSES)
        return note_gpu_use(pass, recording, sample);
    if (sample->metric != METRIC_PROCESS_CPU_NS)
        return cpu_limits_add_sample(&pass->cpu_limits, recording, sample);
    if (!is_selected(pass, recording, sample->pid))
        return true;
    measure(&utilisation->axis, &utilisation->cpu, sample->end_ns - sample->interval_ns,
            sample->end_ns, (uint64_t)sample->value);
    return cpu_limits_add_time(&pass->cpu_limits, recording, sample->pid, (double)sample->value);
}

static bool is_in_time(struct utilisation_pass *pass, struct error *error)
{
    return pass->records++ % RECORDS_BETWEEN_CLOCK_READS != 0 ||
           focus_in_time(pass->deadline_ns, error);
}

static const enum record_kind KINDS[] = {RECORD_MARK, RECORD_SAMPLE, RECORD_BATCH, RECORD_BATCHES,
                                         RECORD_UNKNOWN};

static bool visit(void *context, uint32_t recording, const struct record *record,
                  struct error *error)
{
    struct utilisation_pass *pass = context;
    if (record->kind == RECORD_MARK) {
        if (map_find(&pass->trainers, catalog_process_key(recording, record->mark.pid)))
            add_mark(pass->utilisation, &record->mark);
    } else if (record->kind == RECORD_BATCH) {
        if (map_find(&pass->trainers, catalog_process_key(recording, record->origin.pid)))
            add_batch(pass->utilisation, &record->batch);
    } else if (record->kind == RECORD_BATCHES) {
        const struct batches_record *batches = &record->batches;
        if (batches->wait_ns >= 0 &&
            map_find(&pass->trainers, catalog_process_key(recording, record->origin.pid)))
            measure(&pass->utilisation->axis, &pass->utilisation->wait, record->origin.time_ns,
                    record->origin.time_ns + batches->length_ns, (uint64_t)batches->wait_ns);
    } else if (record->kind == RECORD_SAMPLE && !add_sample(pass, recording, &record->sample)) {
        return error_no_memory(error);
    }
    return is_in_time(pass, error);
}

/* This is a second pass, since only the whole trace tells which GPUs the job used. */
static bool visit_gpus(void *context, uint32_t recording, const struct record *record,
                       struct error *error)
{
    struct utilisation_pass *pass = context;
    struct utilisation *utilisation = pass->utilisation;
    const struct sample_record *sample = &record->sample;
    if (record->kind != RECORD_SAMPLE || sample->metric != METRIC_GPU_BUSY_PERCENT ||
        sample->value < 0)
        return is_in_time(pass, error);
    const struct gpu_use *use = use_of(pass, recording, sample->device);
    if (!use || !is_used(use))
        return use || error_no_memory(error);
    int64_t start_ns = sample->end_ns - sample->interval_ns;
    uint64_t looked_ns = (uint64_t)sample->interval_ns;
    measure(&utilisation->axis, &utilisation->gpu_looked, start_ns, sample->end_ns, looked_ns);
    measure(&utilisation->axis, &utilisation->gpu_busy, start_ns, sample->end_ns,
            looked_ns / 100 * (uint64_t)MIN(sample->value, 100));
    uint64_t host = host_key(pass->selection->catalog, recording);
    return intern_gpu(&pass->gpus, host, sample->device) != NAME_NONE || error_no_memory(error);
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
                 map_insert(&pass->recordings, process->recording);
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

    struct utilisation_pass pass = {utilisation, selection, deadline_ns,
                                    .cpu_limits.catalog = selection->catalog};
    bool ok = (index_processes(&pass, loop) || error_no_memory(error)) &&
              source_visit_kinds(selection->source, KINDS, visit, &pass, error) &&
              (pass.uses.count == 0 ||
               source_visit_kinds(selection->source, KINDS, visit_gpus, &pass, error));
    utilisation->cpu_limit_millicores = cpu_limits_millicores(&pass.cpu_limits);
    utilisation->gpus = names_count(&pass.gpus);
    map_free(&pass.trainers);
    map_free(&pass.processes);
    map_free(&pass.recordings);
    cpu_limits_free(&pass.cpu_limits);
    names_free(&pass.gpu_keys);
    ARRAY_FREE(&pass.uses);
    names_free(&pass.gpus);
    return ok;
}

void utilisation_free(struct utilisation *utilisation)
{
    free(utilisation->wait.ns); /* the start of the block that holds them all */
}
