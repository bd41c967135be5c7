/* The part of a job that a question is about. */
#ifndef FEEDSCOPE_ANALYSIS_SELECT_SELECTION_H
#define FEEDSCOPE_ANALYSIS_SELECT_SELECTION_H

#include "analysis/select/category.h"
#include "trace/filter.h"
#include "trace/source.h"

#define ANY_VALUE (-1)

/* Each number may be ANY_VALUE. */
struct selection_options {
    struct filter_options filter;
    int64_t rank;
    int layer;
    int category;
    bool takes_summaries; /* in place of single calls, where a trace has very many */
};

#define SELECT_EVERYTHING \
    ((struct selection_options){.rank = ANY_VALUE, .layer = ANY_VALUE, .category = ANY_VALUE})
#define SELECT_QUICKLY \
    ((struct selection_options){ \
        .rank = ANY_VALUE, .layer = ANY_VALUE, .category = ANY_VALUE, .takes_summaries = true})

struct selection {
    struct job_source *source;
    const struct catalog *catalog;
    struct filter filter;
    int64_t rank;
    int layer, category;   /* as they were asked for */
    bool takes_everything; /* of the layers that it takes */
    bool layers[LAYER_COUNT];
    bool *files;
    bool *threads;
    uint8_t *categories; /* of every file, taken or not */
    bool *caches;        /* by file: it is part of the dataset, but only a copy that tf.data made */
};

/* The source must outlive the selection, which is freed whether or not this succeeds. A rank that
 * the job lacks is an error. */
bool selection_make(struct selection *selection, struct job_source *source,
                    const struct selection_options *options, struct error *error);
/* With no layer named, a selection has only the layers of files. This adds sockets and processes,
 * to which paths and categories do not apply. */
void selection_go_beyond_files(struct selection *selection);
/* Whether a list of all events has sockets and processes. It has none if the user chose files, now
 * or when recording. */
bool selection_lists_beyond_files(const struct selection *selection);
/* Before a list of the events of one op, or of ANY_VALUE. */
bool selection_prepare_events(struct selection *selection, int op, struct error *error);
void selection_free(struct selection *selection);

static inline bool selection_takes(const struct selection *selection,
                                   const struct operation *operation)
{
    return selection->layers[operation->layer] &&
           (selection->takes_everything ||
            ((selection->files[operation->file] ||
              (operation->target != NO_FILE && selection->files[operation->target])) &&
             selection->threads[operation->thread]));
}

static inline bool selection_takes_counters(const struct selection *selection,
                                            const struct counters_record *record)
{
    return selection->files[record->file] && selection->threads[record->thread] &&
           selection->layers[record->layer];
}

/* A sum does not tell its files apart, so with a filter on paths none is taken. */
static inline bool selection_takes_sum(const struct selection *selection,
                                       const struct call_sum_record *sum)
{
    return selection->filter.rules.count == 0 && selection->threads[sum->thread] &&
           selection->layers[sum->layer] && (uint64_t)sum->category < CATEGORY_COUNT &&
           (selection->category == ANY_VALUE || selection->category == sum->category);
}

/* Whether a layer's counts go into totals. MPI-IO sits above POSIX, and would count twice. */
static inline bool selection_adds_layer(const struct selection *selection, int64_t layer)
{
    return layer != LAYER_MPIIO || !selection->layers[LAYER_POSIX];
}

#endif
