#include "diagnose/profile_time.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>

/* Samples are few in a short job, and every script has some start-up, so these are above the
 * thresholds for a measured wait. */
#define WARNING_SHARE 0.25
#define WARNING_NS (500.0 * NS_PER_MS)
#define NOTE_SHARE 0.1
#define NOTE_NS (250.0 * NS_PER_MS)
#define NEAR_LIMIT_SHARE 0.9
#define STRAIN_BYTES (400.0 * MIB)

static bool is_chosen(const struct profile_stack *stack, const struct stack_choice *choice)
{
    return (!choice->any || (stack->classes & choice->any)) &&
           (stack->classes & choice->all) == choice->all && !(stack->classes & choice->none) &&
           (!choice->in_loop || stack->loops > 0 || (stack->classes & FRAME_MAPPING)) &&
           (choice->with_side_threads || !stack->is_side) && stack->rows >= choice->least_rows &&
           (!choice->most_rows || stack->rows <= choice->most_rows) &&
           (!choice->site || stack->site == choice->site) &&
           (!choice->loop || stack->loop == choice->loop) &&
           (!choice->callee || stack->callee == choice->callee);
}

void profile_time_add(struct profile_time *spent, const struct profile_stack *stack)
{
    spent->first_ns = spent->ns > 0 ? MIN(spent->first_ns, stack->first_ns) : stack->first_ns;
    spent->last_ns = MAX(spent->last_ns, stack->last_ns);
    spent->ns += stack->ns;
    spent->python_ns += stack->python_ns;
    spent->framework_ns +=
        stack->classes & (FRAME_TENSORFLOW | FRAME_TORCH | FRAME_JAX) ? stack->ns : 0;
    if (stack->ns > (spent->busiest ? spent->busiest->ns : 0))
        spent->busiest = stack;
}

struct profile_time profile_time_of(const struct facts *facts, const struct stack_choice *choice)
{
    struct profile_time spent = {0};
    for (size_t i = 0; i < facts->profile->stacks.count; i++)
        if (is_chosen(&facts->profile->stacks.items[i], choice))
            profile_time_add(&spent, &facts->profile->stacks.items[i]);
    return spent;
}

void profile_site_calling(const struct profile_stack *stack, const char *patterns, char *site,
                          size_t size)
{
    *site = '\0';
    for (size_t i = stack->frames.count; i-- > 0;) {
        const struct frame *frame = stack->frames.items[i];
        if (frames_match((struct frame_list){stack->frames.items + i, 1}, patterns))
            return;
        if (frame->owner == OWNER_JOB)
            snprintf(site, size, "%s:%" PRId64, frame->file, frame->line);
    }
}

double profile_time_on_models(const struct facts *facts)
{
    uint32_t others = FRAME_TRACING | FRAME_FETCHING | FRAME_MAKING_INPUT | FRAME_MAKING_MODEL;
    double ns = PROFILE_TIME(facts, .any = FRAMES_OF_MODEL, .none = others).ns;
    /* Keras may wait inside its graph, where no stack shows it. */
    double hidden_wait_ns = facts->wait_ns - PROFILE_TIME(facts, .any = FRAME_FETCHING).ns;
    return MAX(ns - (facts->loader->runs_loop == 1 ? MAX(hidden_wait_ns, 0) : 0), 0);
}

bool profile_time_shows_training(const struct facts *facts)
{
    for (size_t i = 0; i < facts->profile->traces.count; i++)
        if (facts->profile->traces.items[i].updates_variables)
            return true;
    return PROFILE_TIME(facts, .any = FRAME_GRADIENTS).ns > 0;
}

static bool cost(const struct facts *facts, struct finding *finding, double lost_ns, double doubt,
                 double run_ns)
{
    double work_ns = facts->profile->work_ns > 0 ? facts->profile->work_ns : facts->span_ns;
    finding->lost_ns =
        (int64_t)MIN(MIN(MAX(lost_ns, 0), work_ns), (double)facts->job->summary.job_ns);
    /* Where other work keeps the job from the cores, everything in it takes longer. */
    const struct resources *resources = &facts->job->resources;
    double stretch =
        facts->crowded_ns > 0 && resources->cores_used > 0 && facts->profile->cpu_ns > 0
            ? MIN(1 + resources->threads_delayed / resources->cores_used,
                  work_ns / facts->profile->cpu_ns)
            : 1;
    bool is_much =
        lost_ns >= WARNING_SHARE * MIN(work_ns, run_ns) && lost_ns >= doubt * stretch * WARNING_NS;
    finding->severity = is_much ? SEVERITY_WARNING : SEVERITY_INFO;
    return lost_ns >= NOTE_SHARE * MIN(work_ns, run_ns) && lost_ns >= NOTE_NS;
}

