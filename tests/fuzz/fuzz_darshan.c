/* Darshan logs. Some seeds are not compressed, which lets mutations reach the records. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_job(bytes, size);
    return 0;
}
