#include "analysis/loop/trainers.h"

#include "analysis/loop/steppers.h"

static struct stepper *stepper_of(struct stepper *steppers, struct process_logs *logs,
                                  const struct loop_loader *loader)
{
    return &steppers[process_logs_find(logs, loader->recording, loader->pid) - logs->list.items];
}

/* The stepper with the most steps, or NULL. Of equals, it is the one whose loader came first. */
static const struct stepper *find_lead(const struct loop *loop, struct stepper *steppers,
                                       struct process_logs *logs)
{
    const struct stepper *lead = NULL;
    for (size_t i = 0; i < loop->loaders.count; i++) {
        const struct stepper *stepper = stepper_of(steppers, logs, &loop->loaders.items[i]);
        if (stepper->best == &loop->loaders.items[i] && stepper_trains_rather_than(stepper, lead))
            lead = stepper;
    }
    return lead;
}

static bool add_to_run(struct loop *loop, struct stepper *steppers, struct process_logs *logs,
                       const struct run_member *member)
{
    if (!ARRAY_EXTEND(&loop->runs, (size_t)member->run + 1))
        return false;
    const struct stepper *stepper = &steppers[member->id];
    struct loop_run *run = &loop->runs.items[member->run];
    if (run->trainers++ == 0)
        *run = (struct loop_run){
            .trainers = 1, .launch_ns = member->start_ns, .start_ns = stepper->start_ns};
    stepper->best->is_training = true;
    stepper->best->run = member->run;
    stepper->best->process = (struct process_figures){stepper->steps, stepper->wait_ns,
                                                      stepper->start_ns, stepper->span_ns};
    if (!run->lead || stepper->best == loop->lead ||
        stepper_trains_rather_than(stepper, stepper_of(steppers, logs, run->lead))) {
        run->lead = stepper->best;
        run->steps = stepper->steps;
    }
    run->most_passes = MAX(run->most_passes, stepper->best->passes.count);
    run->start_ns = MIN(run->start_ns, stepper->start_ns);
    run->end_ns = MAX(run->end_ns, stepper->end_ns);
    loop_add_wait(&run->span_ns, stepper->span_ns);
    loop_add_wait(&run->wait_ns, stepper->wait_ns);
    loop_add_wait(&run->evaluation_wait_ns, stepper->evaluation_wait_ns);
    loop->wait_is_sampled |= stepper->wait_is_sampled;
    loop->unknown_reason = loop->unknown_reason ?: stepper->reason;
    return true;
}

static int32_t *count_ranks(const struct catalog *catalog, struct process_logs *logs)
{
    int32_t *counts = calloc(logs->list.count + 1, sizeof *counts);
    for (size_t i = 0; counts && i < catalog->processes.count; i++) {
        const struct catalog_process *process = &catalog->processes.items[i];
        const struct process_log *log = process_logs_find(logs, process->recording, process->pid);
        if (log)
            counts[log - logs->list.items] = process->rank_count;
    }
    return counts;
}

/* A process that only evaluates, in a job where another one trains, is in no run. */
static bool make_runs(struct loop *loop, struct stepper *steppers, struct process_logs *logs,
                      const struct catalog *catalog)
{
    int32_t *rank_counts = count_ranks(catalog, logs);
    struct run_member *members = calloc(logs->list.count + 1, sizeof *members);
    size_t count = 0;
    for (size_t i = 0; members && rank_counts && i < loop->loaders.count; i++) {
        const struct loop_loader *loader = &loop->loaders.items[i];
        const struct stepper *stepper = stepper_of(steppers, logs, loader);
        size_t id = (size_t)(stepper - steppers);
        if (stepper->best == loader && loader->is_apart == loop->lead->is_apart)
            members[count++] = (struct run_member){id, logs->list.items[id].first_record_ns,
                                                   stepper->end_ns, loader->rank, rank_counts[id]};
    }
    bool ok = members && rank_counts && runs_assign(members, count);
    for (size_t i = 0; ok && i < count; i++)
        ok = add_to_run(loop, steppers, logs, &members[i]);
    free(members);
    free(rank_counts);
    return ok;
}

static int64_t mean_of(int64_t sum_ns, size_t count)
{
    return sum_ns >= 0 ? sum_ns / (int64_t)count : NOT_KNOWN;
}

static void add_runs_up(struct loop *loop)
{
    loop->steps = loop->span_ns = loop->wait_ns = loop->lead ? 0 : NOT_KNOWN;
    loop->evaluation_wait_ns = loop->wait_ns;
    for (size_t i = 0; i < loop->runs.count; i++) {
        struct loop_run *run = &loop->runs.items[i];
        run->span_ns = mean_of(run->span_ns, run->trainers);
        run->wait_ns = MIN(mean_of(run->wait_ns, run->trainers), run->span_ns);
        run->evaluation_wait_ns =
            MIN(mean_of(run->evaluation_wait_ns, run->trainers), run->wait_ns);
        loop_add_wait(&loop->steps, run->steps);
        loop_add_wait(&loop->span_ns, run->span_ns);
        loop_add_wait(&loop->wait_ns, run->wait_ns);
        loop_add_wait(&loop->evaluation_wait_ns, run->evaluation_wait_ns);
    }
    loop->trainers = loop->lead ? loop->runs.items[loop->lead->run].trainers : 0;
}

bool trainers_find(struct loop *loop, const struct catalog *catalog, struct process_logs *logs)
{
    struct stepper *steppers = steppers_find(loop, logs);
    if (!steppers)
        return false;
    for (size_t i = 0; i < loop->loaders.count; i++)
        loop->loaders.items[i].run = NO_RUN;
    const struct stepper *lead = find_lead(loop, steppers, logs);
    loop->lead = lead ? lead->best : NULL;
    bool ok = !lead || make_runs(loop, steppers, logs, catalog);
    for (size_t i = 0; ok && i < loop->loaders.count; i++) {
        struct loop_loader *loader = &loop->loaders.items[i];
        const struct stepper *stepper = stepper_of(steppers, logs, loader);
        loader->run = stepper->best ? stepper->best->run : NO_RUN;
        loader->is_waited_for &= loader->run != NO_RUN;
    }
    if (ok)
        add_runs_up(loop);
    free(steppers);
    return ok;
}
