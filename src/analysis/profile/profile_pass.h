/* The pass over the records that makes a code profile. Only this folder uses it. */
#ifndef FEEDSCOPE_ANALYSIS_PROFILE_PROFILE_PASS_H
#define FEEDSCOPE_ANALYSIS_PROFILE_PROFILE_PASS_H

#include "analysis/profile/call_sites.h"
#include "analysis/profile/profile.h"

struct profile_pass {
    struct code_profile *profile;
    const struct selection *selection;
    struct map cpu_ns; /* by process */
    uint64_t most_cpu_ns;
    int64_t parent_pid;
    struct map outline_places; /* by place in the stack table: plus one, or IMPORT_PLACE */
    struct map stack_places;   /* plus one, by outline and thread, for samples with no callee */
    struct map known_classes;
    struct call_sites call_sites;
    bool has_started;
    struct names outline_keys, stack_keys, trace_keys, loop_keys;
    struct buffer key;
    bool failed;
};

/* A copy that lasts as long as the profile, or "" if there is no room. */
const char *pass_keep(struct profile_pass *pass, const char *text);

/* The key's place among those seen, or NAME_NONE if there is no room. */
uint32_t pass_place_of(struct profile_pass *pass, struct names *keys, const char *key);

/* These are false only when out of memory. A measure is any record that is no sample. */
bool pass_add_sample(struct profile_pass *pass, const struct stack_sample_record *sample);
bool pass_add_measure(struct profile_pass *pass, const struct record *record);
/* After the last record: gives each stack what is known of its lines and of its loop. */
bool pass_finish_stacks(const struct profile_pass *pass);

/* A record's number may be anything. Held to this range, sums of them are safe. */
static inline int64_t bounded(int64_t number)
{
    return MIN(MAX(number, 0), INT64_C(1) << 40);
}

/* A sample of a summary may stand for days. */
static inline int64_t bounded_time(int64_t ns)
{
    return MIN(MAX(ns, 0), INT64_C(1) << 56);
}

#endif
