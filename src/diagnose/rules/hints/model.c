/* Findings on a model's layers. Their costs are estimated from their sizes: one multiplication for
 * each weight at each position of each sample, and some passes over the weights in each step. */
#include "diagnose/profile_time.h"

/* In multiplications' time: reading and updating a weight goes at the speed of memory. */
#define STEP_COST_OF_WEIGHT 64
/* Weights, gradients and an optimiser's two moments, of four bytes each. */
#define TRAINED_BYTES_OF_WEIGHT 16
#define MANY_WEIGHTS 2e6
#define HEAVY_STEP_COST 2e9
#define TINY_STEP_COST 1e7

enum { FEW_LAYERS = 12, USUAL_BATCH = 32, LARGE_BATCH = 512, WIDE_INPUT = 8192 };

static bool is(const struct profile_layer *layer, const char *family)
{
    return strcmp(layer->family, family) == 0;
}

static double weights_of(const struct profile_layer *layer)
{
    if (is(layer, "recurrent"))
        return (strstr(layer->kind, "Simple") ? 1
                : strstr(layer->kind, "GRU")  ? 3
                                              : 4) *
               (layer->inputs + layer->units) * layer->units;
    bool is_depthwise = strstr(layer->kind, "Depthwise");
    return layer->inputs * layer->kernel * (is_depthwise ? 1 : layer->units / layer->groups);
}

static double batch_of(const struct facts *facts)
{
    int64_t rows = facts->loader->batch_size;
    const struct profile_stack *call =
        PROFILE_TIME(facts, .any = FRAMES_OF_MODEL, .least_rows = 1).busiest;
    if (rows > 0 && facts->profile->arrays.rows > 0)
        rows = MIN(rows, facts->profile->arrays.rows);
    if (rows <= 0)
        rows = facts->profile->last.rows ?: call ? call->rows : USUAL_BATCH;
    return (double)rows;
}

static double cost_of(const struct profile_layer *layer, double batch)
{
    double uses = is(layer, "embedding") ? 0 : batch * layer->positions / layer->stride;
    return weights_of(layer) * (uses + STEP_COST_OF_WEIGHT);
}

static double output_bytes_of(const struct profile_layer *layer)
{
    return 4 * layer->units * layer->positions / layer->stride;
}

struct layer_sum {
    double cost, weights, output_bytes;
    const struct profile_layer *costliest;
};

typedef bool layer_test(const struct code_profile *profile, const struct profile_layer *layer);

static struct layer_sum sum_layers(const struct facts *facts, layer_test *test)
{
    struct layer_sum sum = {0};
    double batch = batch_of(facts);
    for (size_t i = 0; i < facts->profile->layers.count; i++) {
        const struct profile_layer *layer = &facts->profile->layers.items[i];
        if (test && !test(facts->profile, layer))
            continue;
        sum.cost += cost_of(layer, batch);
        sum.weights += weights_of(layer);
        sum.output_bytes += batch * output_bytes_of(layer);
        if (!sum.costliest || cost_of(layer, batch) > cost_of(sum.costliest, batch))
            sum.costliest = layer;
    }
    return sum;
}

bool model_is_heavy(const struct facts *facts)
{
    return sum_layers(facts, NULL).cost >= HEAVY_STEP_COST;
}

bool model_is_tiny(const struct facts *facts)
{
    return facts->profile->layers.count > 0 && sum_layers(facts, NULL).cost < TINY_STEP_COST;
}

static const struct profile_layer *before(const struct code_profile *profile,
                                          const struct profile_layer *layer)
{
    return layer > profile->layers.items ? layer - 1 : NULL;
}

static bool has_wide_input(const struct code_profile *profile, const struct profile_layer *layer)
{
    const struct profile_layer *last = before(profile, layer);
    return is(layer, "dense") && layer->inputs >= (double)WIDE_INPUT &&
           weights_of(layer) >= MANY_WEIGHTS &&
           !(last && is(last, "dense") && last->units == layer->inputs);
}

static bool has_large_kernel(const struct profile_layer *layer)
{
    return is(layer, "convolution") && layer->groups == 1 && layer->kernel / layer->stride >= 49 &&
           !strstr(layer->kind, "Depthwise");
}

/* The last layer's width is the task's, and a layer after a wide one is large because of it. */
static bool is_oversized(const struct code_profile *profile, const struct profile_layer *layer)
{
    const struct profile_layer *last = before(profile, layer);
    bool is_final = layer == &profile->layers.items[profile->layers.count - 1];
    if (is(layer, "convolution"))
        return has_large_kernel(layer) ||
               (layer->units >= 256 && layer->positions / layer->stride >= 24 * 24);
    if (is(layer, "recurrent"))
        return layer->units >= 512;
    if (is(layer, "embedding"))
        return weights_of(layer) >= 5 * MANY_WEIGHTS;
    bool is_wide = !is_final && layer->units >= (layer->inputs >= (double)WIDE_INPUT ? 1024 : 2048);
    return weights_of(layer) >= MANY_WEIGHTS &&
           (is_wide || (last && is(last, "dense") && last->units >= 2048));
}

