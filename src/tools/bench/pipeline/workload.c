#include "tools/bench/pipeline/workload.h"

#include "base/array.h"

#include <string.h>

static const struct workload WORKLOADS[] = {
    {"resnet50", FORMAT_TFRECORD, 1024, 1251, 114660, 0, 400, 8, 0.90},
    {"unet3d", FORMAT_NPZ, 168, 1, 146600628, 68341808, 7, 4, 0.90},
    {"cosmoflow", FORMAT_TFRECORD, 524288, 1, 2828486, 71311, 1, 4, 0.70},
};

const struct workload *workload_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(WORKLOADS); i++)
        if (strcmp(WORKLOADS[i].name, name) == 0)
            return &WORKLOADS[i];
    return NULL;
}
