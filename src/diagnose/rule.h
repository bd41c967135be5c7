/* What a rule is, and what rules share. A new finding is a function and a row of EVERY_RULE. */
#ifndef FEEDSCOPE_DIAGNOSE_RULE_H
#define FEEDSCOPE_DIAGNOSE_RULE_H

#include "analysis/stages.h"
#include "base/clock.h"
#include "base/units.h"
#include "diagnose/explanation.h"

#include <stdio.h>

/* Id, function, root-cause code, title. */
// clang-format off
#define EVERY_RULE(X) \
    X("small-reads",            rule_small_reads,         "API_IAU",  "Reads are tiny") \
    X("many-small-files",       rule_many_small_files,    "Data_IDI", "The dataset is many small files") \
    X("random-reads",           rule_random_reads,        "Data_IDT", "Reads jump around in large files") \
    X("read-amplification",     rule_read_amplification,  "Data_IDT", "Far more is read than is used") \
    X("cache-thrash",           rule_cache_thrash,        "Data_IDT", "Every epoch goes back to storage") \
    X("cache-discarded",        rule_cache_discarded,     "API_IAU",  "The cache is thrown away every epoch") \
    X("serial-reader",          rule_serial_reader,       "API_IAU",  "One worker does all the loading") \
    X("no-prefetch",            rule_no_prefetch,         "Data_IDT", "Loading and training take turns") \
    X("preprocessing-bound",    rule_preprocessing_bound, "Data_IDP", "Preprocessing cannot keep up") \
    X("worker-startup",         rule_worker_startup,      "API_IAU",  "Workers start again at every epoch") \
    X("checkpoint-stall",       rule_checkpoint_stall,    NULL,       "Checkpoints hold training up") \
    X("straggler",              rule_straggler,           NULL,       "One rank or worker lags behind") \
    X("same-order-every-epoch", rule_same_order,          NULL,       "Every epoch has the same order") \
    X("duplicate-reads",        rule_duplicate_reads,     "API_IAU",  "Workers or ranks read the same samples") \
    X("unread-data",            rule_unread_data,         NULL,       "Part of the dataset is never read") \
    X("train-eval-overlap",     rule_train_eval_overlap,  NULL,       "Evaluation data is also trained on") \
    X("content-changed",        rule_content_changed,     NULL,       "Data changed between two reads") \
    X("duplicate-content",      rule_duplicate_content,   NULL,       "Files of the dataset are copies of each other")
// clang-format on

/* Training that waits for less than this share of its time is not held up by its input. */
#define INPUT_BOUND_SHARE 0.15

enum framework { FRAMEWORK_OTHER, FRAMEWORK_PYTORCH, FRAMEWORK_TENSORFLOW };

/* The analyses' results, and the loop's wait split by its cause. */
struct facts {
    const struct explanation *job;
    const struct catalog *catalog;
    const struct loop *loop;
    const struct loop_loader *lead; /* or NULL */
    const struct feeding *feeding;
    const struct access *access;
    const struct epochs *epochs;
    enum framework framework;

    double span_ns; /* the loop's, or without marks the job's */
    double readers; /* how many load at once */
    double call_ns; /* one reader's time in calls on the training data */
    bool wait_is_known;
    double wait_ns; /* the rest are its parts */
    double first_startup_ns, restart_ns;
    double storage_ns, later_storage_ns; /* all epochs; those after the first */
    double preprocessing_ns;

    bool cores_are_full;
    double crowded_ns; /* how long other work kept one reader from a core */
};

struct facts facts_gather(const struct explanation *job);
void verdict_reach(const struct facts *facts, struct diagnosis *diagnosis);

/* The finding comes as a note with no cost. True if it applies. */
typedef bool rule_function(const struct facts *facts, struct finding *finding);

#define X(id, function, root_cause, title) rule_function function;
EVERY_RULE(X)
#undef X

/* Sets the cost, and makes the finding a warning if that is a real part of the run. */
void finding_cost(const struct facts *facts, struct finding *finding, double lost_ns);
/* The same for a share of the time in calls, of which only what training waited for is lost. */
void finding_cost_of_calls(const struct facts *facts, struct finding *finding, double share);

/* Sets the fix for the job's framework, and says where to make it. `site` may be "". */
void finding_fix(const struct facts *facts, struct finding *finding, const char *site,
                 const char *pytorch, const char *tensorflow, const char *other);

#define EVIDENCE(finding, ...) snprintf((finding)->evidence, sizeof(finding)->evidence, __VA_ARGS__)
#define TIME(ns) units_seconds((double)(ns) / 1e9).text
#define BYTES(bytes) units_bytes((uint64_t)(bytes)).text
#define COUNT(count, noun) units_plural((uint64_t)(count), noun).text
#define SHARE(part, all) units_share((double)(part), (double)(all)).text

static inline const char *facts_site(const struct facts *facts)
{
    return loop_setting(facts->lead, "site");
}

/* One sampler gives each index to one worker, so what its workers share is chunks and not samples.
 */
static inline bool facts_has_one_sampler(const struct facts *facts)
{
    return facts->loop->trainers == 1 &&
           strcmp(loop_setting(facts->lead, "dataset_kind"), "map") == 0;
}

static inline bool facts_is_much(const struct facts *facts, double ns)
{
    return ns >= INPUT_BOUND_SHARE * facts->span_ns;
}

#endif
