/* These formats do not say what a sample is. Arrays of equal length are taken to be parts of the
 * same samples. If `x` and `y` have equal length, the one with the larger rows, `x`, holds the
 * samples: labels would repeat anyway. */
#include "formats/arrays.h"

#include "base/map.h"
#include "formats/split.h"

#include <ctype.h>
#include <string.h>

static bool is_named_like_labels(const char *name)
{
    static const char *const WORDS[] = {"y", "label", "labels", "target", "targets"};
    for (size_t length = 0; *name; name += length + (name[length] != '\0')) {
        for (length = 0; isalpha((unsigned char)name[length]);)
            length++;
        for (size_t i = 0; i < COUNT_OF(WORDS); i++)
            if (strlen(WORDS[i]) == length && strncasecmp(name, WORDS[i], length) == 0)
                return true;
    }
    return false;
}

static uint64_t length_of(const struct array_outline *array)
{
    return array->rank > 0 ? array->shape[0] : 1;
}

/* 0 for an array whose rows are single numbers. */
static uint64_t row_weight(const struct array_outline *array)
{
    enum { LARGEST_NUMBER_BYTES = 16 };
    if (array->rank == 0 || length_of(array) == 0)
        return 0;
    /* Strings beside real arrays are mostly names, and byte sequences are mostly images. */
    if (array->holds_sequences)
        return strcmp(array->dtype, "string") == 0 ? 1 : UINT64_MAX;
    uint64_t row_bytes = array->bytes / length_of(array);
    return array->rank > 1 || row_bytes > LARGEST_NUMBER_BYTES ? row_bytes : 0;
}

/* Fills `heaviest` with the largest row weight for each length. Sets `*is_one_sample` if there is a
 * single label, and no labels match another array's rows. */
static bool weigh(array_list *arrays, const char *file_name, struct map *heaviest,
                  bool *is_one_sample)
{
    for (struct array_outline *array = arrays->items; array < arrays->items + arrays->count;
         array++) {
        bool is_labels = is_named_like_labels(*array->name ? array->name : file_name);
        array->is_labels = is_labels;
        array->role = is_labels ? ARRAY_OTHER : ARRAY_OF_ROWS;
        uint64_t *weight = map_insert(heaviest, length_of(array));
        if (!weight)
            return false;
        *weight = MAX(*weight, is_labels ? 0 : row_weight(array));
    }
    bool has_labels = false;
    bool labels_fit = false;
    for (size_t i = 0; i < arrays->count; i++) {
        const struct array_outline *array = &arrays->items[i];
        has_labels |= array->role == ARRAY_OTHER && length_of(array) == 1;
        labels_fit |= array->role == ARRAY_OTHER && *map_find(heaviest, length_of(array)) > 0;
    }
    *is_one_sample = has_labels && !labels_fit;
    return true;
}

static uint64_t assign_whole(array_list *arrays, bool only_largest)
{
    uint64_t largest = 1;
    for (size_t i = 0; only_largest && i < arrays->count; i++)
        if (arrays->items[i].role != ARRAY_OTHER)
            largest = MAX(largest, arrays->items[i].bytes);
    uint64_t samples = 0;
    for (size_t i = 0; i < arrays->count; i++) {
        struct array_outline *array = &arrays->items[i];
        bool counts = array->role != ARRAY_OTHER && array->rank > 0 && array->bytes >= largest;
        array->role = !counts ? ARRAY_OTHER : array->holds_sequences ? ARRAY_OF_ROWS : ARRAY_WHOLE;
        samples += counts;
    }
    return only_largest ? 1 : samples;
}

static uint64_t assign_rows(array_list *arrays, struct map *heaviest, struct map *counted)
{
    uint64_t samples = 0;
    uint64_t longest = 0;
    for (size_t i = 0; i < arrays->count; i++) {
        struct array_outline *array = &arrays->items[i];
        uint64_t length = length_of(array);
        longest = MAX(longest, length);
        if (row_weight(array) == 0 || row_weight(array) != *map_find(heaviest, length))
            array->role = ARRAY_OTHER;
        if (array->role == ARRAY_OTHER)
            continue;
        uint64_t *splits = map_find(counted, length);
        uint64_t split = 1U << split_in_name(array->name, strlen(array->name));
        array->samples = *splits & split ? 0 : length;
        samples += array->samples;
        *splits |= split;
    }
    return samples > 0 ? samples : longest;
}

bool arrays_assign_roles(array_list *arrays, const char *file_name, bool whole, uint64_t *samples,
                         struct error *error)
{
    struct map heaviest = {0};
    struct map counted = {0};
    bool is_one_sample = false;
    bool ok = arrays->count == 0 || weigh(arrays, file_name, &heaviest, &is_one_sample);
    for (size_t i = 0; ok && i < arrays->count; i++)
        ok = map_insert(&counted, length_of(&arrays->items[i])) != NULL;
    if (ok)
        *samples = whole || is_one_sample ? assign_whole(arrays, !whole)
                                          : assign_rows(arrays, &heaviest, &counted);
    map_free(&heaviest);
    map_free(&counted);
    return ok || error_no_memory(error);
}

void arrays_free(array_list *arrays)
{
    for (size_t i = 0; i < arrays->count; i++)
        free(arrays->items[i].name);
    ARRAY_FREE(arrays);
}
