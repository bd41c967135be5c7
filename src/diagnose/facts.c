#include "diagnose/claims.h"

static void gather_wait(struct facts *facts)
{
    const struct account *account = facts->account;
    const struct call_share *calls = &facts->job->calls;
    facts->wait_ns = (double)facts->loop->wait_ns;
    if (facts->wait_ns > 0 && facts->job->cost.ns >= 0)
        facts->cost_per_wait = (double)facts->job->cost.ns / facts->wait_ns;
    memcpy(facts->part_ns, account->training_ns, sizeof facts->part_ns);
    facts->part_ns[PART_STARTUP] -= account->first_startup_ns;
    facts->storage_ns = facts_time_in(facts, KINDS_OF_READING);
    facts->preprocessing_ns = facts_time_in(facts, KINDS_OF_PREPARING);
    facts->loading_ns = facts_time_in(facts, KINDS_OF_LOADING);
    facts->later_storage_ns =
        facts->part_ns[PART_STORAGE] * MIN(calls->later_storage_ns / MAX(calls->storage_ns, 1), 1);
}

/* With no wait measured, one reader's time in calls and faults stands in for it. */
static void gather_calls(struct facts *facts)
{
    const struct counters *counters = &facts->access->counters;
    double remote_share =
        facts->job->summary.remote.all.ns / (double)MAX(counters_time_ns(counters), 1);
    if (!counters_know_fault_time(counters))
        facts->call_ns +=
            MAX(facts->profile->fault_ns - (double)counters->fault_ns / facts->readers, 0);
    facts->part_ns[PART_NETWORK] = facts->call_ns * MIN(remote_share, 1);
    facts->part_ns[PART_STORAGE] = facts->call_ns - facts->part_ns[PART_NETWORK];
}

struct facts facts_gather(const struct explanation *job)
{
    const struct loop *loop = &job->summary.loop;
    struct facts facts = {
        .job = job,
        .catalog = job->selection->catalog,
        .loop = loop,
        .lead = loop->lead,
        .loader = &loop->lead_setup->properties,
        .workers = &loop->lead_setup->workers,
        .words = &loop->lead_setup->words,
        .dataset_pass = &job->dataset_pass,
        .access = &job->dataset_pass.access,
        .epochs = &job->epochs,
        .profile = &job->profile,
        .account = &job->account,
        .audit = &job->audit,

        .span_ns = (double)MAX(loop->span_ns > 0 ? loop->span_ns : job->summary.job_ns, 1),
        .readers = job->calls.readers,
        .call_ns = job->calls.call_ns,
        .lacks_calls = job->calls.lacks_calls,
        .wait_is_known = loop->wait_ns != NOT_KNOWN,
        .cost_per_wait = 1,
    };
    const struct resources *resources = &job->resources;
    facts.cores_are_full = resources->cores_used >= FULL_SHARE_OF_CORES * resources->cores_allowed;
    if (!facts.cores_are_full && resources->threads_delayed >= resources->cores_used / 2)
        facts.crowded_ns = MIN(resources->threads_delayed / facts.readers, 1) * facts.span_ns;
    for (size_t i = 0; i < job->epochs.list.count; i++)
        facts.lacks_marks |= (job->epochs.list.items[i].holes & HOLE_MARKS) != 0;
    if (facts.wait_is_known)
        gather_wait(&facts);
    else
        gather_calls(&facts);
    memcpy(facts.unclaimed_ns, facts.part_ns, sizeof facts.unclaimed_ns);
    return facts;
}

double facts_readings(const struct facts *facts)
{
    uint64_t bytes = facts->dataset_pass->training_bytes;
    double runs = (double)MAX(epochs_run_count(facts->epochs), 1);
    return bytes ? (double)(facts->access->counters.bytes_read -
                            facts->dataset_pass->cache_bytes_read) /
                       (double)bytes / runs
                 : 0;
}
