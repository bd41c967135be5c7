/* Finding the samples whose hash comes more than once, in memory that follows only their number.
 *
 * Samples are dealt to buckets by their hash. A bucket that fills up goes to a temporary file, and
 * in the end each is searched by itself. */
#ifndef FEEDSCOPE_FORMATS_SURVEY_OCCURRENCES_H
#define FEEDSCOPE_FORMATS_SURVEY_OCCURRENCES_H

#include "base/array.h"
#include "base/error.h"

/* One sample. Numbers that do not apply are UNKNOWN_NUMBER. */
struct occurrence {
    uint64_t hash[2];
    uint64_t index;
    uint64_t offset;
    uint32_t input_id;
    uint32_t name;  /* in the result's `names`, or NAME_NONE */
    uint32_t split; /* in the result's `splits` */
    uint32_t size;  /* of what was hashed */
};

typedef ARRAY(struct occurrence) occurrence_list;

struct occurrence_store;

/* NULL when out of memory. */
struct occurrence_store *occurrence_store_new(void);

/* Any thread may call this. */
bool occurrence_store_add(struct occurrence_store *store, const struct occurrence *sample,
                          struct error *error);

/* Appends every sample that may have a copy to `repeated`, and calls `on_single` for the others. */
bool occurrence_store_sift(struct occurrence_store *store, occurrence_list *repeated,
                           void (*on_single)(void *context, const struct occurrence *sample),
                           void *context, struct error *error);

void occurrence_store_free(struct occurrence_store *store);

#endif
