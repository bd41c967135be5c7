#include "analysis/epochs/sampled_offsets.h"

#include "analysis/select/file_sets.h"
#include "base/random.h"

enum { VISITS_BUDGET = 1 << 23 };

static int64_t size_of(const struct selection *selection, uint32_t file)
{
    const struct catalog_file *entry = &selection->catalog->files.items[file];
    return is_dataset_file(selection, file) &&
                   (entry->flags & (FILE_READ | FILE_MAPPED)) == FILE_READ
               ? (int64_t)catalog_file_bytes(entry)
               : 0;
}

static bool add_offset(struct sampled_offsets *offsets, uint64_t offset)
{
    if (!ARRAY_EXTEND(&offsets->offsets, offsets->count + 1))
        return false;
    offsets->offsets.items[offsets->count++] = offset;
    return true;
}

/* The shards of the latest survey. A place in the survey, plus one, for each file. */
static uint32_t *find_shards(const struct catalog *catalog, uint64_t *stride)
{
    const struct survey_shard *shards = catalog->survey.shards.items, *latest = shards;
    const struct recording *recordings = catalog->recordings.items;
    uint32_t *places = calloc(catalog->files.count + 1, sizeof *places);
    for (size_t i = 0; i < catalog->survey.shards.count; i++)
        if (recordings[shards[i].recording].end_ns > recordings[latest->recording].end_ns)
            latest = &shards[i];
    for (uint32_t i = 0; places && i < catalog->survey.shards.count; i++) {
        const struct shard_record *shard = &shards[i].record;
        uint32_t file = names_find(&catalog->paths, shard->path, strlen(shard->path));
        if (file == NAME_NONE || shards[i].recording != latest->recording ||
            shard->size_bytes != catalog->files.items[file].size_bytes ||
            shard->place_count != (int64_t)shards[i].loaded_places)
            continue;
        places[file] = i + 1;
        *stride = (uint64_t)shard->stride;
    }
    return places;
}

static bool is_one_sample(const char *path, const struct survey_shard *shard,
                          struct map *singles_by_set)
{
    if (category_names_image(path))
        return true;
    if (shard && !shard->record.is_one_sample)
        return false;
    uint64_t *singles = (shard ? map_insert : map_find)(singles_by_set, file_set_key(path));
    if (singles && shard)
        ++*singles;
    return shard || (singles && *singles >= SINGLES_TO_TRUST);
}

/* A stray file of another kind, such as a list of labels, gets no sampled offsets. */
static bool place_on_samples(struct sampled_offsets *offsets, const struct selection *selection,
                             uint64_t total_bytes)
{
    const struct catalog *catalog = selection->catalog;
    const struct stored_survey *survey = &catalog->survey;
    struct map singles_by_set = {0};
    uint64_t stray_bytes = 0, singles = 0;
    offsets->layout = LAYOUT_SINGLE;
    offsets->samples_per_offset = 1;
    uint32_t *shards = find_shards(catalog, &offsets->samples_per_offset);
    bool ok = shards != NULL;
    for (uint32_t file = 0; ok && file < catalog->files.count; file++) {
        offsets->first[file] = (uint32_t)offsets->count;
        int64_t size = size_of(selection, file);
        if (size == 0)
            continue;
        const struct survey_shard *shard =
            shards[file] ? &survey->shards.items[shards[file] - 1] : NULL;
        if (is_one_sample(catalog_path(catalog, file), shard, &singles_by_set)) {
            ok = singles++ % offsets->samples_per_offset > 0 ||
                 add_offset(offsets, (uint64_t)size / 2);
        } else if (shard) {
            offsets->layout = LAYOUT_RANGES;
            for (size_t i = 0; ok && i < shard->loaded_places; i++)
                ok = add_offset(offsets, survey->places.items[shard->first_place + i]);
        } else {
            stray_bytes += (uint64_t)size;
            ok = stray_bytes <= total_bytes / 20;
        }
    }
    offsets->first[catalog->files.count] = (uint32_t)offsets->count;
    free(shards);
    map_free(&singles_by_set);
    return ok && offsets->count > 0;
}

