/* Findings on many small calls, where one large one would do. */
#include "diagnose/profile_time.h"

#include <limits.h>

#define FRAMES_OF_SETUP (FRAME_TRACING | FRAME_MAKING_MODEL | FRAME_MAKING_NODES | FRAME_COMPILING)

enum { SMALL_BATCH = 8, LEAST_STEPS = 200, LEAST_PREDICTS = 10, QUICK_STEP_NS = 20 * NS_PER_MS };

/* Whether JAX differentiates from Python: the outermost of its transformations is not one that
 * compiles. */
static bool is_eager_jax_gradient(const struct profile_stack *stack)
{
    for (size_t i = stack->frames.count; i-- > 0 && (stack->classes & FRAME_JAX);) {
        struct frame_list frame = {stack->frames.items + i, 1};
        if (frames_match(frame, "jax.api.*grad_f*"))
            return true;
        if (frames_match(frame, "jax.pjit.* jax.loops.* jax.pmap.*"))
            return false;
    }
    return false;
}

/* A loop that writes files or sleeps is making data or waiting, which no op does faster. */
static bool is_element_work(const struct facts *facts, const struct profile_stack *stack)
{
    uint32_t others = FRAMES_OF_SETUP | FRAME_GRAPH_CALL | FRAME_GRADIENTS | FRAME_MAKING_INPUT |
                      FRAME_FETCHING | FRAME_WRITING | FRAME_TAKES_BATCHES | FRAME_TEXT |
                      FRAME_MAKING_TENSOR | FRAME_JOINING | FRAME_WHOLE_IMAGE;
    bool is_pixel = stack->classes & FRAME_PIXELS;
    /* Under a model, only what the job's own code does between the layers counts. */
    if (stack->is_side || (stack->classes & others) || library_is_slow_in(facts, stack) ||
        is_eager_jax_gradient(stack) || (!is_pixel && (stack->classes & FRAMES_OF_READING)) ||
        ((stack->classes & FRAMES_OF_MODEL) && (stack->called_classes & FRAMES_OF_MODEL)))
        return false;
    if (stack->classes & FRAME_MAPPING)
        return true;
    return stack->loops > 0 && stack->loop_writing_ns < stack->loop_ns / 20;
}

struct profile_time profile_time_on_elements(const struct facts *facts)
{
    enum { FEWEST_STACKS = 3 };
    struct profile_time spent = {0};
    int64_t samples = 0;
    /* A program with none of the libraries, such as a launcher, has no arrays to work on. */
    for (size_t i = 0; i < facts->profile->stacks.count && facts->profile->libraries.count; i++) {
        if (is_element_work(facts, &facts->profile->stacks.items[i])) {
            profile_time_add(&spent, &facts->profile->stacks.items[i]);
            samples += facts->profile->stacks.items[i].samples;
        }
    }
    /* The first sample after the imports may stand for a large part of a second. */
    bool is_chance = samples < FEWEST_STACKS && spent.ns < NS_PER_SECOND;
    return is_chance || profile_time_in_slow_loop_calls(facts) >= spent.ns / 2
               ? (struct profile_time){0}
               : spent;
}

bool rule_python_loop(const struct facts *facts, struct finding *finding)
{
    struct profile_time loops = profile_time_on_elements(facts);
    /* PyTorch releases the GIL for two thirds of even the smallest op. */
    struct profile_time dispatch = loops;
    if (profile_version_of(facts->profile, "torch") &&
        !profile_version_of(facts->profile, "tensorflow"))
        dispatch.python_ns *= 2;
    if (!profile_time_is_overhead(dispatch))
        return false;
    const struct profile_stack *stack = loops.busiest;
    struct profile_call call = profile_call_of(stack);
    EVIDENCE(finding,
             "Loops over small operations took %s, %s of the work, and the interpreter was busy "
             "for %s of that. Most time went to %.100s%s%s%s.",
             TIME(loops.ns), WORK_SHARE(facts, loops.ns), SHARE(loops.python_ns, loops.ns),
             *call.text ? "a call in " : "Python code in ", stack->function,
             *call.text ? " to " : "", call.text);
    finding_fix_at(finding, stack->site,
                   stack->classes & FRAME_TENSORFLOW
                       ? "Replace the loop with ops on whole tensors: a reduction with an axis, "
                         "broadcasting, tf.gather, tf.where or tf.one_hot. If it must stay, put it "
                         "in a tf.function."
                   : stack->classes & FRAME_JAX
                       ? "Replace the loop with operations on whole arrays, or with jax.vmap. If "
                         "each turn needs the last, use jax.lax.scan under jax.jit."
                       : "Replace the loop with operations on whole arrays: a reduction with an "
                         "axis, broadcasting, or indexing with an array.");
    return finding_cost_of_code(facts, finding, profile_time_overhead_ns(dispatch));
}

