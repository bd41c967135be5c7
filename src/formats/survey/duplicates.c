#include "formats/survey/duplicates.h"

#include "base/map.h"
#include "formats/survey/identity.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

struct finder {
    struct duplicates *result;
    uint32_t *argument_splits; /* by input: the split for samples that have none of their own */
    struct occurrence_store *store;
    pthread_mutex_t lock; /* over the result */
};

static bool on_sample(const struct scan *scan, const struct sample *sample, struct error *error)
{
    struct finder *finder = scan->listener->context;
    struct duplicates *result = finder->result;
    struct identity identity = identity_of(scan, sample);
    if (identity.lacks_chosen)
        return error_set(error,
                         "%s: the sample at offset %" PRIu64
                         " lacks a %s that --columns names; `dataset inspect` lists them",
                         scan->input->path, sample->offset, sample->parts ? "part" : "feature");
    enum split split = scan_split(scan, sample);
    struct occurrence occurrence = {
        .hash = {identity.hash[0], identity.hash[1]},
        .index = sample->index,
        .offset = sample->offset,
        .input_id = (uint32_t)scan->input_id,
        .name = NAME_NONE,
        .split = split != SPLIT_NONE ? split : finder->argument_splits[scan->input_id],
        .size = (uint32_t)identity.size,
    };
    const char *name = sample->name ? sample->name : (const char *)identity.filename.bytes;
    size_t length =
        name ? strnlen(name, sample->name ? PATH_MAX : MIN(identity.filename.size, PATH_MAX)) : 0;

    if (length > 0) {
        pthread_mutex_lock(&finder->lock);
        occurrence.name = names_intern(&result->names, name, length);
        pthread_mutex_unlock(&finder->lock);
        if (occurrence.name == NAME_NONE)
            return error_no_memory(error);
    }
    return occurrence_store_add(finder->store, &occurrence, error);
}

static bool on_columns(const struct scan *scan, const column_list *columns, struct error *error)
{
    struct finder *finder = scan->listener->context;
    pthread_mutex_lock(&finder->lock);
    bool ok = compared_columns_add(&finder->result->columns, scan, columns, error);
    pthread_mutex_unlock(&finder->lock);
    return ok;
}

static bool on_omission(const struct scan *scan, struct omitted omitted, struct error *error)
{
    struct finder *finder = scan->listener->context;
    return omissions_add(&finder->result->uncompared, scan, omitted, error);
}

static enum omission omission_of_array(const struct scan *scan, const struct array_outline *array)
{
    if (array->is_unwritten || array->is_labels)
        return OMITS_NOTHING;
    if (array->role != ARRAY_OTHER)
        return OMITS_SAMPLES;
    /* A plain vector beside no larger samples may be the data itself, as tokens are. */
    return array->bytes <= scan->sample_bytes ? OMITS_NOTHING : OMITS_TEXT;
}

static bool on_array(const struct scan *scan, const struct array_outline *array,
                     struct error *error)
{
    if (array->role != ARRAY_OTHER && !*array->obstacle)
        return true;
    error_format(error, 0, "%s%s%s: %s", scan->input->path, *array->name ? ": " : "", array->name,
                 *array->obstacle ? array->obstacle
                                  : "it was treated as labels or other side data");
    return on_omission(
        scan, (struct omitted){omission_of_array(scan, array), array->bytes, UNKNOWN_NUMBER},
        error);
}

static bool on_file(const struct scan *scan, struct error *error)
{
    struct finder *finder = scan->listener->context;
    omissions_count_file(&finder->result->uncompared, scan);
    if (!scan->is_not_utf8)
        return true;
    error_format(error, 0,
                 "%s: its text is not UTF-8, so rows with accents match only those that were saved "
                 "the same way; save it as CSV UTF-8",
                 scan->input->path);
    return on_omission(
        scan,
        (struct omitted){finder->result->inputs.files.count > 1 ? OMITS_SAMPLES : OMITS_NOTHING, 0,
                         UNKNOWN_NUMBER},
        error);
}

static int compare_numbers(uint64_t left, uint64_t right)
{
    return (left > right) - (left < right);
}

static int compare_places(const struct occurrence *left, const struct occurrence *right,
                          const struct names *names)
{
    int order = compare_numbers(left->input_id, right->input_id);
    if (order == 0)
        order = compare_numbers(left->offset, right->offset);
    if (order == 0 && left->name != NAME_NONE && right->name != NAME_NONE)
        order = strcmp(names_text(names, left->name), names_text(names, right->name));
    return order != 0 ? order : compare_numbers(left->index, right->index);
}

static int compare_occurrences(const void *left_sample, const void *right_sample, void *names)
{
    const struct occurrence *left = left_sample;
    const struct occurrence *right = right_sample;
    int order = memcmp(left->hash, right->hash, sizeof left->hash);
    if (order == 0)
        order = compare_numbers(left->split, right->split);
    return order != 0 ? order : compare_places(left, right, names);
}

static int compare_groups(const void *left_group, const void *right_group, void *names)
{
    const struct duplicate_group *left = left_group;
    const struct duplicate_group *right = right_group;
    int order = right->spans_splits - left->spans_splits;
    return order != 0 ? order : compare_places(left->first, right->first, names);
}

static int compare_overlaps(const void *left_overlap, const void *right_overlap)
{
    const uint32_t *left = ((const struct overlap *)left_overlap)->splits;
    const uint32_t *right = ((const struct overlap *)right_overlap)->splits;
    return compare_numbers((uint64_t)left[0] << 32 | left[1], (uint64_t)right[0] << 32 | right[1]);
}

