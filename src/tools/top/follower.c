#include "tools/top/follower.h"

#include "base/clock.h"
#include "query/input.h"
#include "query/views/diagnosis_records.h"

#define UPDATE_INTERVAL_NS (500 * NS_PER_MS)
#define DIAGNOSIS_INTERVAL_NS (10 * NS_PER_SECOND)
#define START_PATIENCE_NS (2 * NS_PER_SECOND)

enum { PAUSE_PER_COST = 200 };

static int64_t due_after(int64_t least_ns, int64_t cpu_before_ns)
{
    int64_t cost_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_before_ns;
    return clock_monotonic_ns() + MAX(least_ns, PAUSE_PER_COST * cost_ns);
}

static bool explain_absence(const struct follower *follower, struct error *error)
{
    struct job_input input;
    bool is_open = job_input_open(&input, &follower->trace, 1, &SELECT_QUICKLY, error);
    job_input_close(&input);
    return is_open &&
           error_set(error,
                     "%s has no status to show: it is a log, it is from an earlier release, or it "
                     "was copied without its hidden files; feedscope diagnose reads it",
                     follower->trace);
}

bool follower_update(struct follower *follower, struct error *error)
{
    struct job_status *job = &follower->job;
    int64_t cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    int64_t deadline_ns = clock_monotonic_ns() + START_PATIENCE_NS;
    const struct timespec pause = timespec_from_ns(50 * NS_PER_MS);
    bool ok;
    while ((ok = job_status_read(job, follower->trace, error)) && job->recorders.count == 0 &&
           job->starting > 0 && clock_monotonic_ns() < deadline_ns)
        nanosleep(&pause, NULL);
    follower->next_update_ns = due_after(UPDATE_INTERVAL_NS, cpu_ns);
    if (!ok || job->recorders.count == 0)
        return ok && (job->starting > 0
                          ? error_set(error, "the job in %s has not started yet", follower->trace)
                          : explain_absence(follower, error));
    if (job->has_diagnosis) {
        follower->diagnosis.size = 0;
        return true;
    }
    return job_status_set_diagnosis(job, &follower->diagnosis) || error_no_memory(error);
}

bool follower_diagnose(struct follower *follower)
{
    bool is_last = follower->job.running == 0;
    if ((follower->job.has_diagnosis && follower->diagnosis.size == 0 && !is_last) ||
        (is_last ? follower->has_last_diagnosis
                 : clock_monotonic_ns() < follower->next_diagnosis_ns))
        return false;
    follower->has_last_diagnosis = is_last;
    int64_t cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    struct job_input input;
    struct explanation explanation = {0};
    struct error ignored;
    follower->diagnosis.size = 0;
    if (job_input_open(&input, &follower->trace, 1, &SELECT_QUICKLY, &ignored) &&
        job_input_explain(&input, &explanation, 0, &ignored))
        diagnosis_records_put(&follower->diagnosis, &explanation);
    explanation_free(&explanation);
    job_input_close(&input);
    follower->next_diagnosis_ns = due_after(DIAGNOSIS_INTERVAL_NS, cpu_ns);
    return job_status_set_diagnosis(&follower->job, &follower->diagnosis);
}

void follower_free(struct follower *follower)
{
    job_status_free(&follower->job);
    buffer_free(&follower->diagnosis);
}
