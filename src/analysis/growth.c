#include "analysis/growth.h"

struct pass {
    struct growth *growth;
    const struct code *code;
    const struct loop_loader *lead;
    size_t lead_pass;
    int64_t last_step_ns;
    size_t samples;
    double earlier_peaks[5];
    double least_before_peak; /* in the last part, if memory peaked there */
};

static size_t part_of(int64_t ns, int64_t start_ns, int64_t end_ns)
{
    double share = ((double)ns - (double)start_ns) / MAX((double)end_ns - (double)start_ns, 1);
    return (size_t)MIN(MAX(share * (double)GROWTH_PARTS, 0), GROWTH_PARTS - 1);
}

static void add_memory(struct pass *pass, const struct sample_record *sample)
{
    struct growth *growth = pass->growth;
    const struct code *code = pass->code;
    double bytes = (double)sample->value;
    double *earlier = &pass->earlier_peaks[pass->samples++ % COUNT_OF(pass->earlier_peaks)];
    growth->last_rise_bytes = *earlier > 0 ? bytes - *earlier : 0;
    *earlier = MAX(growth->peak_bytes, bytes);
    growth->peak_bytes = MAX(growth->peak_bytes, bytes);
    if (sample->end_ns <= code->start_ns || growth->start_bytes == 0)
        growth->start_bytes = bytes;
    if (part_of(sample->end_ns, code->start_ns, code->end_ns) == GROWTH_PARTS - 1)
        growth->recent_bytes = MAX(growth->recent_bytes, bytes);
    if (sample->end_ns < code->start_ns || sample->end_ns > code->end_ns)
        return;
    double *least = &growth->least_bytes[part_of(sample->end_ns, code->start_ns, code->end_ns)];
    *least = *least == 0 ? bytes : MIN(*least, bytes);
    if (bytes == growth->peak_bytes)
        pass->least_before_peak = growth->least_bytes[GROWTH_PARTS - 1];
}

/* A step lasts until the next of its pass. */
static void add_step(struct pass *pass, int64_t ns)
{
    const struct loop_pass *passes = pass->lead->passes.items;
    size_t count = pass->lead->passes.count;
    while (pass->lead_pass + 1 < count && ns > passes[pass->lead_pass].end_ns)
        pass->lead_pass++;
    const struct loop_pass *current = &passes[pass->lead_pass];
    if (ns < current->first_batch_ns || ns > current->end_ns)
        return;
    if (pass->last_step_ns >= current->first_batch_ns) {
        size_t part = part_of(ns, passes[0].start_ns, passes[count - 1].end_ns);
        pass->growth->step_ns[part] += (double)ns - (double)pass->last_step_ns;
        pass->growth->steps[part]++;
    }
    pass->last_step_ns = ns;
}

static bool visit(void *context, uint32_t recording, const struct record *record,
                  struct error *error)
{
    struct pass *pass = context;
    (void)error;
    if (recording != pass->code->recording)
        return true;
    if (record->kind == RECORD_SAMPLE && record->sample.pid == pass->code->pid &&
        record->sample.metric == METRIC_PROCESS_RESIDENT_BYTES && record->sample.value > 0)
        add_memory(pass, &record->sample);
    else if (record->kind == RECORD_MARK && record->mark.kind == MARK_STEP && pass->lead &&
             record->mark.pid == pass->lead->pid && record->mark.tid == pass->lead->tid)
        add_step(pass, record->mark.start_ns);
    return true;
}

bool growth_compute(struct growth *growth, const struct selection *selection,
                    const struct code *code, const struct loop *loop, struct error *error)
{
    *growth = (struct growth){0};
    struct pass pass = {growth, code, loop->lead, .last_step_ns = -1};
    if (code->pid != 0 && !source_visit_timed_records(selection->source, visit, &pass, error))
        return false;
    /* What a job has kept is freed as it returns from its main function. */
    if (pass.least_before_peak > 0)
        growth->least_bytes[GROWTH_PARTS - 1] = pass.least_before_peak;
    for (size_t i = 0; i < GROWTH_PARTS; i++)
        growth->step_ns[i] /= MAX(growth->steps[i], 1);
    return true;
}
