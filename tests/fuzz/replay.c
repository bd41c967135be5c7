/* Stands in for libFuzzer: gives the target each file that is named, and prints its name. */
#include "fuzz.h"

#include "base/file.h"

#include <stdio.h>
#include <stdlib.h>

size_t LLVMFuzzerMutate(uint8_t *bytes __attribute__((unused)), size_t size __attribute__((unused)),
                        size_t most_bytes __attribute__((unused)))
{
    abort();
}

int main(int count, char **paths)
{
    fuzz_asks_everything = true;
    for (int i = 1; i < count; i++) {
        struct buffer file = {0};
        struct error error;
        if (!file_read_whole(paths[i], 1 << 24, &file, &error)) {
            fprintf(stderr, "%s\n", error.message);
            return 1;
        }
        puts(paths[i]);
        fflush(stdout);
        LLVMFuzzerTestOneInput(file.bytes, file.size);
        buffer_free(&file);
    }
    return 0;
}
