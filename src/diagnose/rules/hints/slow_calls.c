/* Library calls that are known to be slow where they are used, each with its own cure. The
 * problem of the same kind in problems/ cites its public reports. */
#include "diagnose/profile_time.h"

#include <limits.h>

enum slow_call_trait {
    IN_LOOP = 1,     /* it is fine once, so it must recur in a loop of the job's */
    OVERHEAD = 2,    /* the interpreter is the cost, so the call does too little */
    NATIVE_WORK = 4, /* the opposite */
    DOUBTFUL = 8,    /* the job may need it as it is */
    SETTING = 16,    /* it was turned on at some other line */
};

/* The texts before `cause` are patterns, as for frames_match. Those that are NULL ask nothing. */
static const struct slow_call {
    const char *call;   /* a frame or a native callee; the fix goes to the line that calls it */
    const char *within; /* another frame of the same stack */
    const char *proof;  /* a frame in some stack under `call` */
    uint32_t classes, other_classes; /* that the stack has, and has not */
    unsigned traits;
    const char *cause, *doing, *fix;
} SLOW_CALLS[] = {
    {"gc.collect", .traits = IN_LOOP, .cause = "API_IAU", "collecting garbage in a loop",
     "Remove gc.collect(), or call it less often. It visits every Python object, and tensors are "
     "freed without it."},
    {"torch.traceback.format_stack", .traits = IN_LOOP | SETTING, .cause = "API_IAU",
     "keeping a traceback for each operation, as autograd does when it looks for anomalies",
     "Turn anomaly detection off once you have debugged: remove "
     "torch.autograd.set_detect_anomaly(True), detect_anomaly() or the trainer's detect_anomaly."},
    {"transformers.*.from_pretrained", .traits = IN_LOOP | DOUBTFUL, .cause = "API_IAU",
     "calling from_pretrained in a loop",
     "If it is the same tokenizer or model each time, load it once, before the loop."},
    {"datasets.arrow_dataset.filter", "datasets.image.decode_example datasets.audio.decode_example",
     .traits = DOUBTFUL, .cause = "API_IAU", "decoding images or sound for Dataset.filter",
     "If the filter does not look at them, name the columns that it needs in input_columns."},
    {"datasets.arrow_dataset.map", "transformers.tokenization_*",
     "datasets.*_row datasets.arrow_dataset.__iter__ datasets.arrow_writer.write_examples_on_file",
     .traits = OVERHEAD, .cause = "API_NUB", "tokenizing one row at a time in Dataset.map",
     "Pass batched=True. The function then gets lists, which a tokenizer takes as they are."},
    {"datasets.arrow_dataset.__getitem__", .proof = "datasets.*_row",
     .other_classes = FRAME_FETCHING, .traits = IN_LOOP | OVERHEAD, .cause = "API_NUB",
     "reading a Dataset one row at a time",
     "Read many rows at once, with dataset.iter(batch_size=1000) or a slice."},
    {"pandas.indexing.__getitem__ pandas.series.__getitem__ pandas.frame.__getitem__",
     .classes = FRAME_FETCHING, .traits = OVERHEAD, .cause = "Data_IDP",
     "indexing pandas objects for each sample",
     "Take the columns out once with to_numpy(), when the dataset is made, and index those."},
    {"jax.array_methods.set jax.array_methods.add", .other_classes = FRAME_COMPILING,
     .traits = IN_LOOP | NATIVE_WORK, .cause = "API_IAU",
     "in updates with .at[], each of which copies its whole array",
     "Put the update in a function under jax.jit, with the array in donate_argnums, so that it is "
     "changed in place."},
};

static bool is_under(const struct profile_stack *stack, const struct slow_call *call)
{
    return !stack->is_side && (stack->classes & call->classes) == call->classes &&
           !(stack->classes & call->other_classes) &&
           (!(call->traits & IN_LOOP) || stack->loops > 0) &&
           (frames_match(stack->frames, call->call) ||
            frames_match_native_call(stack->frames, call->call));
}

/* Zero unless the samples show the slow use. */
static struct profile_time time_in(const struct facts *facts, const struct slow_call *call)
{
    struct profile_time spent = {0};
    bool is_proven = !call->proof;
    for (size_t i = 0; i < facts->profile->stacks.count; i++) {
        const struct profile_stack *stack = &facts->profile->stacks.items[i];
        if (!is_under(stack, call))
            continue;
        is_proven = is_proven || frames_match(stack->frames, call->proof);
        if (!call->within || frames_match(stack->frames, call->within))
            profile_time_add(&spent, stack);
    }
    unsigned ruled_out = profile_time_is_overhead(spent) ? NATIVE_WORK : OVERHEAD;
    bool is_slow = is_proven && !(call->traits & ruled_out) &&
                   (!(call->traits & IN_LOOP) || profile_time_recurs(facts, spent));
    return is_slow ? spent : (struct profile_time){0};
}

double profile_time_in_slow_loop_calls(const struct facts *facts)
{
    double ns = 0;
    for (size_t i = 0; i < COUNT_OF(SLOW_CALLS); i++)
        ns += SLOW_CALLS[i].traits & IN_LOOP ? time_in(facts, &SLOW_CALLS[i]).ns : 0;
    return ns;
}

bool rule_slow_call(const struct facts *facts, struct finding *finding)
{
    const struct slow_call *worst = NULL;
    struct profile_time most = {0};
    for (size_t i = 0; i < COUNT_OF(SLOW_CALLS); i++) {
        struct profile_time spent = time_in(facts, &SLOW_CALLS[i]);
        if (spent.ns > most.ns) {
            worst = &SLOW_CALLS[i];
            most = spent;
        }
    }
    if (!worst)
        return false;
    finding->root_cause = worst->cause;
    EVIDENCE(finding, "The job spent %s, %s of the work, %s.", TIME(most.ns),
             WORK_SHARE(facts, most.ns), worst->doing);
    char site[PATH_MAX + 32];
    profile_site_calling(most.busiest, worst->call, site, sizeof site);
    finding_fix_at(finding, worst->traits & SETTING ? NULL : site, worst->fix);
    if (most.busiest->classes & FRAME_FETCHING)
        return finding_claim_for_code(facts, finding, most.ns);
    return worst->traits & DOUBTFUL ? finding_cost_with_doubt(facts, finding, most.ns)
                                    : finding_cost_of_code(facts, finding, most.ns);
}
