/* What the audit's samples say about findings that reads can also show. Samples are asked first. */
#ifndef FEEDSCOPE_DIAGNOSE_RULES_SAMPLES_SAMPLES_H
#define FEEDSCOPE_DIAGNOSE_RULES_SAMPLES_SAMPLES_H

#include "diagnose/rule.h"

enum sample_verdict {
    SAMPLES_DO_NOT_TELL,
    SAMPLES_ARE_RIGHT,
    SAMPLES_ARE_WRONG, /* the finding is filled in */
};

enum sample_verdict samples_show_duplicates(const struct facts *facts, struct finding *finding);

/* Each is true if it has filled the finding in. */
bool samples_show_unread(const struct facts *facts, struct finding *finding);
bool samples_show_overlap(const struct facts *facts, struct finding *finding);
/* It leaves the fix to the caller. */
bool samples_show_same_order(const struct facts *facts, struct finding *finding);

/* In data.c: how to give each worker and rank its own part. */
void finding_add_splitting_fix(const struct facts *facts, struct finding *finding);

/* "about " where a count comes from a share of the keys. */
static inline const char *about(int64_t level)
{
    return level > 0 ? "about " : "";
}

#define NUMBER(count) units_count((uint64_t)MIN(count, 0x1p62)).text

/* Adds "Examples: indices 3, 7 and 9.", beginning with `label`, if there are any. */
void finding_add_examples(struct finding *finding, const char *label, struct examples examples);

/* Whether a library's sampler decides the indices, so that what it is meant to do is known. */
bool facts_knows_sampler(const struct facts *facts);

#endif
