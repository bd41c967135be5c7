/* DFTracer's files. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_named_job("job.pfw", bytes, size);
    return 0;
}
