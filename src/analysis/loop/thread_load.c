#include "analysis/loop/thread_load.h"

#include "trace/thread_pools.h"

#include <math.h>

/* Each figure is multiplied by the time for which it held. */
struct recorded_load {
    int64_t last_look_ns;
    double looked_ns, processes, busy_threads, side_threads, delayed_threads;
    double last_delayed; /* of the process whose samples are being read */
};

static uint32_t pool_named(const char *name)
{
#define POOL_NAME(name, path, variable) name,
    static const char *const NAMES[] = {EVERY_THREAD_POOL(POOL_NAME)};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (strcmp(name, NAMES[i]) == 0)
            return UINT32_C(1) << i;
    return 0;
}

bool thread_load_add(struct thread_load_pass *pass, uint32_t recording,
                     const struct sample_record *sample)
{
    if (sample->metric == METRIC_PROCESS_THREAD_POOL)
        pass->pools |= pool_named(sample->device);
    double overlap_ns = (double)(MIN(sample->end_ns, pass->end_ns) -
                                 MAX(sample->end_ns - sample->interval_ns, pass->start_ns));
    if (overlap_ns <= 0 || (sample->metric != METRIC_PROCESS_BUSY_THREADS &&
                            sample->metric != METRIC_PROCESS_RUN_DELAY_NS &&
                            sample->metric != METRIC_PROCESS_SIDE_READY_NS))
        return true;
    if (!ARRAY_EXTEND(&pass->recordings, (size_t)recording + 1))
        return false;
    struct recorded_load *own = &pass->recordings.items[recording];
    if (sample->metric == METRIC_PROCESS_RUN_DELAY_NS) {
        own->last_delayed = (double)sample->value / (double)sample->interval_ns;
        return true;
    }
    if (sample->metric == METRIC_PROCESS_SIDE_READY_NS) {
        own->side_threads += (double)sample->value / (double)sample->interval_ns * overlap_ns;
        return true;
    }
    /* The processes of one look share its time. */
    own->looked_ns +=
        fmin(overlap_ns, (double)MAX(MIN(sample->end_ns, pass->end_ns) - own->last_look_ns, 0));
    own->last_look_ns = MAX(own->last_look_ns, sample->end_ns);
    own->processes += overlap_ns;
    own->delayed_threads += own->last_delayed * overlap_ns;
    own->busy_threads += (double)MIN(sample->value, INT32_MAX) * overlap_ns;
    return map_insert(&pass->processes, catalog_process_key(recording, sample->pid)) != NULL;
}

struct native_pass {
    struct thread_load_pass *load;
    double cpu_ns, native_ns;
};

/* A process's figures are repeated in each thread's sample, so only its first thread's count. */
static bool visit(void *context, uint32_t recording, const struct record *record,
                  struct error *error)
{
    (void)error;
    struct native_pass *pass = context;
    const struct stack_sample_record *sample = &record->stack_sample;
    if (record->kind == RECORD_STACK_SAMPLE && sample->activity != ACTIVITY_UNKNOWN &&
        sample->tid == sample->origin.pid && sample->origin.time_ns >= pass->load->start_ns &&
        sample->origin.time_ns <= pass->load->end_ns &&
        map_find(&pass->load->processes, catalog_process_key(recording, sample->origin.pid))) {
        pass->cpu_ns += (double)MAX(sample->cpu_ns, 0);
        pass->native_ns += (double)MAX(sample->native_cpu_ns, 0);
    }
    return true;
}

bool thread_load_finish(struct thread_load *load, struct thread_load_pass *pass,
                        const struct selection *selection, struct error *error)
{
    *load = (struct thread_load){.pools = pass->pools, .native_share = NAN};
    for (size_t i = 0; i < pass->recordings.count; i++) {
        const struct recorded_load *own = &pass->recordings.items[i];
        if (own->looked_ns <= 0)
            continue;
        load->processes += own->processes / own->looked_ns;
        load->busy_threads += own->busy_threads / own->looked_ns;
        load->side_threads += own->side_threads / own->looked_ns;
        load->delayed_threads += own->delayed_threads / own->looked_ns;
        load->share_of_span =
            MAX(load->share_of_span, own->looked_ns / (double)(pass->end_ns - pass->start_ns));
    }
    if (load->processes == 0)
        return true;
    struct native_pass native = {pass};
    bool ok = source_visit_profile(selection->source,
                                   (struct profile_request){.wants_every_process = true}, visit,
                                   &native, error);
    if (native.cpu_ns > 0)
        load->native_share = MIN(native.native_ns / native.cpu_ns, 1);
    return ok;
}

void thread_load_free(struct thread_load_pass *pass)
{
    ARRAY_FREE(&pass->recordings);
    map_free(&pass->processes);
}
