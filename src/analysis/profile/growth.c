#include "analysis/profile/growth.h"

#include "base/clock.h"

#include <math.h>

/* A launcher takes a moment to end after its child was killed. */
#define ENDING_NS (5 * NS_PER_SECOND)

struct memory_pass {
    struct memory_course course;
    size_t samples;
    double earlier_peaks[5];
    double least_before_peak; /* in the last part, if memory peaked there */
};

struct pass {
    struct growth *growth;
    const struct code_profile *profile;
    const struct loop_loader *lead;
    size_t lead_pass;
    int64_t last_step_ns;
    int64_t end_ns; /* of the recording */
    struct memory_pass heap, resident;
};

static size_t part_of(int64_t ns, int64_t start_ns, int64_t end_ns)
{
    double share = ((double)ns - (double)start_ns) / MAX((double)end_ns - (double)start_ns, 1);
    return (size_t)MIN(MAX(share * (double)GROWTH_PARTS, 0), GROWTH_PARTS - 1);
}

static void add_memory(struct memory_pass *pass, const struct code_profile *profile,
                       const struct sample_record *sample)
{
    struct memory_course *course = &pass->course;
    double bytes = (double)sample->value;
    double *earlier = &pass->earlier_peaks[pass->samples++ % COUNT_OF(pass->earlier_peaks)];
    course->last_rise_bytes = *earlier > 0 ? bytes - *earlier : 0;
    *earlier = MAX(course->peak_bytes, bytes);
    course->peak_bytes = MAX(course->peak_bytes, bytes);
    if (sample->end_ns <= profile->start_ns || course->start_bytes == 0)
        course->start_bytes = bytes;
    if (part_of(sample->end_ns, profile->start_ns, profile->end_ns) == GROWTH_PARTS - 1)
        course->recent_bytes = MAX(course->recent_bytes, bytes);
    if (sample->end_ns < profile->start_ns || sample->end_ns > profile->end_ns)
        return;
    double *least =
        &course->least_bytes[part_of(sample->end_ns, profile->start_ns, profile->end_ns)];
    *least = *least == 0 ? bytes : MIN(*least, bytes);
    if (bytes == course->peak_bytes)
        pass->least_before_peak = course->least_bytes[GROWTH_PARTS - 1];
}

/* A step lasts until the next of its pass. `ns` is when the last of these began. */
static void add_steps(struct pass *pass, int64_t ns, int64_t steps)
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
        pass->growth->steps[part] += (double)steps;
    }
    pass->last_step_ns = ns;
}

static void add_sample(struct pass *pass, const struct sample_record *sample)
{
    if (sample->metric == METRIC_OUT_OF_MEMORY_KILLS)
        pass->growth->ended_with_memory_kill |= sample->end_ns >= pass->end_ns - ENDING_NS;
    else if (sample->metric == METRIC_PROCESS_HEAP_BYTES && sample->pid == pass->profile->pid)
        add_memory(&pass->heap, pass->profile, sample);
    else if (sample->metric == METRIC_PROCESS_RESIDENT_BYTES && sample->pid == pass->profile->pid)
        add_memory(&pass->resident, pass->profile, sample);
}

static const enum record_kind KINDS[] = {RECORD_MARK, RECORD_SAMPLE, RECORD_BATCH, RECORD_BATCHES,
                                         RECORD_UNKNOWN};

static bool visit(void *context, uint32_t recording, const struct record *record,
                  struct error *error)
{
    struct pass *pass = context;
    (void)error;
    if (recording != pass->profile->recording)
        return true;
    if (record->kind == RECORD_SAMPLE && record->sample.value > 0)
        add_sample(pass, &record->sample);
    else if (record->kind == RECORD_BATCH && pass->lead && record->origin.pid == pass->lead->pid &&
             record->origin.tid == pass->lead->tid)
        add_steps(pass, record->origin.time_ns, 1);
    else if (record->kind == RECORD_BATCHES && record->batches.count > 0 && pass->lead &&
             record->origin.pid == pass->lead->pid && record->origin.tid == pass->lead->tid)
        add_steps(pass, record->origin.time_ns + record->batches.last_request_ns,
                  record->batches.count);
    return true;
}

static struct memory_course course_of(const struct memory_pass *pass)
{
    struct memory_course course = pass->course;
    /* What a job has kept is freed as it returns from its main function. */
    if (pass->least_before_peak > 0)
        course.least_bytes[GROWTH_PARTS - 1] = pass->least_before_peak;
    return course;
}

/* The most that mapped files other than code can add to the resident memory. */
static double mapped_bytes(const struct selection *selection)
{
    double bytes = 0;
    for (size_t i = 0; i < selection->catalog->files.count; i++) {
        const struct catalog_file *file = &selection->catalog->files.items[i];
        if (file->flags & FILE_MAPPED && selection->categories[i] != CATEGORY_CODE)
            bytes += file->size_bytes >= 0 ? (double)file->size_bytes : INFINITY;
    }
    return bytes;
}

bool growth_compute(struct growth *growth, const struct selection *selection,
                    const struct code_profile *profile, const struct loop *loop,
                    struct error *error)
{
    *growth = (struct growth){0};
    if (profile->pid == 0)
        return true;
    struct pass pass = {growth, profile, loop->lead, .last_step_ns = -1,
                        .end_ns = selection->catalog->recordings.items[profile->recording].end_ns};
    if (!source_visit_kinds(selection->source, KINDS, visit, &pass, error))
        return false;
    /* Resident memory says something only if mapped files cannot explain much of its rise. A trace
     * that has no samples of the heap then has no figure at all. */
    struct memory_course heap = course_of(&pass.heap), resident = course_of(&pass.resident);
    bool is_telling = mapped_bytes(selection) <= (resident.peak_bytes - resident.start_bytes) / 10;
    growth->charged = is_telling ? resident : heap;
    growth->memory = pass.heap.samples > 0 ? heap : growth->charged;
    for (size_t i = 0; i < GROWTH_PARTS; i++)
        growth->step_ns[i] /= MAX(growth->steps[i], 1);
    return true;
}
