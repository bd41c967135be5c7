/* Findings on how graphs are built and kept. */
#include "diagnose/profile_time.h"

#include "base/path.h"

enum { LEAST_TRACES = 5, LEAST_RISES = 5, LEAST_UNROLLED_NODES = 1000 };

/* A new graph is also optimised and instantiated at its first call, outside the timed tracing. */
#define FIRST_CALL_FACTOR 3
#define LEAK_BYTES (64.0 * MIB)

static bool is_jax_program(const struct profile_trace *trace)
{
    return text_starts_with(trace->name, "jit(");
}

/* Making a model's weights compiles an operation for each of their shapes, and that ends. */
static bool keeps_compiling(const struct facts *facts, const struct profile_trace *trace)
{
    return profile_time_recurs(
        facts, PROFILE_TIME(facts, .any = FRAME_COMPILING, .site = trace->site, .in_loop = true));
}

static const char *retracing_fix(const struct profile_trace *trace)
{
    if (is_jax_program(trace))
        return *trace->other_arguments
                   ? "Pad the inputs to a few fixed shapes, since each new shape is compiled anew."
                   : "Apply jax.jit once, outside the loop, to a function that is defined once and "
                     "holds any scan. Pass what changes as ordinary arguments, and not static "
                     "ones.";
    if (*trace->other_arguments)
        return "Give the function an input_signature with None for the sizes that vary, or pad the "
               "inputs to a few shapes.";
    if (words_match(trace->first_arguments, "int int, float float, str str, list list,"))
        return "Pass Python numbers and lists as tensors, since each new value is traced again. "
               "Make the tf.function once, outside the loop.";
    return "Make the tf.function, or build and compile the model, once, outside the loop, and pass "
           "it tensors.";
}

/* A job that keeps clearing Keras's session intends to build new models, as a search does. */
static bool excuse_search(const struct facts *facts, struct finding *finding)
{
    if (facts->profile->cleared_sessions > 1)
        finding->severity = SEVERITY_INFO;
    return true;
}

bool rule_retracing(const struct facts *facts, struct finding *finding)
{
    const struct profile_trace *worst = NULL;
    double repeated_ns = 0;
    for (size_t i = 0; i < facts->profile->traces.count; i++) {
        const struct profile_trace *trace = &facts->profile->traces.items[i];
        if (trace->count < LEAST_TRACES || trace->is_for_dataset ||
            (is_jax_program(trace) && !keeps_compiling(facts, trace)))
            continue;
        repeated_ns += trace->ns * (1 - 1 / (double)trace->count);
        worst = !worst || trace->ns > worst->ns ? trace : worst;
    }
    if (!worst)
        return false;
    double calls_ns = PROFILE_TIME(facts, .any = FRAMES_OF_MODEL | FRAME_TRACING).ns;
    double lost_ns = MAX(repeated_ns, MIN(repeated_ns * FIRST_CALL_FACTOR, calls_ns));
    EVIDENCE(finding,
             "%.100s was %s %s, which took %s before any of those graphs ran.%s%.300s%s%.300s%s",
             worst->name, is_jax_program(worst) ? "compiled" : "traced",
             COUNT(worst->count, "time"), TIME(worst->ns),
             *worst->first_arguments ? " Its arguments were (" : "", worst->first_arguments,
             *worst->other_arguments ? "), and later (" : "", worst->other_arguments,
             *worst->first_arguments ? ")." : "");
    finding_fix_at(finding, worst->site, retracing_fix(worst));
    return finding_cost_of_code(facts, finding, lost_ns) && excuse_search(facts, finding);
}

bool rule_growing_graph(const struct facts *facts, struct finding *finding)
{
    __auto_type session = &facts->profile->session;
    struct profile_time making =
        PROFILE_TIME(facts, .any = FRAME_MAKING_NODES, .in_loop = true,
                     .none = FRAME_TRACING | FRAME_MAKING_MODEL | FRAMES_OF_MODEL);
    if (session->rises >= LEAST_RISES) {
        EVIDENCE(finding,
                 "Between runs of the session its graph grew from %s to %s. Adding the nodes took "
                 "%s, and the runs that had new nodes took %s.",
                 units_count((uint64_t)session->first_nodes).text,
                 COUNT(session->last_nodes, "node"), TIME(making.ns), TIME(session->rising_ns));
        finding_fix_at(finding, making.busiest ? making.busiest->site : session->site,
                       "Build each op once, before the loop, and feed what changes through a "
                       "placeholder. graph.finalize() makes a new op an error.");
        return finding_cost_of_code(facts, finding, making.ns + session->rising_ns);
    }
    if (!making.busiest)
        return false;
    EVIDENCE(finding, "A Python loop spent %s, %s of the work, adding nodes to a graph.",
             TIME(making.ns), WORK_SHARE(facts, making.ns));
    finding_fix_at(finding, making.busiest->site,
                   "Build the ops once and run them in the loop, or use one op for all elements.");
    return finding_cost_with_doubt(facts, finding, making.ns);
}

/* Keras calls a loss, a metric or a layer as it is written, so its loop is in the job's own frame.
 * A loop that calls layers is the model's structure. */
