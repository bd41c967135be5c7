#include "tools/bench/train/trainer.h"

#include "tools/bench/pipeline/seeds.h"
#include "tools/bench/train/optimizer.h"

#include <inttypes.h>
#include <string.h>

bool trainer_init(struct trainer *trainer, const struct plan *plan, struct error *error)
{
    const struct training_settings *settings = &plan->settings.training;
    const struct model *model = settings->model;
    *trainer = (struct trainer){.plan = plan};
    if (!(trainer->replicas = calloc(plan->replicas, sizeof *trainer->replicas)))
        return error_no_memory(error);
    for (size_t i = 0; i < plan->replicas; i++)
        if (!variables_init(&trainer->replicas[i], plan->variable_count,
                            plan->trains ? settings->optimizer : OPTIMIZER_SGD, error))
            return false;
    if (!model || !place_is_worker(&plan->place))
        return true;
    if (plan->image_floats == 0)
        return error_set(error, "--model=%s needs images, and %s holds arrays", model->name,
                         plan->settings.data_dir);
    if (model->classifies && !(trainer->blas = blas_load(error)))
        return error_wrap(error, "--model=%s cannot run", model->name);
    return variables_allocate(&trainer->scratch, plan->step_samples * model->scratch_floats(plan),
                              error);
}

void trainer_free(struct trainer *trainer)
{
    for (size_t i = 0; trainer->replicas && i < trainer->plan->replicas; i++)
        variables_free(&trainer->replicas[i]);
    free(trainer->replicas);
    free(trainer->scratch);
}

void trainer_initialise(const struct trainer *trainer)
{
    const struct bench_settings *settings = &trainer->plan->settings;
    struct random random = seeded_for(settings->seed, SEED_VARIABLES, 0);
    settings->training.model->initialise(trainer->plan, &random, trainer->replicas->values);
}

void trainer_replicate(const struct trainer *trainer)
{
    const struct variables *first = trainer->replicas;
    for (size_t i = 1; i < trainer->plan->replicas; i++) {
        memcpy(trainer->replicas[i].values, first->values, variables_bytes(first));
        trainer->replicas[i].updates = first->updates;
    }
}

static bool check_labels(const struct plan *plan, const struct batch *batch, struct error *error)
{
    for (size_t i = 0; plan->fileset && i < batch->count; i++) {
        const struct sample *sample = &batch->samples[i];
        if (sample->label >= 0 && sample->label <= plan->classes)
            continue;
        if (sample->label == LABEL_NONE)
            error_format(error, 0, "it has no label to train or evaluate with");
        else
            error_format(error, 0, "its label is %" PRId64 ", and --num_classes allows 0 to %u",
                         sample->label, plan->classes);
        return error_wrap(error, "%s: the sample at offset %" PRIu64,
                          fileset_path(plan->fileset, sample->file), sample->offset);
    }
    return true;
}

/* The sum of the devices' gradients is their number times the gradient of the whole batch's mean
 * loss, so devices that share variables take one pass. */
static double gradient_scale(const struct bench_settings *settings)
{
    enum variable_update mode = settings->variable_update;
    return variable_update_is_in_turn(mode) || mode == UPDATE_INDEPENDENT
               ? 1
               : (double)settings->devices;
}

bool trainer_step(const struct trainer *trainer, const struct batch *batch, float *gradient,
                  struct model_score *score, struct error *error)
{
    const struct plan *plan = trainer->plan;
    const struct training_settings *settings = &plan->settings.training;
    if (!check_labels(plan, batch, error))
        return false;
    *score = (struct model_score){0};
    size_t share = plan->step_samples / plan->replicas;
    for (size_t first = 0; first < batch->count; first += share) {
        struct variables *variables = &trainer->replicas[first / share];
        struct model_score part = settings->model->run(&(struct model_pass){
            .plan = plan,
            .blas = trainer->blas,
            .variables = variables->values,
            .images = batch->images + first * plan->image_floats,
            .samples = batch->samples + first,
            .count = MIN(share, batch->count - first),
            .scratch = trainer->scratch,
            .gradient = plan->trains ? gradient : NULL,
        });
        if (plan->trains && settings->weight_decay > 0)
            part.loss += part.samples * settings->weight_decay * variables_l2_loss(variables);
        if (plan->trains)
            variables_decay(variables, settings->weight_decay, gradient_scale(&plan->settings),
                            gradient);
        if (plan->trains && plan->route == ROUTE_NONE)
            optimizer_descend(variables, 0, variables->count, gradient, &variables->updates,
                              settings);
        model_score_add(score, part);
    }
    return true;
}
