#include "tools/bench/train/variables.h"

#include "base/array.h"
#include "base/units.h"

#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE_BYTES (2 * MIB)

bool variables_allocate(float **floats, size_t count, struct error *error)
{
    size_t bytes = MAX(count, 1) * sizeof(float);
    size_t alignment = bytes < HUGE_PAGE_BYTES ? sizeof(max_align_t) : HUGE_PAGE_BYTES;
    if (!(*floats = aligned_alloc(alignment, roundup(bytes, alignment))))
        return error_set(error, "no memory for %s of variables", units_bytes(bytes).text);
    /* MPI pins each page that it copies between two processes of a host. */
    if (alignment == HUGE_PAGE_BYTES)
        madvise(*floats, roundup(bytes, alignment), MADV_HUGEPAGE);
    memset(*floats, 0, bytes);
    return true;
}

bool variables_init(struct variables *variables, size_t count, enum optimizer optimizer,
                    struct error *error)
{
    *variables = (struct variables){.count = count, .optimizer = optimizer};
    if (!variables_allocate(&variables->values, optimizer_arrays(optimizer) * count, error))
        return false;
    /* TensorFlow 1 starts RMSProp's mean squares, the second slot, at 1. */
    for (size_t i = 0; optimizer == OPTIMIZER_RMSPROP && i < count; i++)
        variables->values[2 * count + i] = 1;
    return true;
}

void variables_free(struct variables *variables)
{
    free(variables->values);
}

double variables_l2_loss(const struct variables *variables)
{
    double sum = 0;
    for (size_t i = 0; i < variables->count; i++)
        sum += (double)variables->values[i] * variables->values[i];
    return sum / 2;
}

void variables_decay(const struct variables *variables, double weight_decay, double scale,
                     float *gradient)
{
    float decay = (float)weight_decay, factor = (float)scale;
    for (size_t i = 0; i < variables->count; i++)
        gradient[i] = factor * (gradient[i] + decay * variables->values[i]);
}
