#include "diagnose/worker_advice.h"

#include <inttypes.h>
#include <math.h>

/* How many cores one more worker would take. What is unexplained may be computing. */
static double cores_for_each(const struct facts *facts)
{
    double off_core_ns = facts_time_in(facts, KINDS_OF_READING | KIND(BLOCKED));
    return 1 - off_core_ns / MAX(facts->loading_ns, 1);
}

static enum worker_limit find_limit(const struct facts *facts, double present)
{
    bool needs_cores = cores_for_each(facts) >= 0.25;
    if (facts->loader->shards > 0 && present >= (double)facts->loader->shards &&
        facts->loader->access == ACCESS_STREAM)
        return LIMIT_SHARDS;
    if (present > 1 && 3 * facts_blocked_on(facts, ACTIVITY_GIL) >= facts->loading_ns)
        return LIMIT_GIL;
    /* One worker alone may be waiting for a library's own threads. */
    bool may_share_lock = present > 1 || facts->workers->count == NOT_KNOWN;
    double lock_ns = facts_blocked_on(facts, ACTIVITY_LOCK);
    if (may_share_lock && lock_ns > 0 && 3 * lock_ns >= facts->loading_ns)
        return LIMIT_LOCK;
    if (needs_cores && facts->cores_are_full)
        return LIMIT_CORES;
    if (needs_cores && 3 * facts_time_in(facts, KIND(CPU_QUEUE)) >= facts->loading_ns)
        return facts->crowded_ns > 0 ? LIMIT_OTHER_WORK : LIMIT_CORES;
    return LIMIT_NONE;
}

struct worker_advice workers_advise(const struct facts *facts)
{
    double present = (double)MAX(facts->workers->count, 0);
    struct worker_advice advice = {facts->wait_is_known ? find_limit(facts, present) : LIMIT_NONE};
    double training_ns = MAX(facts->span_ns - facts->wait_ns, facts->span_ns / 100);
    double work_ns = present > 0 ? present * facts->span_ns : facts->loading_ns;
    double count = MIN(ceil(work_ns / training_ns), MAX(MOST_ADVISED_WORKERS, 2 * present));
    double cores = facts->job->resources.cores_allowed / (double)MAX(facts->loop->trainers, 1);
    if (cores > 0) {
        double most = floor(cores / MAX(cores_for_each(facts), 0.01) + 0.25);
        if (most <= present && advice.limit == LIMIT_NONE)
            advice.limit = LIMIT_CORES;
        count = MIN(count, most);
    }
    count = MAX(count, MAX(present + 1, cores < 2 ? 1 : 2));
    if (facts->loader->shards > 0 && facts->loader->access == ACCESS_STREAM)
        count = MIN(count, (double)facts->loader->shards);
    advice.count = (int64_t)count;
    return advice;
}

/* Only a sampler shares the samples out among workers that take turns. Without one, each worker
 * goes through the whole dataset, unless that splits itself. */
static void add_splitting(struct finding *finding, const struct loader_setup *setup)
{
    const struct loader_record *loader = &setup->properties;
    const struct words_record *words = &setup->words;
    if (setup->workers.kind != WORKERS_TAKE_TURNS || loader->access == ACCESS_INDEXED ||
        loader->stream_split == STREAM_SPLITS_ITSELF)
        return;
    finding_add_to_fix(
        finding, "%s make the dataset give each worker its own part of the data%s.",
        loader->access == ACCESS_STREAM ? "First" : "If no sampler shares out the samples, first",
        loader->stream_split == STREAM_IS_NOT_SPLIT ? "" : ", unless it already does");
    finding_add_to_fix(finding, "%s",
                       *words->split_workers
                           ? words->split_workers
                           : IN_WORDS("Use %s in its %s.", words->worker_info, words->iterate) ?: "");
    finding_add_to_fix(finding, "Otherwise every worker repeats every sample.");
}

void finding_add_workers(struct finding *finding, const struct loader_setup *setup, int64_t count)
{
    const struct words_record *words = &setup->words;
    finding->advised_workers = count;
    if (count > 1)
        add_splitting(finding, setup);
    if (*words->name && *words->workers)
        finding_add_to_fix(finding, "Set %s(%s=%" PRId64 ").", words->name, words->workers, count);
    else if (*words->parallel_calls)
        finding_add_to_fix(finding, "Pass %s to map and interleave%s.", words->parallel_calls,
                           IN_WORDS(", or %s to the reader", words->parallel_reads) ?: "");
    else
        finding_add_to_fix(finding,
                           "Load on %s or processes in the background, each taking its own part of "
                           "the data.",
                           COUNT(MAX(count, 2), "thread"));
    finding_add_to_fix(finding, "%s", words->workers_note);
}
