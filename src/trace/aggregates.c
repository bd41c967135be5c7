#include "trace/aggregates.h"

#include "base/units.h"

const uint64_t TRANSFER_SIZE_LIMITS[TRANSFER_SIZE_BINS] = {
    100, KIB, 10 * KIB, 100 * KIB, MIB, 4 * MIB, 10 * MIB, 100 * MIB, GIB, UINT64_MAX};