static bool loops_over_operations(const struct profile_stack *stack)
{
    if (stack->frames.called_count == stack->frames.count)
        return false;
    return stack->frames.items[stack->frames.called_count]->loops > 0 &&
           !(stack->called_classes & (FRAME_TRACING | FRAMES_OF_MODEL));
}

bool rule_unrolled_loop(const struct facts *facts, struct finding *finding)
{
    const struct profile_trace *largest = NULL;
    for (size_t i = 0; i < facts->profile->traces.count; i++)
        if (!is_jax_program(&facts->profile->traces.items[i]) &&
            (!largest || facts->profile->traces.items[i].most_nodes > largest->most_nodes))
            largest = &facts->profile->traces.items[i];
    if (!largest || largest->most_nodes < LEAST_UNROLLED_NODES)
        return false;
    struct profile_time converted = {0}, plain = {0};
    for (size_t i = 0; i < facts->profile->stacks.count; i++) {
        const struct profile_stack *stack = &facts->profile->stacks.items[i];
        if (!(stack->classes & FRAME_TRACING) || (stack->classes & FRAME_MAKING_MODEL))
            continue;
        /* AutoGraph runs a loop over Python values in these. */
        if (frames_match(stack->frames, "*._py_for_stmt *._py_while_stmt"))
            profile_time_add(&converted, stack);
        else if (loops_over_operations(stack))
            profile_time_add(&plain, stack);
    }
    /* The gradients of an unrolled loop take about twice as long to trace as the loop. */
    bool is_plain = plain.busiest && plain.ns > converted.ns;
    if (MAX(converted.ns, plain.ns) <= largest->ns / (largest->updates_variables ? 10 : 5))
        return false;
    EVIDENCE(finding,
             "Tracing %.100s took %s and made a graph of %s, because a Python loop adds its body "
             "to the graph once per iteration.",
             largest->name, TIME(largest->ns), COUNT(largest->most_nodes, "node"));
    finding_fix_at(
        finding, is_plain ? plain.busiest->loop : largest->site,
        is_plain ? "Replace this loop with ops on the whole batch: a reduction with an "
                   "axis, broadcasting or tf.where."
                 : "In the function that is called here, loop over tf.range or a dataset, so that "
                   "the body is traced once, or move the loop out of it.");
    return finding_cost_with_doubt(facts, finding, largest->ns);
}

bool rule_model_rebuilt(const struct facts *facts, struct finding *finding)
{
    struct profile_time making =
        PROFILE_TIME(facts, .any = FRAME_MAKING_MODEL, .none = FRAME_TRACING, .in_loop = true);
    if (!profile_time_recurs(facts, making))
        return false;
    EVIDENCE(finding, "A loop spent %s, %s of the work, building or loading models and layers.",
             TIME(making.ns), WORK_SHARE(facts, making.ns));
    finding_fix_at(finding, making.busiest->site,
                   "Build or load the model once, outside the loop, and set its weights there if "
                   "they change.");
    return finding_cost_with_doubt(facts, finding, making.ns) && excuse_search(facts, finding);
}

/* A module's input needs gradients only if it came from a graph that is being recorded. */
static const struct profile_stack *find_recorded_call(const struct facts *facts)
{
    for (size_t i = 0; i < facts->profile->stacks.count; i++)
        if (facts->profile->stacks.items[i].tracks_gradients)
            return &facts->profile->stacks.items[i];
    return NULL;
}

bool rule_kept_graphs(const struct facts *facts, struct finding *finding)
{
    double rise = memory_steady_rise(facts);
    if (rise < MAX(LEAK_BYTES, facts->job->growth.memory.start_bytes / 10))
        return false;
    const struct profile_stack *recorded = find_recorded_call(facts);
    struct profile_time making = PROFILE_TIME(
        facts, .in_loop = true, .any = FRAME_TRACING | FRAME_MAKING_NODES | FRAME_MAKING_MODEL);
    int64_t most_traces = 0;
    for (size_t i = 0; i < facts->profile->traces.count; i++)
        most_traces = MAX(most_traces, facts->profile->traces.items[i].count);
    if (recorded && recorded->loops > 0) {
        EVIDENCE(finding,
                 "A loop calls a model with gradients on, so each result that it keeps holds a "
                 "graph, and memory rose steadily by %s.",
                 BYTES(rise));
        finding_fix_at(finding, recorded->site,
                       PROFILE_TIME(facts, .any = FRAME_GRADIENTS).ns > 0
                           ? "Keep loss.item() or result.detach(), and drop retain_graph=True."
                           : "Call the model under torch.no_grad().");
    } else if (making.busiest &&
               (most_traces >= LEAST_TRACES || facts->profile->session.rises >= LEAST_RISES)) {
        EVIDENCE(finding, "A loop keeps making graphs or nodes, and memory rose steadily by %s.",
                 BYTES(rise));
        finding_fix_at(finding, making.busiest->site,
                       "Build the graph or model once. If each iteration needs its own, drop the "
                       "last one and call keras.backend.clear_session().");
    } else {
        return false;
    }
    finding_blame_memory(facts, finding);
    return true;
}