/* A loop that updates variables is training, and one that Keras made is a recurrent layer. */
static bool is_element_loop(const struct profile_graph_loop *loop)
{
    return !loop->updates_variables && !words_match(loop->maker, "keras.* *.gradient*");
}

static double time_in_graph(const struct facts *facts, const struct profile_graph_loop *loop)
{
    for (size_t i = 0; i < facts->profile->traces.count; i++)
        if (facts->profile->traces.items[i].name == loop->name &&
            facts->profile->traces.items[i].is_for_dataset)
            return facts->preprocessing_ns;
    return PROFILE_TIME(facts, .any = FRAME_GRAPH_CALL, .none = FRAMES_OF_SETUP,
                        .callee = *loop->name ? loop->name : NULL)
        .ns;
}

bool rule_graph_loop(const struct facts *facts, struct finding *finding)
{
    const struct profile_graph_loop *worst = NULL;
    double worst_ns = 0;
    for (size_t i = 0; i < facts->profile->graph_loops.count; i++) {
        const struct profile_graph_loop *loop = &facts->profile->graph_loops.items[i];
        double ns = is_element_loop(loop) ? time_in_graph(facts, loop) : 0;
        if (ns > worst_ns) {
            worst = loop;
            worst_ns = ns;
        }
    }
    if (!worst)
        return false;
    bool is_map = words_match(worst->maker, "*.map_fn* *.vectorized_map");
    EVIDENCE(finding,
             "The graph%s%.100s processes its elements one at a time, in a %s. Running that graph "
             "took %s, %s of the work; the loop's own part of that is not measured.",
             *worst->name ? " of " : "", worst->name, is_map ? "map" : "while loop", TIME(worst_ns),
             WORK_SHARE(facts, worst_ns));
    finding_fix_at(finding, worst->site,
                   "Use ops that take the whole tensor: a reduction with an axis, broadcasting, "
                   "tf.gather with batch_dims, tf.cumsum or tf.einsum.");
    bool is_found = is_map ? finding_cost_of_code(facts, finding, worst_ns)
                           : finding_cost_with_doubt(facts, finding, worst_ns);
    /* Large layers in the same graph are the likelier cost. */
    if (model_is_heavy(facts))
        finding->severity = SEVERITY_INFO;
    return is_found;
}

static bool find_step_without_jit(const struct facts *facts, struct finding *finding)
{
    struct profile_time steps = {0};
    for (size_t i = 0; i < facts->profile->stacks.count; i++) {
        const struct profile_stack *stack = &facts->profile->stacks.items[i];
        if (!stack->is_side && stack->loops > 0 && !(stack->classes & FRAME_COMPILING) &&
            is_eager_jax_gradient(stack))
            profile_time_add(&steps, stack);
    }
    if (!profile_time_is_overhead(steps) || !profile_time_recurs(facts, steps))
        return false;
    char site[PATH_MAX + 32];
    profile_site_calling(steps.busiest, "jax.api.*grad_f*", site, sizeof site);
    EVIDENCE(finding,
             "Gradients were computed op by op for %s, %s of the work, and the interpreter was "
             "busy for %s of that.",
             TIME(steps.ns), WORK_SHARE(facts, steps.ns), SHARE(steps.python_ns, steps.ns));
    finding_fix_at(finding, site, "Put the whole step in a function under jax.jit.");
    return finding_cost_with_doubt(facts, finding, profile_time_overhead_ns(steps));
}