/* `pairs` counts, by two splits, the samples that they share. */
static bool count_group(struct duplicates *result, const struct occurrence *first, size_t count,
                        struct map *pairs)
{
    result->distinct++;
    for (size_t i = 0; i < count; i++) {
        bool repeats = i > 0 && first[i].split == first[i - 1].split;
        result->splits.items[first[i].split].samples++;
        result->splits.items[first[i].split].repeats += repeats;
        for (size_t j = 0; !repeats && j < i; j++) {
            if (first[j].split == first[j + 1].split)
                continue;
            uint64_t *shared = map_insert(pairs, (uint64_t)first[j].split << 32 | first[i].split);
            if (!shared)
                return false;
            ++*shared;
        }
    }
    if (count == 1)
        return true;
    struct duplicate_group *group = ARRAY_PUSH(&result->groups);
    if (group)
        *group = (struct duplicate_group){first, count, first->split != first[count - 1].split};
    return group != NULL;
}

static bool list_overlaps(struct duplicates *result, const struct map *pairs)
{
    struct map_entry pair;
    for (size_t position = 0; map_next(pairs, &position, &pair);) {
        struct overlap *overlap = ARRAY_PUSH(&result->overlaps);
        if (!overlap)
            return false;
        *overlap = (struct overlap){{(uint32_t)(pair.key >> 32), (uint32_t)pair.key}, pair.value};
    }
    if (result->overlaps.items)
        qsort(result->overlaps.items, result->overlaps.count, sizeof(struct overlap),
              compare_overlaps);
    return true;
}

static void count_single(void *context, const struct occurrence *sample)
{
    struct duplicates *result = context;
    result->distinct++;
    result->splits.items[sample->split].samples++;
}

static bool find_groups(struct duplicates *result, struct occurrence_store *store,
                        struct error *error)
{
    if (!occurrence_store_sift(store, &result->repeated, count_single, result, error))
        return false;
    struct occurrence *samples = result->repeated.items;
    size_t count = result->repeated.count;
    result->samples = result->distinct + count;
    const remark_list *uncompared = &result->uncompared.list;
    if (result->samples == 0)
        return error_set(error, "found no samples to compare%s%s", uncompared->count ? "; " : "",
                         uncompared->count ? uncompared->items[0].message : "");
    if (count > 0)
        qsort_r(samples, count, sizeof *samples, compare_occurrences, &result->names);
    struct map pairs = {0};
    bool ok = true;
    for (size_t start = 0, end = 0; ok && start < count; start = end) {
        while (end < count &&
               memcmp(samples[start].hash, samples[end].hash, sizeof samples->hash) == 0)
            end++;
        ok = count_group(result, samples + start, end - start, &pairs);
    }
    ok = ok && list_overlaps(result, &pairs);
    map_free(&pairs);
    if (result->groups.count > 1)
        qsort_r(result->groups.items, result->groups.count, sizeof(struct duplicate_group),
                compare_groups, &result->names);
    return ok || error_no_memory(error);
}

static bool name_splits(struct finder *finder, struct error *error)
{
    struct duplicates *result = finder->result;
    const struct input *files = result->inputs.files.items;
    finder->argument_splits = calloc(result->inputs.files.count, sizeof(uint32_t));
    if (!finder->argument_splits || !ARRAY_EXTEND(&result->splits, SPLIT_NONE))
        return error_no_memory(error);
    for (enum split split = 0; split < SPLIT_NONE; split++)
        result->splits.items[split].name = split_name(split);
    for (size_t i = 0; i < result->inputs.files.count; i++) {
        if (i == 0 || files[i].argument != files[i - 1].argument) {
            struct split_tally *tally = ARRAY_PUSH(&result->splits);
            if (!tally)
                return error_no_memory(error);
            tally->name = files[i].argument;
        }
        finder->argument_splits[i] = (uint32_t)result->splits.count - 1;
    }
    return true;
}

bool duplicates_run(const struct survey_options *options, struct duplicates *result,
                    struct error *error)
{
    *result = (struct duplicates){0};
    struct finder finder = {result, .store = occurrence_store_new(),
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    const struct scan_listener listener = {"hashing", SCAN_SAMPLES, on_sample, on_array,  NULL,
                                           on_file,   on_omission,  &finder,   on_columns};
    bool ok =
        (finder.store || error_no_memory(error)) &&
        inputs_list(options->paths, options->path_count, &result->inputs, error) &&
        name_splits(&finder, error) &&
        omissions_begin(&result->uncompared, options->path_count, error) &&
        scan_run(options, &result->inputs, &listener, error) &&
        compared_columns_find_strays(&result->columns, &result->inputs, &result->uncompared, error);
    omissions_settle(&result->uncompared, &result->inputs);
    free(finder.argument_splits);
    ok = ok && find_groups(result, finder.store, error);
    occurrence_store_free(finder.store);
    return ok;
}

void duplicates_free(struct duplicates *result)
{
    ARRAY_FREE(&result->repeated);
    compared_columns_free(&result->columns);
    ARRAY_FREE(&result->groups);
    ARRAY_FREE(&result->splits);
    ARRAY_FREE(&result->overlaps);
    omissions_free(&result->uncompared);
    names_free(&result->names);
    inputs_free(&result->inputs);
}
