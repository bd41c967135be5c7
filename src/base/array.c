#include "base/array.h"

#include <string.h>

bool array_reserve(void *items, size_t *capacity, size_t wanted, size_t item_bytes)
{
    if (wanted <= *capacity)
        return true;
    size_t grown = MAX(wanted, *capacity + *capacity / 2 + 8);
    void *block;
    memcpy((void *)&block, items, sizeof block);
    block = reallocarray(block, grown, item_bytes);
    if (!block)
        return false;
    memcpy(items, (void *)&block, sizeof block);
    *capacity = grown;
    return true;
}

bool array_extend(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_bytes)
{
    if (wanted <= *count)
        return true;
    if (!array_reserve(items, capacity, wanted, item_bytes))
        return false;
    char *block;
    memcpy((void *)&block, items, sizeof block);
    memset(block + *count * item_bytes, 0, (wanted - *count) * item_bytes);
    *count = wanted;
    return true;
}
