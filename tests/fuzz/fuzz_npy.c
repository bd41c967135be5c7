/* NumPy's npy and npz files, and tars, whose members the project's own code makes samples of. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_dataset("data.npy", bytes, size);
    return 0;
}
