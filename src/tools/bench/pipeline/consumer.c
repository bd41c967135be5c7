#include "tools/bench/pipeline/consumer.h"

#include "base/clock.h"
#include "tools/bench/pipeline/seeds.h"

/* The backward pass, in which gradients appear, costs about twice the forward pass. */
static const double FORWARD_SHARE = 1.0 / 3;

/* Those that a checkpoint holds. */
static struct variables *saved_variables(struct consumer *consumer)
{
    return consumer->plan->settings.training.model ? consumer->trainer.replicas
                                                   : &consumer->emulated_variables;
}

/* Noise, since a file system may compress zeros or leave them out. */
static bool make_emulated_variables(struct consumer *consumer, struct error *error)
{
    const struct bench_settings *settings = &consumer->plan->settings;
    struct variables *variables = &consumer->emulated_variables;
    if (!variables_init(variables, settings->emulated->parameters, settings->training.optimizer,
                        error))
        return false;
    struct random random = seeded_for(settings->seed, SEED_VARIABLES, 0);
    for (size_t i = 0; i < variables_bytes(variables) / sizeof(float); i++)
        variables->values[i] = (float)random_unit(&random);
    return true;
}

static bool start_variables(struct consumer *consumer, struct error *error)
{
    const struct training_settings *settings = &consumer->plan->settings.training;
    if (settings->train_dir && (!train_dir_open(&consumer->dir, consumer->plan, error) ||
                                (!settings->model && !make_emulated_variables(consumer, error))))
        return false;
    consumer->is_restored = consumer->dir.steps.count > 0;
    if (consumer->is_restored)
        return train_dir_restore(&consumer->dir, saved_variables(consumer), &consumer->step, error);
    if (settings->model)
        trainer_initialise(&consumer->trainer);
    return true;
}

bool consumer_init(struct consumer *consumer, const struct plan *plan,
                   const struct cluster *cluster, struct error *error)
{
    *consumer = (struct consumer){.plan = plan, .cluster = cluster};
    bool is_worker = place_is_worker(&plan->place), has_model = plan->settings.training.model;
    if (is_worker && !exchange_init(&consumer->exchange, plan, cluster, error))
        return false;
    if ((has_model || !is_worker) && !trainer_init(&consumer->trainer, plan, error))
        return false;
    return plan->place.rank > 0 || start_variables(consumer, error);
}

void consumer_free(struct consumer *consumer)
{
    exchange_free(&consumer->exchange);
    trainer_free(&consumer->trainer);
    variables_free(&consumer->emulated_variables);
    train_dir_close(&consumer->dir);
}

void consumer_share_start(struct consumer *consumer)
{
    const struct cluster *cluster = consumer->cluster;
    cluster_broadcast(cluster, RANKS_ALL, 0, &consumer->step, sizeof consumer->step);
    if (consumer->plan->settings.training.model) {
        struct variables *variables = consumer->trainer.replicas;
        size_t count = variables->count;
        for (size_t i = 0; i < optimizer_arrays(variables->optimizer); i++)
            cluster_broadcast(cluster, RANKS_ALL, 0, variables->values + i * count,
                              count * sizeof(float));
        cluster_broadcast(cluster, RANKS_ALL, 0, &variables->updates, sizeof variables->updates);
        trainer_replicate(&consumer->trainer);
    }
    consumer->saved_step = consumer->step;
    consumer->saved_ns = clock_monotonic_ns();
}

bool consumer_begin_step(struct consumer *consumer, bool has_batch)
{
    return exchange_begin_step(&consumer->exchange, has_batch);
}

static int64_t instant_after(int64_t start_ns, double seconds)
{
    return start_ns + (int64_t)(seconds * 1e9);
}

/* The emulated accelerator, like MLPerf's, sleeps through its step. As in a real framework, each
 * bucket of the gradient leaves when the backward pass has made it. */
