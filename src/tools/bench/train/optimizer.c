#include "tools/bench/train/optimizer.h"

#include <math.h>

struct update {
    float *values;
    float *velocity, *squares; /* the optimizer's slots, where it has them */
    const float *gradient;
    size_t count;
};

static void apply_sgd(struct update update, const struct training_settings *settings)
{
    float rate = (float)settings->learning_rate;
    for (size_t i = 0; i < update.count; i++)
        update.values[i] -= rate * update.gradient[i];
}

/* Nesterov's form, which is the one that tf_cnn_benchmarks asks TensorFlow for. */
static void apply_momentum(struct update update, const struct training_settings *settings)
{
    float rate = (float)settings->learning_rate, momentum = (float)settings->momentum;
    for (size_t i = 0; i < update.count; i++) {
        update.velocity[i] = momentum * update.velocity[i] + update.gradient[i];
        update.values[i] -= rate * (update.gradient[i] + momentum * update.velocity[i]);
    }
}

static void apply_rmsprop(struct update update, const struct training_settings *settings)
{
    float rate = (float)settings->learning_rate, decay = (float)settings->rmsprop.decay;
    float momentum = (float)settings->rmsprop.momentum, epsilon = (float)settings->rmsprop.epsilon;
    for (size_t i = 0; i < update.count; i++) {
        float gradient = update.gradient[i];
        update.squares[i] += (1 - decay) * (gradient * gradient - update.squares[i]);
        update.velocity[i] =
            momentum * update.velocity[i] + rate * gradient / sqrtf(update.squares[i] + epsilon);
        update.values[i] -= update.velocity[i];
    }
}

static void apply_adam(struct update update, double number,
                       const struct training_settings *settings)
{
    float beta1 = (float)settings->adam.beta1, beta2 = (float)settings->adam.beta2;
    float rate =
        (float)(settings->learning_rate * sqrt(1 - pow(beta2, number)) / (1 - pow(beta1, number)));
    float epsilon = (float)settings->adam.epsilon;
    for (size_t i = 0; i < update.count; i++) {
        float gradient = update.gradient[i];
        update.velocity[i] += (1 - beta1) * (gradient - update.velocity[i]);
        update.squares[i] += (1 - beta2) * (gradient * gradient - update.squares[i]);
        update.values[i] -= rate * update.velocity[i] / (sqrtf(update.squares[i]) + epsilon);
    }
}

void optimizer_descend(struct variables *variables, size_t first, size_t count,
                       const float *gradient, float *updates,
                       const struct training_settings *settings)
{
    if (count == 0)
        return;
    struct update update = {variables->values + first, .gradient = gradient, .count = count};
    *updates += 1;
    if (variables->optimizer == OPTIMIZER_SGD) {
        apply_sgd(update, settings);
        return;
    }
    update.velocity = update.values + variables->count;
    update.squares =
        variables->optimizer == OPTIMIZER_MOMENTUM ? NULL : update.velocity + variables->count;
    if (variables->optimizer == OPTIMIZER_MOMENTUM)
        apply_momentum(update, settings);
    else if (variables->optimizer == OPTIMIZER_RMSPROP)
        apply_rmsprop(update, settings);
    else
        apply_adam(update, *updates, settings);
}
