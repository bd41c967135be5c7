#include "analysis/loop/wait_cost.h"

#include "analysis/loop/gpu_work.h"
#include "analysis/loop/step_waits.h"
#include "base/units.h"

#include <math.h>
#include <stdio.h>

/* A change to the wait gets a sentence if it is this share of the loop. */
#define NOTABLE_SHARE 0.02

#define TIME(ns) units_seconds((double)(ns) / 1e9).text
#define ADD_REASON(cost, ...) \
    snprintf((cost)->reason + strlen((cost)->reason), \
             sizeof(cost)->reason - strlen((cost)->reason), __VA_ARGS__)

struct cost_pass {
    struct step_waits waits;
    struct gpu_work gpus;
};

static const enum record_kind KINDS[] = {RECORD_MARK,    RECORD_SAMPLE,      RECORD_BATCH,
                                         RECORD_BATCHES, RECORD_DEVICE_WAIT, RECORD_UNKNOWN};

static bool visit(void *context, uint32_t recording, const struct record *record,
                  struct error *error)
{
    struct cost_pass *pass = context;
    return (record->kind == RECORD_SAMPLE ? gpu_work_add(&pass->gpus, recording, &record->sample)
                                          : step_waits_add(&pass->waits, recording, record)) ||
           error_no_memory(error);
}

static bool is_notable(const struct loop_run *run, double ns)
{
    return fabs(ns) >= NOTABLE_SHARE * (double)run->span_ns;
}

static void take_off_hidden(struct wait_cost *cost, const struct loop_run *run,
                            const struct run_waits *waits)
{
    double hidden_ns = fmin(waits->hidden_ns, (double)run->wait_ns);
    cost->ns -= (int64_t)hidden_ns;
    if (is_notable(run, hidden_ns))
        ADD_REASON(cost, "The GPU had work queued for %s%s of the %s wait. ",
                   waits->events_are_sampled ? "about " : "", TIME(hidden_ns), TIME(run->wait_ns));
}

static void add_other_ranks(struct wait_cost *cost, const struct loop_run *run,
                            const struct run_waits *waits)
{
    struct joint_loss loss = rank_steps_loss(&waits->on_devices, true);
    if (loss.steps == 0 || waits->on_hosts.has_holes) {
        loss = rank_steps_loss(&waits->on_hosts, false);
        loss.extra_ns *= (double)cost->ns / (double)MAX(run->wait_ns, 1);
    }
    cost->ns = (int64_t)fmin(fmax((double)cost->ns + loss.extra_ns, 0), (double)run->span_ns);
    if (!is_notable(run, loss.extra_ns))
        return;
    if (loss.extra_ns > 0)
        ADD_REASON(cost, "The %zu ranks keep in step, so each also loses %s to the others' waits",
                   run->trainers, TIME(loss.extra_ns));
    else
        ADD_REASON(cost, "For %s of its wait, a rank would have had to wait for the others anyway",
                   TIME(-loss.extra_ns));
    if (loss.steps < waits->on_hosts.steps / 10 * 9)
        ADD_REASON(cost, " (estimated from %s)", units_plural((uint64_t)loss.steps, "step").text);
    ADD_REASON(cost, ". ");
}

/* The loop cannot gain more than its GPU idled. With several ranks that says nothing, since a GPU
 * that waits for the others in an NCCL kernel counts as busy. */
static void bound_by_gpus(struct wait_cost *cost, const struct loop_run *run, struct run_gpus gpus,
                          bool is_alone)
{
    cost->is_upper_bound = true;
    int64_t idle_ns = MAX(run->span_ns - gpus.busy_ns, 0);
    if (is_alone && gpus.busy_ns != NOT_KNOWN && idle_ns < cost->ns) {
        cost->ns = idle_ns;
        ADD_REASON(cost, "The GPU was busy for %s of the loop, so the wait cost at most the rest. ",
                   units_share((double)(run->span_ns - idle_ns), (double)run->span_ns).text);
    } else if (is_notable(run, (double)cost->ns)) {
        ADD_REASON(cost, "Work that was queued on a GPU may have hidden part of the wait. ");
    }
}

static struct wait_cost cost_of_run(const struct cost_pass *pass, const struct selection *selection,
                                    const struct loop *loop, uint32_t index)
{
    const struct loop_run *run = &loop->runs.items[index];
    const struct run_waits *waits = &pass->waits.runs.items[index];
    struct wait_cost cost = {.ns = run->wait_ns};
    take_off_hidden(&cost, run, waits);
    if (waits->keep_in_step)
        add_other_ranks(&cost, run, waits);
    /* Samples are too far apart to tell the steps in which each rank waited. */
    bool may_be_more = waits->are_ranks && loop->wait_is_sampled;
    if (may_be_more && is_notable(run, (double)run->wait_ns * (double)run->trainers))
        ADD_REASON(&cost, "Ranks that wait in different steps lose more than this. ");
    struct run_gpus gpus = gpu_work_of_run(&pass->gpus, index);
    bool is_alone = run->trainers == 1 && run->lead->setup->properties.world_size <= 1 &&
                    selection->catalog->launched_ranks <= 1 && run->lead->rank <= 0;
    if (gpus.are_used && waits->trainers_with_events == 0 && !may_be_more)
        bound_by_gpus(&cost, run, gpus, is_alone);
    size_t length = strlen(cost.reason);
    cost.reason[length - (length > 0)] = '\0';
    return cost;
}

/* The reason is that of the run whose cost is furthest from its wait. */
static void add_runs_up(struct wait_cost *cost, const struct cost_pass *pass,
                        const struct selection *selection, const struct loop *loop)
{
    int64_t furthest_ns = -1;
    cost->ns = 0;
    for (uint32_t i = 0; i < loop->runs.count; i++) {
        struct wait_cost own = cost_of_run(pass, selection, loop, i);
        int64_t change_ns = llabs(own.ns - loop->runs.items[i].wait_ns);
        cost->ns = add_capped(cost->ns, own.ns);
        cost->is_upper_bound |= own.is_upper_bound;
        if (own.reason[0] && change_ns > furthest_ns) {
            furthest_ns = change_ns;
            const char *prefix = loop->runs.count > 1 ? "In one run: " : "";
            snprintf(cost->reason, sizeof cost->reason, "%s%.240s", prefix, own.reason);
        }
    }
}

bool wait_cost_compute(struct wait_cost *cost, const struct selection *selection,
                       const struct loop *loop, struct error *error)
{
    *cost = (struct wait_cost){.ns = loop->wait_ns};
    if (loop->wait_ns == NOT_KNOWN || loop->span_ns <= 0)
        return true;
    struct cost_pass pass = {.gpus.loop = loop};
    bool ok = (step_waits_start(&pass.waits, loop, selection->catalog) || error_no_memory(error)) &&
              source_visit_kinds(selection->source, KINDS, visit, &pass, error) &&
              (step_waits_finish(&pass.waits) || error_no_memory(error));
    if (ok)
        add_runs_up(cost, &pass, selection, loop);
    step_waits_free(&pass.waits);
    gpu_work_free(&pass.gpus);
    return ok;
}
