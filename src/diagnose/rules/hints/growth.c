/* Findings on memory and on steps that grow. */
#include "diagnose/profile_time.h"

#include "base/path.h"

#define LEAK_BYTES (64.0 * MIB)
#define DAY_SECONDS 86400.0

enum { LEAST_STEPS_IN_PART = 3 };

static const char *busiest_site(const struct facts *facts)
{
    return facts->profile->lines.count > 0 ? facts->profile->lines.items[0].site : "";
}

/* Memory that rises while a framework computes is kept by mistake. Otherwise it is being filled. */
static bool is_computing(const struct facts *facts)
{
    uint32_t frameworks = FRAME_TENSORFLOW | FRAME_TORCH;
    return PROFILE_TIME(facts, .any = frameworks, .none = FRAMES_OF_READING).ns >=
           facts->profile->work_ns / 3;
}

/* A stage that holds many samples in memory by design. Its loader may never have given a batch. */
static const struct stage_record *find_buffer(const struct facts *facts)
{
    enum { LARGE_BUFFER = 1000 };
    bool is_filling = facts->profile->last.classes & FRAME_FETCHING;
    for (size_t i = 0; i < facts->loop->loaders.count; i++) {
        const struct loop_loader *loader = &facts->loop->loaders.items[i];
        for (const struct stage_record *stage = NULL; (stage = loop_next_stage(loader, stage));)
            if ((stage->is_in_memory == 1 && loader->passes.count <= 2) ||
                (loader->steps == 0 && (is_filling || !facts->lead) &&
                 stage->kind == STAGE_SHUFFLE && stage->buffer >= LARGE_BUFFER))
                return stage;
    }
    return NULL;
}

bool rule_full_buffer(const struct facts *facts, struct finding *finding)
{
    const struct stage_record *stage = find_buffer(facts);
    if (!stage || !memory_ran_out(facts))
        return false;
    bool is_cache = stage->kind == STAGE_CACHE;
    EVIDENCE(finding, "The pipeline was filling its %s.", is_cache ? "cache" : "shuffle buffer");
    finding_blame_memory(facts, finding);
    finding_fix_at(finding, stage->site,
                   is_cache ? "Give cache() a file name, or put it before the stages that enlarge "
                              "the samples."
                            : "Shuffle before the samples are decoded, or use a smaller buffer.");
    return true;
}

/* A job that collects its outputs grows too. That is a problem only if the limit is in reach: the
 * job has used half of it, or was stopped early and would have met it within a day. */
static void judge_room_left(const struct facts *facts, struct finding *finding, double rate)
{
    double limit = (double)facts->job->resources.memory_limit_bytes;
    double peak = facts->job->growth.charged.peak_bytes;
    double seconds_left = MAX(limit - peak, 0) / rate;
    bool has_finished =
        facts->catalog->recordings.items[facts->profile->recording].end.exit_code == 0;
    if (limit <= 0 || (peak < limit / 2 && (has_finished || seconds_left > DAY_SECONDS)))
        finding->severity = SEVERITY_INFO;
    size_t length = strlen(finding->evidence);
    if (limit > 0)
        snprintf(finding->evidence + length, sizeof finding->evidence - length,
                 " At that rate it would reach its limit of %s in another %s.", BYTES(limit),
                 units_seconds(seconds_left).text);
}

bool rule_growing_memory(const struct facts *facts, struct finding *finding)
{
    double rise = memory_steady_rise(facts);
    /* A graph takes memory as it is built, which the rules on graphs explain. */
    bool is_building = PROFILE_TIME(facts, .any = FRAME_TRACING).ns >= facts->profile->work_ns / 3;
    bool repeats = PROFILE_TIME(facts, .in_loop = true).ns >= facts->profile->work_ns / 2 ||
                   facts->loop->steps >= (int64_t)LEAST_STEPS_IN_PART * GROWTH_PARTS;
    if (rise < MAX(LEAK_BYTES, facts->job->growth.memory.start_bytes / 10) ||
        !is_computing(facts) || is_building || !repeats || find_buffer(facts))
        return false;
    double rate =
        rise * (double)GROWTH_PARTS / (GROWTH_PARTS - 2) / (facts->profile->work_ns / 1e9);
    EVIDENCE(finding, "Memory rose throughout %s of work, by %s a second.",
             TIME(facts->profile->work_ns), BYTES(MIN(rate, 1e18)));
    finding_blame_memory(facts, finding);
    if (!memory_ran_out(facts))
        judge_room_left(facts, finding, rate);
    finding_fix_at(finding, busiest_site(facts),
                   "Look in the loop around this line for what each iteration keeps: tensors added "
                   "to a list or a sum without float() or detach(), a persistent tape, or models "
                   "made without keras.backend.clear_session().");
    return true;
}

