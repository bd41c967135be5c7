/* The training loop as its marks describe it: loaders, their passes, and how long they waited. */
#ifndef FEEDSCOPE_ANALYSIS_LOOP_LOOP_H
#define FEEDSCOPE_ANALYSIS_LOOP_LOOP_H

#include "analysis/loop/loader_setup.h"
#include "analysis/loop/process_log.h"
#include "analysis/loop/stall_log.h"
#include "analysis/select/runs.h"
#include "analysis/select/selection.h"

struct loop_pass {
    int64_t start_ns, end_ns;
    int64_t steps;
    int64_t wait_ns;        /* or NOT_KNOWN */
    int64_t first_wait_ns;  /* until the first batch; part of `wait_ns` */
    int64_t first_batch_ns; /* when that came */
    int64_t last_batch_ns;
    int64_t opening_wait_ns; /* until a batch had come from each worker */
    int64_t opened_ns;       /* when that was */
    int64_t closing_wait_ns; /* to learn that the pass has ended, as while workers stop */
    bool is_exhausted;
    bool has_ended; /* a mark says so */
    bool is_on_side_thread, is_without_gradients;
    int64_t updates_at_first_batch, updates_at_last_batch; /* its process's steps, by updates */
    int64_t order_count; /* how many of the sampler's indices `order` is a hash of; 0 for none */
    uint64_t order;
    int64_t marked_loader; /* its loader's number in the marks */
};

/* Loaders that one process made at one place in the code, and set up alike, count as one unless
 * they were in use side by side. Passes that served different purposes count as several. */
struct loop_loader {
    uint32_t recording;
    int64_t pid, tid, rank;
    bool is_training;   /* each process of a run has one such, even if it only evaluates */
    bool is_waited_for; /* its waits are part of the loop's */
    bool is_apart;      /* it serves evaluation, so its waits are also shown on their own */
    bool is_aside;      /* its passes are not epochs, but looks at one batch or the like */
    bool is_ahead;      /* a background thread took its batches, so its own waits are not known */
    bool is_sampled;    /* it stands for a loop's input statements, whose wait samples show */
    uint32_t run;       /* its process's, or NO_RUN if that does not train */
    int64_t steps;
    int64_t wait_ns;         /* or NOT_KNOWN */
    int64_t trained_batches; /* those of its passes in which the model was updated */
    int64_t fed_updates;     /* the most steps, by updates, that those can have fed */
    /* For a training loader: its whole process's figures, which may be NOT_KNOWN. */
    struct process_figures {
        int64_t steps, wait_ns, start_ns, span_ns;
    } process;
    ARRAY(struct loop_pass) passes;
    const struct loader_setup *setup; /* at its last pass */
};

/* The processes that trained together. */
struct loop_run {
    const struct loop_loader *lead; /* the training loader with the most steps */
    size_t trainers;
    size_t most_passes;       /* of a training loader */
    int64_t launch_ns;        /* when the first process was first seen */
    int64_t start_ns, end_ns; /* of all their passes */
    int64_t steps;            /* the lead's, or its optimizer's, or NOT_KNOWN */
    /* Means over the processes. Each may be NOT_KNOWN. */
    int64_t wait_ns; /* on any loader */
    int64_t evaluation_wait_ns;
    int64_t span_ns; /* from the first request to the end of the last step */
};

struct loop {
    ARRAY(struct loop_loader) loaders;
    ARRAY(struct loop_run) runs;           /* in order of time */
    const struct loop_loader *lead;        /* the training loader with the most steps, or NULL */
    const struct loader_setup *lead_setup; /* with no lead, one in which nothing is known */
    size_t trainers;                       /* in the lead's run */
    /* Sums over the runs, so the time between two runs is in none. Each may be NOT_KNOWN. */
    int64_t steps, wait_ns, span_ns;
    int64_t evaluation_wait_ns; /* the part of `wait_ns` on loaders that are apart */
    bool wait_is_sampled;       /* stack samples show the wait, or a part of it */
    const char *unknown_reason; /* why the wait is not known, or NULL; it is the first note too */
    ARRAY(const char *) notes;  /* why the probe could not tell something */
    struct stall_log stalls;
    ARRAY(struct loader_setup *) setups;
    struct names texts;
};

/* The loop is freed whether or not this succeeds. */
bool loop_compute(struct loop *loop, const struct selection *selection, struct error *error);
void loop_free(struct loop *loop);

/* The same for a job that runs: it takes records one at a time. Its size follows the numbers of
 * passes and processes. All are NULL or false only when out of memory. */
struct loop_builder;
struct loop_builder *loop_builder_new(void);
bool loop_builder_add(struct loop_builder *builder, uint32_t recording,
                      const struct record *record);
/* The loop so far, without its notes and stalls. It borrows from the builder until the next record,
 * and is freed whether or not this succeeds. */
bool loop_builder_snapshot(struct loop_builder *builder, const struct catalog *catalog,
                           struct loop *loop);
/* NULL if the process has sent nothing. */
const struct process_log *loop_builder_log(struct loop_builder *builder, uint32_t recording,
                                           int64_t pid);
void loop_builder_free(struct loop_builder *builder);

bool loop_same_process(const struct loop_loader *left, const struct loop_loader *right);

bool loop_evaluates(const struct loop_loader *loader);

/* A sum with a part that is NOT_KNOWN is NOT_KNOWN. */
void loop_add_wait(int64_t *sum_ns, int64_t wait_ns);

#endif