static void thin(struct sampled_offsets *offsets, size_t file_count)
{
    uint64_t stride = (offsets->count - 1) / SAMPLED_OFFSETS_BUDGET + 1;
    offsets->samples_per_offset *= stride;
    for (size_t file = 0; file <= file_count; file++)
        offsets->first[file] = (uint32_t)((offsets->first[file] + stride - 1) / stride);
    offsets->count = offsets->first[file_count];
    for (size_t i = 0; i < offsets->count; i++)
        offsets->offsets.items[i] = offsets->offsets.items[i * stride];
}

/* Each file's first sampled offset is at a random place, so that a small file has a fair chance of
 * getting one. */
static bool place_evenly(struct sampled_offsets *offsets, const struct selection *selection,
                         uint64_t total_bytes, uint64_t bytes_read)
{
    uint64_t least = MAX(total_bytes / SAMPLED_OFFSETS_BUDGET, bytes_read / VISITS_BUDGET);
    offsets->layout = LAYOUT_UNKNOWN;
    offsets->count = 0;
    offsets->spacing_bits = least ? (unsigned)(64 - __builtin_clzll(least)) : 0;
    uint64_t spacing = UINT64_C(1) << offsets->spacing_bits;
    struct random random = {0};
    size_t file_count = selection->catalog->files.count;
    for (uint32_t file = 0; file < file_count; file++) {
        offsets->first[file] = (uint32_t)offsets->count;
        uint64_t size = (uint64_t)size_of(selection, file);
        for (uint64_t offset = random_below(&random, spacing);
             offset < size && offsets->count < 2 * SAMPLED_OFFSETS_BUDGET; offset += spacing)
            if (!add_offset(offsets, offset))
                return false;
    }
    offsets->first[file_count] = (uint32_t)offsets->count;
    return true;
}

bool sampled_offsets_place(struct sampled_offsets *offsets, const struct selection *selection,
                           const struct summary *summary)
{
    size_t file_count = selection->catalog->files.count;
    *offsets = (struct sampled_offsets){.first = calloc(file_count + 1, sizeof *offsets->first)};
    if (!offsets->first)
        return false;
    if (summary->categories[CATEGORY_DATASET].lacks_events)
        return true;
    uint64_t total_bytes = 0;
    for (uint32_t file = 0; file < file_count; file++)
        total_bytes += (uint64_t)size_of(selection, file);
    if (place_on_samples(offsets, selection, total_bytes)) {
        thin(offsets, file_count);
        return true;
    }
    return place_evenly(offsets, selection, total_bytes,
                        summary->categories[CATEGORY_DATASET].counters.bytes_read);
}

/* The first of the file's sampled offsets that is at or past `offset`. */
static size_t first_offset_from(const struct sampled_offsets *offsets, struct offset_range file,
                                uint64_t offset)
{
    uint64_t first_offset = offsets->offsets.items[file.first];
    if (offset <= first_offset)
        return file.first;
    if (offsets->layout == LAYOUT_UNKNOWN)
        return file.first + MIN(((offset - first_offset - 1) >> offsets->spacing_bits) + 1,
                                file.end - file.first);
    while (file.first < file.end) {
        size_t middle = (file.first + file.end) / 2;
        if (offsets->offsets.items[middle] < offset)
            file.first = middle + 1;
        else
            file.end = middle;
    }
    return file.first;
}

struct offset_range sampled_offsets_visited(const struct sampled_offsets *offsets,
                                            const struct operation *read)
{
    struct offset_range file = {offsets->first[read->file], offsets->first[read->file + 1]};
    if (file.first == file.end || read->offset < 0 || read->result <= 0)
        return (struct offset_range){0};
    uint64_t offset = (uint64_t)read->offset;
    return (struct offset_range){first_offset_from(offsets, file, offset),
                                 first_offset_from(offsets, file, offset + (uint64_t)read->result)};
}

void sampled_offsets_free(struct sampled_offsets *offsets)
{
    free(offsets->first);
    ARRAY_FREE(&offsets->offsets);
}