static void emulate(const struct consumer *consumer, double seconds, struct step_outcome *outcome)
{
    const struct plan *plan = consumer->plan;
    int64_t start_ns = clock_monotonic_ns();
    for (size_t number = 0; number < plan->buckets; number++) {
        double backward_done = (double)(number + 1) / (double)plan->buckets;
        double done = FORWARD_SHARE + (1 - FORWARD_SHARE) * backward_done;
        cluster_pass_time(consumer->cluster, instant_after(start_ns, seconds * done));
        exchange_send(&consumer->exchange, number);
    }
    int64_t end_ns = instant_after(start_ns, seconds);
    if (plan->buckets == 0 && seconds > 0)
        cluster_pass_time(consumer->cluster, end_ns);
    if (plan->buckets > 0 || plan->lockstep) {
        exchange_end_step(&consumer->exchange);
        outcome->exchange_ns = clock_monotonic_ns() - end_ns;
    }
}

static bool save(struct consumer *consumer, struct error *error)
{
    if (!consumer->dir.is_staged || consumer->step == consumer->saved_step)
        return true;
    if (consumer->plan->trains)
        exchange_fetch(&consumer->exchange, consumer->trainer.replicas);
    if (!train_dir_save(&consumer->dir, saved_variables(consumer), consumer->step, error))
        return false;
    consumer->saved_step = consumer->step;
    consumer->saved_ns = clock_monotonic_ns();
    return true;
}

static bool checkpoint_is_due(const struct consumer *consumer, int64_t now_ns)
{
    const struct training_settings *settings = &consumer->plan->settings.training;
    return consumer->dir.is_staged &&
           ((settings->save_steps > 0 && consumer->step % (uint64_t)settings->save_steps == 0) ||
            (settings->save_seconds > 0 &&
             now_ns >= instant_after(consumer->saved_ns, settings->save_seconds)));
}

static struct model_score score_of_all(const struct cluster *cluster, struct model_score own)
{
    const float mine[] = {(float)own.samples, (float)own.loss, (float)own.top_1, (float)own.top_5};
    float all[COUNT_OF(mine)];
    cluster->mpi->sum(mine, all, COUNT_OF(mine));
    cluster_wait(cluster, NULL);
    return (struct model_score){all[0], all[1], all[2], all[3]};
}

static bool run_model(struct consumer *consumer, const struct batch *batch,
                      struct step_outcome *outcome, struct error *error)
{
    const struct plan *plan = consumer->plan;
    if (batch && !trainer_step(&consumer->trainer, batch, consumer->exchange.gradient,
                               &outcome->score, error))
        return false;
    int64_t computed_ns = clock_monotonic_ns();
    if (plan->route == ROUTE_NONE)
        exchange_end_step(&consumer->exchange);
    else
        exchange_update(&consumer->exchange, consumer->trainer.replicas);
    outcome->shown_score =
        plan_logs_as_one(plan) ? score_of_all(consumer->cluster, outcome->score) : outcome->score;
    if (plan->route != ROUTE_NONE || plan->lockstep)
        outcome->exchange_ns = clock_monotonic_ns() - computed_ns;
    return true;
}

bool consumer_step(struct consumer *consumer, const struct batch *batch,
                   struct step_outcome *outcome, struct error *error)
{
    const struct bench_settings *settings = &consumer->plan->settings;
    *outcome = (struct step_outcome){0};
    if (!settings->training.model)
        emulate(consumer, batch ? settings->step_seconds : 0, outcome);
    else if (!run_model(consumer, batch, outcome, error))
        return false;
    consumer->step += settings_make_gradients(settings);
    int64_t now_ns = clock_monotonic_ns();
    if (!checkpoint_is_due(consumer, now_ns))
        return true;
    bool ok = save(consumer, error);
    outcome->checkpoint_ns = clock_monotonic_ns() - now_ns;
    return ok;
}

bool consumer_finish(struct consumer *consumer, struct error *error)
{
    cluster_barrier(consumer->cluster, RANKS_WORKERS);
    if (consumer->plan->place.rank > 0)
        return true;
    /* Workers that race may have changed the servers' variables since this step was saved. */
    if (consumer->plan->trains && consumer->plan->route == ROUTE_SERVERS &&
        !consumer->plan->lockstep && consumer->plan->place.workers > 1)
        consumer->saved_step = 0;
    if (!save(consumer, error))
        return false;
    exchange_dismiss_servers(&consumer->exchange);
    return true;
}