bool rule_eager_training(const struct facts *facts, struct finding *finding)
{
    struct stack_choice eager = {.any = FRAME_GRADIENTS,
                                 .all = FRAME_TENSORFLOW,
                                 .none = FRAMES_OF_SETUP | FRAME_GRAPH_CALL | FRAME_TORCH};
    if (profile_time_of(facts, &eager).ns == 0)
        return find_step_without_jit(facts, finding);
    eager.any |= FRAME_LAYER_CALL;
    struct profile_time steps = profile_time_of(facts, &eager);
    if (!profile_time_is_overhead(steps))
        return false;
    bool is_in_fit = steps.busiest->classes & FRAME_KERAS_LOOP;
    finding->root_cause = is_in_fit ? "API_IAU" : finding->root_cause;
    EVIDENCE(finding,
             "Training steps ran op by op for %s, %s of the work, and the interpreter was busy for "
             "%s of that.",
             TIME(steps.ns), WORK_SHARE(facts, steps.ns), SHARE(steps.python_ns, steps.ns));
    finding_fix_at(finding, steps.busiest->site,
                   is_in_fit ? "Drop run_eagerly=True and tf.config.run_functions_eagerly(True)."
                             : "Put the whole step in a tf.function, and leave "
                               "tf.config.run_functions_eagerly off.");
    return finding_cost_with_doubt(facts, finding, profile_time_overhead_ns(steps));
}

static bool find_unbatched_pipeline(const struct facts *facts, struct finding *finding)
{
    const struct loop_loader *lead = facts->lead;
    /* A generator, or a map after the last stage that is known, may give whole batches. */
    if (!loop_has_stages(lead) || facts->loader->batch_size != NOT_KNOWN ||
        lead->steps < 10 * LEAST_STEPS || facts->span_ns / (double)facts->loop->steps > NS_PER_MS)
        return false;
    EVIDENCE(finding, "The pipeline has no batch stage, and the loop took its %s in %s each.",
             COUNT(facts->loop->steps, "element"),
             TIME(facts->span_ns / (double)facts->loop->steps));
    finding_fix_at(finding, facts_site(facts), "Add batch(n), and work on a batch at a time.");
    return finding_cost_of_code(facts, finding, facts->span_ns);
}

static struct profile_time small_model_calls(const struct facts *facts, int64_t most_rows)
{
    return PROFILE_TIME(facts, .any = FRAMES_OF_MODEL, .none = FRAME_MAKING_MODEL, .in_loop = true,
                        .least_rows = 1, .most_rows = most_rows);
}

bool rule_per_sample_calls(const struct facts *facts, struct finding *finding)
{
    struct profile_time calls = small_model_calls(facts, 1);
    bool is_predict = calls.busiest && (calls.busiest->classes & FRAME_PREDICT);
    if (!is_predict) {
        calls =
            PROFILE_TIME(facts, .any = FRAMES_OF_MODEL, .none = FRAMES_OF_SETUP | FRAME_FETCHING,
                         .in_loop = true, .least_rows = 1, .most_rows = 1);
        /* A loader's batch size of 1 is a setting. */
        if (facts->loader->batch_size == 1)
            calls = (struct profile_time){0};
    }
    struct profile_time ops =
        PROFILE_TIME(facts, .any = FRAME_TAKES_BATCHES, .in_loop = true,
                     .none = FRAMES_OF_SETUP | FRAMES_OF_MODEL | FRAME_WRITING);
    bool is_model = calls.ns >= ops.ns;
    calls = is_model ? calls : ops;
    /* PyTorch releases the GIL for most of an op's dispatch. */
    if (!calls.busiest ||
        !(profile_time_is_overhead(calls) || (is_model && (is_predict || model_is_tiny(facts)))) ||
        !finding_cost_of_code(facts, finding, calls.ns))
        return find_unbatched_pipeline(facts, finding);
    EVIDENCE(finding, "A loop spent %s, %s of the work, calling %.100s %s.", TIME(calls.ns),
             WORK_SHARE(facts, calls.ns),
             is_model ? calls.busiest->callee : profile_call_of(calls.busiest).text,
             is_model ? "on one sample at a time"
                      : "on inputs so small that the call's overhead dominates");
    finding_fix_at(finding, calls.busiest->site,
                   "Stack the samples, and make one call for each batch of them.");
    return true;
}

