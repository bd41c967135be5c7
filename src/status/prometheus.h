/* A job's status as a file for node_exporter's textfile collector. */
#ifndef FEEDSCOPE_STATUS_PROMETHEUS_H
#define FEEDSCOPE_STATUS_PROMETHEUS_H

#include "status/job_status.h"

/* Replaces the file all at once, and lets everybody read it. Each series has the label `trace`, so
 * that several jobs can share a host. What is not known is left out. */
bool prometheus_write(const char *path, const char *trace, const struct job_status *job,
                      bool is_running, struct error *error);

#endif
