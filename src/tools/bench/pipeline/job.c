#include "tools/bench/pipeline/job.h"

#include "base/units.h"
#include "tools/bench/cluster/server.h"
#include "tools/bench/pipeline/data_facts.h"

#include <sys/prctl.h>

/* What must be the same on every rank, or they would wait for messages that never come. */
static bool check_flags(const struct bench_job *job, struct error *error)
{
    const struct bench_settings *settings = &job->plan.settings;
    const struct {
        const char *flags;
        double value;
    } shared[] = {
        {"--num_ps", (double)settings->servers},
        {"--variable_update", settings->variable_update},
        {"--cross_replica_sync", settings->cross_replica_sync},
        {"--eval", settings->eval},
        {"--num_epochs", settings->epochs},
        {"--num_batches", (double)settings->batches},
        {"--num_warmup_batches", (double)settings->warmup_batches},
        {"--shard_by", settings->sharding},
        {"--optimizer", settings->training.optimizer},
        {"--model", settings->training.model != NULL},
        {"--model, --image_size, --num_classes or --gradient_size",
         (double)job->plan.variable_count},
    };
    double first[COUNT_OF(shared)];
    for (size_t i = 0; i < COUNT_OF(shared); i++)
        first[i] = shared[i].value;
    cluster_broadcast(&job->cluster, RANKS_ALL, 0, first, sizeof first);
    for (size_t i = 0; i < COUNT_OF(shared); i++)
        if (first[i] != shared[i].value)
            return error_set(error, "its %s is not the same as rank 0's", shared[i].flags);
    return true;
}

/* Shards cut from different file lists would overlap and leave gaps. */
static bool check_files(const struct bench_job *job, struct error *error)
{
    const struct data_facts *facts = &job->facts;
    uint64_t first[] = {facts->all_files, facts->names_hash};
    cluster_broadcast(&job->cluster, RANKS_ALL, 0, first, sizeof first);
    if (!place_is_worker(&facts->place))
        return true;
    if ((first[0] == 0) != (facts->all_files == 0))
        return error_set(error, "it has %s --data_dir, unlike rank 0", first[0] ? "no" : "a");
    return first[1] == facts->names_hash ||
           error_set(error,
                     "it sees %s in %s, which are not the %s that rank 0 sees; with "
                     "--shard_by=none each worker reads all that it sees",
                     units_plural(facts->all_files, "file").text, job->plan.settings.data_dir,
                     units_count(first[0]).text);
}

bool bench_job_plan(struct bench_job *job, const struct bench_settings *settings, bool wants_size,
                    struct error *error)
{
    struct cluster *cluster = &job->cluster;
    bool ok = data_facts_collect(settings, &cluster->place, wants_size, &job->fileset, &job->facts,
                                 error);
    if (!cluster_agree(cluster, ok, error))
        return false;
    plan_resolve(settings, &job->facts, &job->plan);
    return cluster_agree(cluster, check_flags(job, error), error) &&
           cluster_agree(cluster, check_files(job, error), error);
}

bool bench_job_prepare(struct bench_job *job, struct error *error)
{
    if (!cluster_agree(&job->cluster, plan_check_memory(&job->plan, error), error))
        return false;
    cluster_share_gradients(&job->cluster, &job->plan);
    bool ok = consumer_init(&job->consumer, &job->plan, &job->cluster, error);
    if (!cluster_agree(&job->cluster, ok, error))
        return false;
    cluster_form_workers(&job->cluster);
    consumer_share_start(&job->consumer);
    if (settings_make_gradients(&job->plan.settings))
        plan_resume(&job->plan, job->consumer.step);
    return true;
}

static bool work(struct bench_job *job, const struct run_observer *observer, struct error *error)
{
    struct run_result own;
    bool ok = bench_run(&job->plan, &job->consumer, observer, &own, error) &&
              consumer_finish(&job->consumer, error) &&
              worker_results_gather(&job->results, &job->plan, &job->cluster, &own, error);
    run_result_free(&own);
    return ok;
}

bool bench_job_run(struct bench_job *job, const struct run_observer *observer, struct error *error)
{
    /* By default a sleep may run 50 us over, which is more than 1% of the shortest preset step. */
    prctl(PR_SET_TIMERSLACK, 1UL);
    bool ok = place_is_worker(&job->plan.place)
                  ? work(job, observer, error)
                  : server_run(&job->plan, &job->cluster, job->consumer.trainer.replicas, error);
    prctl(PR_SET_TIMERSLACK, 0UL);
    if (!ok)
        cluster_name_rank(&job->cluster, error);
    return ok;
}

void bench_job_free(struct bench_job *job)
{
    worker_results_free(&job->results);
    consumer_free(&job->consumer);
    fileset_free(&job->fileset);
    cluster_leave(&job->cluster);
}
