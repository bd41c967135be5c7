/* A job as analyses see it: a catalog, and operations in segments that can be read in any order.
 *
 * A trace reader or an importer adds to a source. Several may add to the same one. A zeroed source
 * is empty. */
#ifndef FEEDSCOPE_TRACE_SOURCE_H
#define FEEDSCOPE_TRACE_SOURCE_H

#include "base/error.h"
#include "trace/catalog.h"

/* Takes a batch, which it may change. Returning false, with the error set, ends the pass. */
typedef bool operations_visitor(void *context, struct operation *operations, size_t count,
                                struct error *error);

/* Takes a mark, a sample, a content record or a job record, whose texts last only for the call. */
typedef bool timed_record_visitor(void *context, uint32_t recording, const struct record *record,
                                  struct error *error);

struct job_source;

/* The reader of one format. Embed it first in a struct that holds the format's own state. */
struct provider {
    /* Hands one segment's operations to the visitor. Damage is a gap in the catalog, not an
     * error. */
    bool (*read)(struct provider *provider, struct job_source *source, size_t segment_key,
                 operations_visitor *visit, void *context, struct error *error);
    /* May be NULL. */
    bool (*read_timed_records)(struct provider *provider, struct job_source *source,
                               timed_record_visitor *visit, void *context, struct error *error);
    void (*free)(struct provider *provider);
};

struct segment {
    struct provider *provider;
    size_t key;       /* the provider's own */
    int64_t first_ns; /* no operation in it starts earlier */
};

/* What a pass needs of the records in trace/profile_records.h. Making them from the text in a trace
 * of the first release takes time, so what is not asked for may be left as marks, or left out. */
struct profile_request {
    bool wants_every_process;
    int64_t pid;       /* otherwise the one that is wanted, or 0 for none */
    bool wants_stacks; /* and their frames, besides the samples */
};

/* Reading an operation is an effort of 1. About this much takes two seconds. */
#define EFFORT_OF_RECORD 4
#define QUICK_EFFORT INT64_C(8000000)

struct job_source {
    /* If this is set beforehand, a trace's reader takes summaries in place of what would be more
     * effort than that to read. */
    int64_t most_effort;
    struct catalog catalog;
    size_t sure_operations; /* the segments hold at least so many */
    ARRAY(struct segment) segments;
    ARRAY(struct provider *) providers;     /* owned */
    struct profile_request profile_request; /* of the pass that is under way */
    const enum record_kind *wanted_kinds;   /* likewise, or NULL for all */
    const volatile int *stop; /* if it is not NULL, passes fail with EINTR once it is set */
};

/* Visits one segment's operations. */
bool source_read_segment(struct job_source *source, size_t index, operations_visitor *visit,
                         void *context, struct error *error);

/* Visits every operation, in the order that is cheapest. Gaps may be found on the way, so judge a
 * trace's completeness afterwards. */
bool source_visit(struct job_source *source, operations_visitor *visit, void *context,
                  struct error *error);

/* Visits every mark, sample, content record and job record, with times on the job's clock. They
 * grow with a job's length, so the catalog does not hold them. Those of one thread or one monitor
 * come in order. */
bool source_visit_timed_records(struct job_source *source, timed_record_visitor *visit,
                                void *context, struct error *error);

/* The same, but it may leave out all but these kinds, which is quicker. The list ends with
 * RECORD_UNKNOWN. It must have RECORD_MARK for what the first release stored as marks. */
bool source_visit_kinds(struct job_source *source, const enum record_kind *kinds,
                        timed_record_visitor *visit, void *context, struct error *error);

static inline bool source_wants(const struct job_source *source, uint64_t kind)
{
    const enum record_kind *wanted = source->wanted_kinds;
    while (wanted && *wanted != RECORD_UNKNOWN && *wanted != kind)
        wanted++;
    return !wanted || *wanted != RECORD_UNKNOWN;
}

/* The same as source_visit_timed_records, for a visitor that needs profile records. */
bool source_visit_profile(struct job_source *source, struct profile_request request,
                          timed_record_visitor *visit, void *context, struct error *error);

/* Loads the starts of buffers that the job kept as text, for catalog_start_of. */
bool source_load_starts(struct job_source *source, struct error *error);

void source_free(struct job_source *source);

#endif