bool rule_all_at_once(const struct facts *facts, struct finding *finding)
{
    const struct code_profile *profile = facts->profile;
    const struct growth *growth = &facts->job->growth;
    if (model_takes_everything(facts, finding)) {
        const struct profile_stack *call = PROFILE_TIME(facts, .any = FRAMES_OF_MODEL).busiest;
        finding_fix_at(finding, call && !memory_ran_out(facts) ? call->site : profile->last.site,
                       "Call the model on slices of the data, as predict(x, batch_size=...) does.");
        return true;
    }
    if (!memory_is_strained(facts))
        return false;
    double taken = growth->memory.peak_bytes - growth->memory.start_bytes;
    uint32_t models = FRAMES_OF_MODEL | FRAME_MAKING_MODEL;
    bool died_preparing =
        memory_ran_out(facts) && profile->last.site && !find_buffer(facts) &&
        (!(profile->last.classes & models) || (profile->last.classes & FRAME_MAKING_INPUT)) &&
        !(is_computing(facts) && memory_steady_rise(facts) > 0 &&
          (profile->last.loops > 0 || profile_time_on_models(facts) > 0));
    if ((double)profile->arrays.bytes >= MAX(taken / 4, 128.0 * MIB))
        EVIDENCE(finding, "The job held all its %s in memory, as %s of arrays.",
                 COUNT(profile->arrays.rows, "sample"), BYTES(profile->arrays.bytes));
    else if (died_preparing)
        EVIDENCE(finding, "When it ended, the job was working on its data, outside any model.");
    else
        return false;
    finding_blame_memory(facts, finding);
    /* Data that fits is best kept in memory. */
    if (!memory_ran_out(facts) && taken < 1024.0 * MIB &&
        growth->memory.peak_bytes * 2 < (double)facts->job->resources.memory_limit_bytes)
        finding->severity = SEVERITY_INFO;
    finding_fix_at(finding, died_preparing ? profile->last.site : profile->arrays.site,
                   "Load and prepare one batch at a time, with tf.data, a generator or a "
                   "DataLoader.");
    return true;
}

/* It comes after the rules that can name a cause. */
bool rule_out_of_memory(const struct facts *facts, struct finding *finding)
{
    const struct diagnosis *diagnosis = &facts->job->diagnosis;
    for (size_t i = 0; i < diagnosis->findings.count; i++)
        if (diagnosis->findings.items[i].severity == SEVERITY_ERROR &&
            diagnosis->findings.items[i].root_cause)
            return false;
    if (!memory_ran_out(facts))
        return false;
    EVIDENCE(finding, "No single layer, batch or buffer explains it.");
    finding_blame_memory(facts, finding);
    finding_fix_at(finding, facts->profile->last.site,
                   "This is the last place where the job was seen. Try smaller batches or inputs, "
                   "or more memory.");
    return true;
}

bool rule_growing_steps(const struct facts *facts, struct finding *finding)
{
    const struct growth *growth = &facts->job->growth;
    /* The first part has the warm-up, so it may be slower than the second. */
    double first_ns = MIN(growth->step_ns[1], growth->steps[0] > 0 ? growth->step_ns[0] : 1e18);
    double last_ns = growth->step_ns[GROWTH_PARTS - 1];
    double lost_ns = 0;
    for (size_t i = 1; i < GROWTH_PARTS; i++) {
        if (growth->steps[i] < (double)LEAST_STEPS_IN_PART ||
            (i > 1 && growth->step_ns[i] < 1.03 * growth->step_ns[i - 1]))
            return false;
        lost_ns += (growth->step_ns[i] - first_ns) * growth->steps[i];
    }
    if (last_ns < 2 * first_ns)
        return false;
    EVIDENCE(finding, "A step took %s early in the loop, and rose steadily to %s.", TIME(first_ns),
             TIME(last_ns));
    finding_fix_at(finding, facts->profile->lines.count ? busiest_site(facts) : facts_site(facts),
                   "Look for something that each step adds to and then iterates over: a list, a "
                   "graph, a dataset built on the last one, or a history that is never detached.");
    return finding_cost_of_code(facts, finding, lost_ns);
}
