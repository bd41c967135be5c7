#include "analysis/points.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/random.h"

/* Indexing reads the dataset's files, which may be far away. */
#define INDEXING_NS NS_PER_SECOND
enum { SINGLES_TO_TRUST = 16, VISITS_BUDGET = 1 << 23, SAMPLES_BUDGET = 1 << 22 };

static int64_t size_of(const struct selection *selection, uint32_t file)
{
    const struct catalog_file *entry = &selection->catalog->files.items[file];
    return is_dataset_file(selection, file) && entry->flags & FILE_READ
               ? (int64_t)catalog_file_bytes(entry)
               : 0;
}

static const char *extension(const char *path)
{
    return strrchr(path_name(path), '.') ?: "";
}

static bool add_point(struct points *points, uint64_t offset)
{
    if (!ARRAY_EXTEND(&points->offsets, points->count + 1))
        return false;
    points->offsets.items[points->count++] = offset;
    return true;
}

/* After a few files with one extension have been single samples, the rest are taken to be. A stray
 * file of another kind, such as a list of labels, gets no points. */
static bool place_on_samples(struct points *points, const struct selection *selection,
                             sample_indexer *indexer, uint64_t total_bytes)
{
    const struct catalog *catalog = selection->catalog;
    int64_t deadline_ns = clock_monotonic_ns() + INDEXING_NS;
    sample_ranges ranges = {0};
    const char *trusted = "";
    size_t singles = 0;
    uint64_t stray_bytes = 0;
    bool ok = true;
    points->layout = LAYOUT_SINGLE;
    for (uint32_t file = 0; ok && file < catalog->files.count; file++) {
        points->first[file] = (uint32_t)points->count;
        int64_t size = size_of(selection, file);
        const char *path = catalog_path(catalog, file);
        if (size == 0)
            continue;
        bool is_like = strcmp(extension(path), trusted) == 0;
        ranges.count = 0;
        enum sample_layout layout = is_like && singles >= SINGLES_TO_TRUST
                                        ? LAYOUT_SINGLE
                                        : indexer(path, size, deadline_ns, &ranges);
        if (layout == LAYOUT_SINGLE) {
            trusted = singles == 0 ? extension(path) : trusted;
            singles += singles == 0 || is_like;
            ok = add_point(points, (uint64_t)size / 2);
        }
        for (size_t i = 0; layout == LAYOUT_RANGES && ok && i < ranges.count; i++)
            ok = add_point(points, ranges.items[i].offset + ranges.items[i].size_bytes / 2);
        points->layout = layout == LAYOUT_RANGES ? layout : points->layout;
        stray_bytes += layout == LAYOUT_UNKNOWN ? (uint64_t)size : 0;
        ok &= stray_bytes <= total_bytes / 20 && points->count <= SAMPLES_BUDGET;
    }
    points->first[catalog->files.count] = (uint32_t)points->count;
    ARRAY_FREE(&ranges);
    return ok && points->count > 0;
}

static void thin(struct points *points, size_t file_count)
{
    uint64_t stride = points->samples_per_point = (points->count - 1) / POINTS_BUDGET + 1;
    for (size_t file = 0; file <= file_count; file++)
        points->first[file] = (uint32_t)((points->first[file] + stride - 1) / stride);
    points->count = points->first[file_count];
    for (size_t i = 0; i < points->count; i++)
        points->offsets.items[i] = points->offsets.items[i * stride];
}

/* Each file's first point is at a random place, so that a small file has its fair chance of one. */
static bool place_evenly(struct points *points, const struct selection *selection,
                         uint64_t total_bytes, uint64_t bytes_read)
{
    uint64_t least = MAX(total_bytes / POINTS_BUDGET, bytes_read / VISITS_BUDGET);
    points->layout = LAYOUT_UNKNOWN;
    points->count = 0;
    points->spacing_bits = least ? (unsigned)(64 - __builtin_clzll(least)) : 0;
    uint64_t spacing = UINT64_C(1) << points->spacing_bits;
    struct random random = {0};
    size_t file_count = selection->catalog->files.count;
    for (uint32_t file = 0; file < file_count; file++) {
        points->first[file] = (uint32_t)points->count;
        uint64_t size = (uint64_t)size_of(selection, file);
        for (uint64_t offset = random_below(&random, spacing);
             offset < size && points->count < 2 * POINTS_BUDGET; offset += spacing)
            if (!add_point(points, offset))
                return false;
    }
    points->first[file_count] = (uint32_t)points->count;
    return true;
}

bool points_place(struct points *points, const struct selection *selection,
                  const struct summary *summary, sample_indexer *indexer)
{
    size_t file_count = selection->catalog->files.count;
    *points = (struct points){.first = calloc(file_count + 1, sizeof *points->first)};
    if (!points->first)
        return false;
    if (summary->categories[CATEGORY_DATASET].lacks_events)
        return true;
    uint64_t total_bytes = 0;
    for (uint32_t file = 0; file < file_count; file++)
        total_bytes += (uint64_t)size_of(selection, file);
    if (indexer && place_on_samples(points, selection, indexer, total_bytes)) {
        thin(points, file_count);
        return true;
    }
    return place_evenly(points, selection, total_bytes,
                        summary->categories[CATEGORY_DATASET].counters.bytes_read);
}

/* The first of the file's points that is at or past `offset`. */
static size_t point_from(const struct points *points, struct point_range file, uint64_t offset)
{
    uint64_t first_offset = points->offsets.items[file.first];
    if (offset <= first_offset)
        return file.first;
    if (points->layout == LAYOUT_UNKNOWN)
        return file.first + MIN(((offset - first_offset - 1) >> points->spacing_bits) + 1,
                                file.end - file.first);
    while (file.first < file.end) {
        size_t middle = (file.first + file.end) / 2;
        if (points->offsets.items[middle] < offset)
            file.first = middle + 1;
        else
            file.end = middle;
    }
    return file.first;
}

struct point_range points_visited(const struct points *points, const struct operation *read)
{
    struct point_range file = {points->first[read->file], points->first[read->file + 1]};
    if (file.first == file.end || read->offset < 0 || read->result <= 0)
        return (struct point_range){0};
    uint64_t offset = (uint64_t)read->offset;
    return (struct point_range){point_from(points, file, offset),
                                point_from(points, file, offset + (uint64_t)read->result)};
}

void points_free(struct points *points)
{
    free(points->first);
    ARRAY_FREE(&points->offsets);
}