bool finding_cost_of_code(const struct facts *facts, struct finding *finding, double lost_ns)
{
    return cost(facts, finding, lost_ns, 1, INFINITY);
}

bool finding_cost_with_doubt(const struct facts *facts, struct finding *finding, double lost_ns)
{
    return cost(facts, finding, lost_ns, 2, INFINITY);
}

bool finding_cost_of_input(const struct facts *facts, struct finding *finding, double lost_ns)
{
    return cost(facts, finding, lost_ns, 1, facts->wait_ns >= lost_ns ? facts->span_ns : INFINITY);
}

/* Memory goes on rising between the last sample and the kill, so its latest rise is added. A job
 * whose memory had stopped rising was killed for another reason, such as a time limit. */
static bool was_reaching_limit(const struct facts *facts)
{
    const struct memory_course *memory = &facts->job->growth.charged;
    double limit = (double)facts->job->resources.memory_limit_bytes;
    double earlier = MAX(memory->least_bytes[GROWTH_PARTS / 2], memory->start_bytes);
    bool is_rising = memory->recent_bytes >= memory->peak_bytes &&
                     MAX(memory->recent_bytes - earlier, memory->last_rise_bytes) >= limit / 100;
    return limit > 0 && is_rising &&
           memory->recent_bytes + memory->last_rise_bytes >= NEAR_LIMIT_SHARE * limit;
}

bool memory_ran_out(const struct facts *facts)
{
    const struct code_profile *profile = facts->profile;
    if (profile->work_ns == 0 || profile->raised_memory_error)
        return profile->raised_memory_error;
    /* A shell gives the signal as a status. */
    const struct end_record *end = &facts->catalog->recordings.items[profile->recording].end;
    return (end->signal == SIGKILL || end->exit_code == 128 + SIGKILL) &&
           (facts->job->growth.ended_with_memory_kill || was_reaching_limit(facts));
}

bool memory_is_strained(const struct facts *facts)
{
    const struct growth *growth = &facts->job->growth;
    double taken = growth->memory.peak_bytes - growth->memory.start_bytes;
    return memory_ran_out(facts) ||
           (taken >= STRAIN_BYTES && taken >= growth->memory.start_bytes / 2);
}

double memory_steady_rise(const struct facts *facts)
{
    const double *least = facts->job->growth.memory.least_bytes;
    double rise = least[GROWTH_PARTS - 1] - least[1];
    for (size_t i = 2; i < GROWTH_PARTS; i++)
        if (least[i - 1] == 0 || least[i] - least[i - 1] < rise / (GROWTH_PARTS - 2) / 4)
            return 0;
    return MAX(rise, 0);
}

void finding_blame_memory(const struct facts *facts, struct finding *finding)
{
    const struct growth *growth = &facts->job->growth;
    bool ran_out = memory_ran_out(facts);
    size_t length = strlen(finding->evidence);
    if (growth->memory.peak_bytes > 0)
        snprintf(finding->evidence + length, sizeof finding->evidence - length,
                 " Its memory went from %s to %s.", BYTES(growth->memory.start_bytes),
                 BYTES(growth->memory.peak_bytes));
    length = strlen(finding->evidence);
    char *end = finding->evidence + length;
    size_t room = sizeof finding->evidence - length;
    if (facts->profile->raised_memory_error)
        snprintf(end, room, " It ran out of memory.");
    else if (ran_out && growth->ended_with_memory_kill)
        snprintf(end, room, " The kernel killed it for lack of memory.");
    else if (ran_out)
        snprintf(end, room, " It was killed as it neared its limit of %s.",
                 BYTES(facts->job->resources.memory_limit_bytes));
    finding->severity = ran_out ? SEVERITY_ERROR : SEVERITY_WARNING;
}
