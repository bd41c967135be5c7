/* The recorders of one job, one for each rank or host. They share a directory and never talk. */
#ifndef FEEDSCOPE_CAPTURE_COMPANY_H
#define FEEDSCOPE_CAPTURE_COMPANY_H

#include "capture/cold.h"
#include "trace/directory.h"
#include "trace/filter.h"

struct company {
    struct trace_identity identity;
    bool is_shared;    /* other recorders may write the same trace */
    int32_t recorders; /* how many in all, or 0 if that is not known */
    int evicted_lock;  /* held by the one that evicted for its host, or -1 */
};

struct company company_alone(void);
/* With `job_id` NULL the job is this recorder's alone, unless a launcher started it as one of
 * several ranks. */
struct company company_find(const char *job_id);

/* The name of a trace for a launcher's ranks, the same in each of them. */
void company_name_trace(const struct company *company, bool force, char *name, size_t size);

/* Of a host's recorders the first evicts the files, and the others wait until it has. */
bool company_evict(struct company *company, const text_list *paths, struct eviction *eviction,
                   struct error *error);

/* Hidden files in the directory say who is still recording. Failures only cost the report. */
void company_enter(const struct company *company, const struct trace_place *place);
/* True in the last one to end in this directory, which then speaks for the job. */
bool company_leave(struct company *company, const struct trace_place *place, bool job_ran);

#endif
