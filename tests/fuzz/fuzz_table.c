/* CSV and JSON lines, plain or compressed. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_dataset("data.csv", bytes, size);
    fuzz_dataset("data.jsonl", bytes, size);
    return 0;
}
