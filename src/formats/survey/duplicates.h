/* Finding samples with the same bytes, by a 128-bit hash of each. */
#ifndef FEEDSCOPE_FORMATS_SURVEY_DUPLICATES_H
#define FEEDSCOPE_FORMATS_SURVEY_DUPLICATES_H

#include "formats/survey/compared_columns.h"
#include "formats/survey/occurrences.h"

/* Neighbouring occurrences with one hash. */
struct duplicate_group {
    const struct occurrence *first;
    size_t count;
    bool spans_splits;
};

/* Samples whose names give no split are told apart by the PATH that they came under. */
struct split_tally {
    const char *name;
    uint64_t samples;
    uint64_t repeats; /* copies of another sample in the same split */
};

struct overlap {
    uint32_t splits[2];
    uint64_t shared; /* distinct samples */
};

struct duplicates {
    uint64_t samples;
    occurrence_list repeated; /* which the groups point into */
    uint64_t distinct;
    ARRAY(struct duplicate_group) groups; /* those that span splits first, then in file order */
    ARRAY(struct split_tally) splits;     /* the first are those of `enum split`, even if empty */
    ARRAY(struct overlap) overlaps;
    struct omissions uncompared;
    struct compared_columns columns;
    struct names names;
    struct inputs inputs;
};

/* Damage is an error. The caller frees `result` whether or not this succeeds. */
bool duplicates_run(const struct survey_options *options, struct duplicates *result,
                    struct error *error);
void duplicates_free(struct duplicates *result);

#endif