bool rule_predict_in_loop(const struct facts *facts, struct finding *finding)
{
    int64_t calls = 0;
    for (size_t i = 0; i < facts->loop->loaders.count; i++) {
        const struct loop_loader *loader = &facts->loop->loaders.items[i];
        if (loader->setup->properties.runs_loop == 1 &&
            loader->steps <= 4 * (int64_t)loader->passes.count)
            calls += (int64_t)loader->passes.count;
    }
    struct profile_time setup =
        PROFILE_TIME(facts, .all = FRAME_KERAS_LOOP, .none = FRAME_GRAPH_CALL, .in_loop = true);
    if (calls < LEAST_PREDICTS || !setup.busiest)
        return false;
    EVIDENCE(finding,
             "A loop ran predict, evaluate or fit %s on a few batches each. Each call sets up an "
             "input pipeline, and that took %s, %s of the work.",
             COUNT(calls, "time"), TIME(setup.ns), WORK_SHARE(facts, setup.ns));
    finding_fix_at(finding, setup.busiest->site,
                   "For one batch use predict_on_batch or train_on_batch, or call the model in a "
                   "tf.function. Otherwise make one call for all the data.");
    return finding_cost_of_code(facts, finding, setup.ns);
}

bool rule_repeated_joining(const struct facts *facts, struct finding *finding)
{
    struct profile_time joins = PROFILE_TIME(facts, .any = FRAME_JOINING, .in_loop = true,
                                             .none = FRAMES_OF_SETUP | FRAMES_OF_MODEL);
    if (!joins.busiest)
        return false;
    EVIDENCE(finding,
             "A loop spent %s, %s of the work, joining arrays, which copies all of them each time.",
             TIME(joins.ns), WORK_SHARE(facts, joins.ns));
    finding_fix_at(
        finding, joins.busiest->site,
        "Collect the pieces in a list and join them once, or fill a preallocated array.");
    return finding_cost_of_code(facts, finding, joins.ns);
}

static bool find_small_loader_batches(const struct facts *facts, struct finding *finding)
{
    const struct loop_loader *lead = facts->lead;
    int64_t size = facts->loader->batch_size;
    if (size < 1 || size > SMALL_BATCH || lead->steps < LEAST_STEPS || model_is_heavy(facts))
        return false;
    double model_ns = profile_time_on_models(facts);
    if (model_ns / (double)lead->steps > (double)QUICK_STEP_NS)
        return false;
    EVIDENCE(finding,
             "The model took %s of %s in %s each, so the fixed cost of a step outweighs its work.",
             COUNT(lead->steps, "step"), COUNT(size, "sample"),
             TIME(model_ns / (double)lead->steps));
    finding_fix_at(
        finding, facts_site(facts),
        "Raise the batch size to 32 or more, and in training the learning rate with it.");
    return finding_cost_of_code(facts, finding, model_ns * (1 - (double)size / 32));
}

bool rule_small_batches(const struct facts *facts, struct finding *finding)
{
    if (find_small_loader_batches(facts, finding))
        return true;
    struct profile_time calls = small_model_calls(facts, SMALL_BATCH);
    if (!profile_time_shows_training(facts) || !profile_time_is_overhead(calls) ||
        calls.ns < PROFILE_TIME(facts, .any = FRAMES_OF_MODEL, .least_rows = 1).ns / 2)
        return false;
    double ns = profile_time_on_models(facts);
    EVIDENCE(finding, "Training took %s in steps of %s, whose fixed cost outweighs their work.",
             TIME(ns), COUNT(calls.busiest->rows, "sample"));
    finding_fix_at(finding, calls.busiest->site,
                   "Train on batches of 32 or more, and raise the learning rate with them.");
    return finding_cost_of_code(facts, finding, ns * (1 - (double)calls.busiest->rows / 32));
}
