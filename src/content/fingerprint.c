#include "content/fingerprint.h"

extern const struct fingerprinter XXH3_FOR_baseline, XXH3_FOR_avx2, XXH3_FOR_avx512f;

const struct fingerprinter *fingerprinter_at(size_t index)
{
#ifdef __x86_64__
    __builtin_cpu_init(); /* a wrapper can get here before constructors have run */
    if (__builtin_cpu_supports("avx512f") && index-- == 0)
        return &XXH3_FOR_avx512f;
    if (__builtin_cpu_supports("avx2") && index-- == 0)
        return &XXH3_FOR_avx2;
#endif
    return index == 0 ? &XXH3_FOR_baseline : NULL;
}
