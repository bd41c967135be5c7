/* How a whole job stands, from the latest status of each of its recorders. Reading it costs the
 * same however long the job has run. */
#ifndef FEEDSCOPE_STATUS_JOB_STATUS_H
#define FEEDSCOPE_STATUS_JOB_STATUS_H

#include "base/array.h"
#include "base/error.h"
#include "trace/record.h"

struct recorder_status {
    char *path;
    struct buffer records; /* holds the texts */
    struct status_record status;
    bool is_silent; /* it has not ended, and has stopped reporting */
};

struct trainer_status {
    struct status_trainer_record record;
    const struct recorder_status *recorder;
    size_t first_worker, worker_count;
};

/* A part of the wait, in each span. */
struct part_status {
    struct status_part_record record; /* without its span and time */
    double ns[STATUS_SPANS];
};

/* It leaves out the recorders of a requeued job's earlier attempts. Zeroed, it is empty. */
struct job_status {
    ARRAY(struct recorder_status) recorders;
    ARRAY(struct trainer_status) trainers; /* by rank */
    ARRAY(struct status_worker_record) workers;
    ARRAY(struct part_status) parts; /* the largest first */
    size_t files;                    /* of recorders, with or without a status */
    size_t starting, running, silent, hosts;
    int64_t updated_unix_ns; /* of the oldest status among those that run, or else the newest */
    int64_t age_ns;
    /* Times are means over the trainers, bytes are sums, and steps are the most of any. */
    struct status_figures figures[STATUS_SPANS];

    struct buffer diagnosis_records;
    bool has_diagnosis;
    struct status_verdict_record verdict;
    ARRAY(struct status_finding_record) findings;
};

/* `trace` is a directory, or one recorder's file. The status is replaced, and must be freed whether
 * or not this succeeds. */
bool job_status_read(struct job_status *job, const char *trace, struct error *error);

/* Replaces the diagnosis with these encoded records. False when out of memory. */
bool job_status_set_diagnosis(struct job_status *job, const struct buffer *records);

/* What the span's wait cost, or NOT_KNOWN. It is the wait, scaled as in the latest diagnosis. */
int64_t job_status_cost_ns(const struct job_status *job, enum status_span span);

/* An amount for each second of `ns`. NaN if either is not known. */
double status_rate(int64_t amount, int64_t ns);

void job_status_free(struct job_status *job);

#endif
