/* Growable arrays of any type, and small arithmetic helpers. A zeroed array is empty. */
#ifndef FEEDSCOPE_BASE_ARRAY_H
#define FEEDSCOPE_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h> /* MIN and MAX */

#define COUNT_OF(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))

/* For sums over a file's operations, whose amounts may be absurd. It leaves room to add a few. */
static inline int64_t add_capped(int64_t sum, int64_t amount)
{
    const int64_t most = INT64_C(1) << 61;
    return MIN(MIN(sum, most) + MIN(MAX(amount, 0), most), most);
}

#define ARRAY(type) \
    struct { \
        type *items; \
        size_t count; \
        size_t capacity; \
    }

/* `items` is the address of the array's item pointer. On failure nothing changes. */
bool array_reserve(void *items, size_t *capacity, size_t wanted, size_t item_bytes);
bool array_extend(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_bytes);

/* Makes room for `wanted` items. False when out of memory. */
#define ARRAY_RESERVE(array, wanted) \
    array_reserve((void *)&(array)->items, &(array)->capacity, wanted, sizeof *(array)->items)

/* Adds zeroed items until there are at least `wanted`. False when out of memory. */
#define ARRAY_EXTEND(array, wanted) \
    ((wanted) <= (array)->count || \
     array_extend((void *)&(array)->items, &(array)->count, &(array)->capacity, wanted, \
                  sizeof *(array)->items))

/* Adds one zeroed item and gives its address, or NULL when out of memory. */
#define ARRAY_PUSH(array) \
    (array_extend((void *)&(array)->items, &(array)->count, &(array)->capacity, \
                  (array)->count + 1, sizeof *(array)->items) \
         ? &(array)->items[(array)->count - 1] \
         : NULL)

#define ARRAY_FREE(array) \
    (free((void *)(array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

#endif
