#include "import/darshan/merging.h"

#include <fnmatch.h>

enum raw_merge darshan_merge_of(const char *counter)
{
    static const struct {
        const char *names;
        enum raw_merge merge;
    } RULES[] = {
        {"*_@(STRIDE[1-4]|ACCESS[1-4]|FASTEST|SLOWEST|VARIANCE)_*", RAW_LOST},
        {"*_TIME_SIZE", RAW_LOST},
        {"*_START_TIMESTAMP", RAW_EARLIEST},
        {"*_END_TIMESTAMP", RAW_LATEST},
        {"*_MAX_*", RAW_LARGEST},
        {"*_@(MODE|ALIGNMENT|USE_*|DATASPACE_*|DATATYPE_*|CHUNK_*|BINS|BIN_WIDTH_*)", RAW_COMMON},
        {"LUSTRE_*", RAW_COMMON},
    };
    for (size_t i = 0; i < COUNT_OF(RULES); i++)
        if (fnmatch(RULES[i].names, counter, FNM_EXTMATCH) == 0)
            return RULES[i].merge;
    return RAW_ADDED;
}
