/* The host's figures as CSV, in the layouts of dstat, iostat-csv and nvidia-smi. */
#ifndef FEEDSCOPE_OUTPUT_EXPERIMENT_HOST_LOGS_H
#define FEEDSCOPE_OUTPUT_EXPERIMENT_HOST_LOGS_H

#include "monitor/host.h"
#include "monitor/nvml.h"

#include <stdio.h>
#include <time.h>

void dstat_write_heading(FILE *out);
void dstat_write_row(FILE *out, const struct host_watch *host, const struct tm *now);

void iostat_write_heading(FILE *out, const struct host_watch *host);
void iostat_write_row(FILE *out, const struct host_watch *host, const struct tm *now);

void nvidia_smi_write_heading(FILE *out);
void nvidia_smi_write_row(FILE *out, const struct gpu_state *gpu);

#endif
