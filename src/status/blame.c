#include "status/blame.h"

#include "base/clock.h"
#include "base/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

/* The last status of a job that was killed still tells of its stall. */
static int64_t state_of(const struct job_status *job, const struct trainer_status *trainer)
{
    return trainer->recorder->is_silent && job->running > 0 ? TRAINER_HAS_ENDED
                                                            : trainer->record.state;
}

/* Of equals, the one that is furthest behind holds up the others. */
static bool is_worse(const struct job_status *job, const struct trainer_status *trainer,
                     const struct trainer_status *other)
{
    if (!other || state_of(job, trainer) != state_of(job, other))
        return !other || state_of(job, trainer) > state_of(job, other);
    return trainer->record.steps[SPAN_RUN] < other->record.steps[SPAN_RUN];
}

static void describe(struct blame *blame, const struct job_status *job)
{
    const struct trainer_status *culprit = blame->culprit;
    char who[64] = "", what[800], others[96] = "";
    uint64_t waiting = 0;
    for (size_t i = 0; i < job->trainers.count; i++)
        waiting += &job->trainers.items[i] != culprit &&
                   job->trainers.items[i].record.cause == STALL_IN_COLLECTIVE;
    if (culprit->recorder->is_silent && job->running > 0)
        snprintf(what, sizeof what, "Its recorder on %.200s has stopped reporting.",
                 culprit->recorder->status.host);
    else
        snprintf(what, sizeof what, "%s", culprit->record.stall);
    if (job->trainers.count > 1 && culprit->record.rank >= 0) {
        snprintf(who, sizeof who, "Rank %" PRId64 ": ", culprit->record.rank);
        what[0] = (char)tolower((unsigned char)what[0]);
    }
    if (waiting > 0)
        snprintf(others, sizeof others, " %.40s %s in a collective%s.",
                 units_plural(waiting, "other rank").text, waiting > 1 ? "wait" : "waits",
                 blame->cause == STALL_IN_COLLECTIVE ? " too" : "");
    snprintf(blame->description, sizeof blame->description, "%s%s%s", who, what, others);
    snprintf(blame->notice, sizeof blame->notice, "No batch for %.40s. %s",
             units_seconds(seconds_from_ns(blame->witness->record.since_batch_ns)).text,
             blame->description);
}

void blame_find(struct blame *blame, const struct job_status *job)
{
    const struct trainer_status *stalled = NULL, *ended = NULL;
    bool any_works = false;
    for (size_t i = 0; i < job->trainers.count; i++) {
        const struct trainer_status *trainer = &job->trainers.items[i];
        int64_t state = state_of(job, trainer);
        const struct trainer_status **worst = state == TRAINER_HAS_ENDED ? &ended : &stalled;
        if (state <= TRAINER_IS_BUSY)
            any_works = true;
        else if (is_worse(job, trainer, *worst))
            *worst = trainer;
    }
    *blame = (struct blame){0};
    /* Ranks rightly wait while one of them validates or saves. */
    if (!stalled || (any_works && stalled->record.state != TRAINER_IS_STARVED))
        return;
    blame->witness = stalled;
    blame->culprit = ended && stalled->record.state == TRAINER_IN_COLLECTIVE ? ended : stalled;
    blame->cause = blame->culprit == ended ? STALL_RANK_ENDED : stalled->record.cause;
    describe(blame, job);
}