/* A deep model has many large layers by design, so there a single one must stand out. */
static const struct profile_layer *blame_layers(const struct facts *facts, struct finding *finding,
                                                layer_test *test)
{
    struct layer_sum all = sum_layers(facts, NULL);
    struct layer_sum some = sum_layers(facts, test);
    const struct profile_layer *layer = some.costliest;
    if (!layer)
        return NULL;
    double cost =
        facts->profile->layers.count <= FEW_LAYERS ? some.cost : cost_of(layer, batch_of(facts));
    if (cost < all.cost / 2)
        return NULL;
    int length = EVIDENCE(finding, "The %.60s layer%s%.100s takes %s to %s", layer->kind,
                          *layer->name ? " " : "", layer->name, COUNT(layer->inputs, "input"),
                          COUNT(layer->units, "output"));
    if (is(layer, "convolution"))
        length += snprintf(finding->evidence + length, sizeof finding->evidence - (size_t)length,
                           " with a kernel of %.0f values at %s", layer->kernel,
                           COUNT(layer->positions / layer->stride, "position"));
    snprintf(finding->evidence + length, sizeof finding->evidence - (size_t)length,
             ". It has %s, and by its size does %s of the model's work, which took %s.",
             COUNT(MIN(weights_of(layer), 1e18), "weight"),
             SHARE(cost_of(layer, batch_of(facts)), all.cost), TIME(profile_time_on_models(facts)));
    bool is_found =
        finding_cost_of_code(facts, finding, profile_time_on_models(facts) * cost / all.cost);
    const struct growth *growth = &facts->job->growth;
    double bytes = some.weights * TRAINED_BYTES_OF_WEIGHT +
                   (batch_of(facts) < (double)LARGE_BATCH ? 3 * some.output_bytes : 0);
    if (memory_is_strained(facts) &&
        bytes >= (growth->memory.peak_bytes - growth->memory.start_bytes) / 3) {
        finding_blame_memory(facts, finding);
        is_found = true;
    }
    return is_found ? layer : NULL;
}

static void fix_layer(const struct facts *facts, struct finding *finding,
                      const struct profile_layer *layer, const char *fix)
{
    const struct profile_stack *call = PROFILE_TIME(facts, .any = FRAMES_OF_MODEL).busiest;
    finding_fix_at(finding, *layer->site || !call ? layer->site : call->site, fix);
}

bool rule_wide_input(const struct facts *facts, struct finding *finding)
{
    const struct profile_layer *layer = blame_layers(facts, finding, has_wide_input);
    if (layer)
        fix_layer(facts, finding, layer,
                  before(facts->profile, layer)
                      ? "Shrink the feature map before the dense layer, with pooling or strides, "
                        "or use global average pooling in place of flattening."
                      : "Use an embedding for one-hot inputs, or convolutions and pooling for "
                        "images, in place of a dense layer on every value.");
    return layer != NULL;
}

bool rule_oversized_layer(const struct facts *facts, struct finding *finding)
{
    const struct profile_layer *layer = blame_layers(facts, finding, is_oversized);
    if (layer)
        fix_layer(facts, finding, layer,
                  has_large_kernel(layer) ? "Try a kernel size of 3 or 5; stacked small kernels "
                                            "have the same receptive field."
                  : is(layer, "embedding")
                      ? "Size the table for the vocabulary that is used, or give it fewer columns."
                      : "Try fewer units or filters, and check that accuracy holds.");
    if (layer && is(layer, "embedding") &&
        PROFILE_TIME(facts, .all = FRAME_TORCH | FRAME_GRADIENTS).ns > 0)
        finding_add_to_fix(finding,
                           "If it needs all its rows, pass sparse=True to it, and train it "
                           "with SGD or SparseAdam.");
    return layer != NULL;
}

/* The outputs of the layers for one batch, if they explain the job's strained memory. */
static bool blame_batch(const struct facts *facts, struct finding *finding)
{
    const struct growth *growth = &facts->job->growth;
    struct layer_sum all = sum_layers(facts, NULL);
    if (!memory_is_strained(facts) || batch_of(facts) < (double)LARGE_BATCH ||
        all.output_bytes <
            MAX(64.0 * MIB, (growth->memory.peak_bytes - growth->memory.start_bytes) / 10))
        return false;
    EVIDENCE(finding, "The model was given %s at once, for which its layers' outputs take %s.",
             COUNT(batch_of(facts), "sample"), BYTES(MIN(all.output_bytes, 1e18)));
    finding_blame_memory(facts, finding);
    return true;
}

static bool has_batch_setting(const struct facts *facts)
{
    return facts->loader->batch_size > 0 || profile_time_shows_training(facts);
}

bool rule_large_batches(const struct facts *facts, struct finding *finding)
{
    finding_fix_at(finding, facts->lead ? facts_site(facts) : facts->profile->last.site,
                   "Lower the batch size. If training needs the large one, accumulate gradients "
                   "over several small batches.");
    return has_batch_setting(facts) && blame_batch(facts, finding);
}

bool model_takes_everything(const struct facts *facts, struct finding *finding)
{
    return !has_batch_setting(facts) && blame_batch(facts, finding);
}
