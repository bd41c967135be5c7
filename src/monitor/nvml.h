/* NVIDIA's GPUs, through the driver's management library, which is loaded at run time. Any of these
 * calls may take seconds. */
#ifndef FEEDSCOPE_MONITOR_NVML_H
#define FEEDSCOPE_MONITOR_NVML_H

#include "monitor/sampling.h"

#include <stddef.h>

struct nvml;

/* Finds the GPUs that `visible`, the value of CUDA_VISIBLE_DEVICES or NULL, leaves to the job. NULL
 * if there is none. */
struct nvml *nvml_open(const char *visible, struct error *error);

size_t nvml_gpu_count(const struct nvml *nvml);

/* What a GPU cannot tell is left out. */
void nvml_sample(const struct nvml *nvml, const struct monitor_look *look);

void nvml_close(struct nvml *nvml);

#endif
