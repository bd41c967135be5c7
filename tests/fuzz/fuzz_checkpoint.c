/* The checkpoints of bench's training. */
#include "fuzz.h"

#include "tools/bench/train/checkpoint.h"
#include "tools/bench/train/model.h"

#include <string.h>
#include <xxhash.h>

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most_bytes, unsigned seed)
{
    size = LLVMFuzzerMutate(bytes, size, most_bytes);
    if (seed % 8 && size >= sizeof(uint64_t)) {
        uint64_t checksum = XXH3_64bits(bytes, size - sizeof checksum);
        memcpy(bytes + size - sizeof checksum, &checksum, sizeof checksum);
    }
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct plan plan = {.settings.training.model = &TEST_MODEL, .image_size = 1};
    plan.variable_count = TEST_MODEL.variable_count(&plan);
    struct variables variables;
    struct error error;
    uint64_t step;
    if (variables_init(&variables, plan.variable_count, size % 4, &error))
        checkpoint_read(fuzz_file("model-1.ckpt", bytes, size), &plan, &variables, &step, &error);
    variables_free(&variables);
    return 0;
}
