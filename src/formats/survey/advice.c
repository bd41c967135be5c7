#include "formats/survey/advice.h"

#include "base/units.h"

#include <stdio.h>
#include <string.h>
#include <xxhash.h>

/* Tables are mostly streamed, so only row groups that also strain a worker's memory are named. */
#define LARGE_ROW_GROUP_BYTES (64 * MIB)
/* libhdf5 1.x caches 1 MiB of chunks. */
#define LARGE_CHUNK_BYTES MIB

enum {
    MANY_ROWS_A_BLOCK = 16,
    USUAL_WORKERS = 8,
    /* With no word on the workers, a toy dataset gets no advice on its shards. */
    MANY_SAMPLES = 1000,
    /* Shuffled data changes class this many times as often as data that is called sorted. */
    SORTED_RATIO = 4,
    FEWEST_EXPECTED_CHANGES = 16,
    LABELS_LIMIT = 100000,
};

static bool trains(enum split split)
{
    return split == SPLIT_TRAIN || split == SPLIT_NONE;
}

static struct file_layout *file_of(struct layout_facts *facts, const struct scan *scan)
{
    return ARRAY_EXTEND(&facts->files, scan->input_id + 1) ? &facts->files.items[scan->input_id]
                                                           : NULL;
}

bool layout_add_sample(struct layout_facts *facts, const struct scan *scan,
                       const struct sample *sample)
{
    enum split split = scan_split(scan, sample);
    if (!trains(split) || scan->kind.format == FORMAT_IMAGE)
        return true;
    struct file_layout *file = file_of(facts, scan);
    if (!file)
        return false;
    file->samples++;
    file->names_train |= split == SPLIT_TRAIN;
    file->has_parts |= sample->parts && sample->parts->part_count > 1;
    if (sample->label.kind == DATUM_NULL || facts->label_counts.count == LABELS_LIMIT)
        return true;
    struct span bytes = row_value_bytes(&sample->label);
    uint64_t label = XXH3_64bits(bytes.bytes, bytes.size);
    file->label_changes += file->labelled++ > 0 && label != file->last_label;
    file->last_label = label;
    uint64_t *count = map_insert(&facts->label_counts, label);
    return count && ++*count;
}

bool layout_add_file(struct layout_facts *facts, const struct scan *scan)
{
    if (scan->kind.format == FORMAT_IMAGE || scan->kind.format == FORMAT_UNKNOWN)
        return true;
    struct file_layout *file = file_of(facts, scan);
    if (!file)
        return false;
    file->format = scan->kind.format;
    file->samples += trains(scan->split) ? scan->untold_samples : 0;
    file->names_train |= scan->split == SPLIT_TRAIN;
    file->largest_block = scan->largest_block;
    return true;
}

void layout_add_array(struct layout_facts *facts, const struct scan *scan,
                      const struct array_outline *array)
{
    if (array->role != ARRAY_OF_ROWS || array->holds_sequences || array->shape[0] == 0 ||
        !(array->reads_whole_chunks || *array->compression) ||
        !trains(scan_split(scan, &(struct sample){.name = array->name})))
        return;
    uint64_t rows = MIN(array->chunks[0], array->shape[0]),
             bytes = array->bytes / array->shape[0] * rows;
    uint64_t most = facts->chunks.block.bytes;
    if (rows < MANY_ROWS_A_BLOCK || bytes < most ||
        (bytes == most && scan->input_id >= facts->chunks.input_id))
        return;
    snprintf(facts->chunks.name, sizeof facts->chunks.name, "%s",
             *array->name ? array->name : "the array");
    facts->chunks.input_id = scan->input_id;
    facts->chunks.block = (struct row_block){rows, bytes};
}

void layout_facts_free(struct layout_facts *facts)
{
    ARRAY_FREE(&facts->files);
    map_free(&facts->label_counts);
}

#define SAY(text, ...) snprintf(text, sizeof(text), __VA_ARGS__)

static struct advice *add_advice(struct advice_list *list, const char *id, const char *path)
{
    list->items[list->count] = (struct advice){id, path};
    return &list->items[list->count++];
}

static void advise_on_row_groups(const struct layout_facts *facts, const struct inputs *inputs,
                                 struct advice_list *list)
{
    const struct file_layout *worst = NULL;
    for (const struct file_layout *file = facts->files.items;
         file < facts->files.items + facts->files.count; file++)
        if (file->samples > 0 && file->largest_block.rows >= MANY_ROWS_A_BLOCK &&
            file->largest_block.bytes >
                (worst ? worst->largest_block.bytes : LARGE_ROW_GROUP_BYTES))
            worst = file;
    if (!worst)
        return;
    struct row_block block = worst->largest_block;
    bool is_parquet = worst->format == FORMAT_PARQUET;
    struct advice *advice =
        add_advice(list, "large-row-groups", inputs->files.items[worst - facts->files.items].path);
    SAY(advice->evidence,
        "A %s holds %s and %s. A loader that picks rows at random decodes one of these for each "
        "row.",
        is_parquet ? "row group" : "compressed batch", units_plural(block.rows, "row").text,
        units_bytes(block.bytes).text);
    uint64_t rows = MAX((uint64_t)((double)block.rows * (double)MIB / (double)block.bytes), 1);
    if (is_parquet)
        SAY(advice->fix,
            "Read the file in order through a shuffle buffer, or write it again with "
            "row_group_size=%ju, which is about 1 MiB.",
            (uintmax_t)rows);
    else
        SAY(advice->fix,
            "Write it again with compression=\"uncompressed\", so that it can be mapped.");
}

static void advise_on_chunks(const struct layout_facts *facts, const struct inputs *inputs,
                             struct advice_list *list)
{
    struct row_block block = facts->chunks.block;
    if (block.bytes <= LARGE_CHUNK_BYTES)
        return;
    struct advice *advice =
        add_advice(list, "large-chunks", inputs->files.items[facts->chunks.input_id].path);
    SAY(advice->evidence, "Reading one row of %s (%s) unpacks the chunks of %s (%s).",
        facts->chunks.name, units_bytes(block.bytes / block.rows).text,
        units_plural(block.rows, "row").text, units_bytes(block.bytes).text);
    SAY(advice->fix,
        "If the loader picks rows at random, write it again with chunks of whole rows, %ju to a "
        "chunk.",
        (uintmax_t)MAX(64 * KIB / (block.bytes / block.rows), 1));
}

static void advise_on_shards(const struct layout_facts *facts, uint64_t workers,
                             struct advice_list *list)
{
    uint64_t shards[2] = {0}, samples[2] = {0}; /* of no split, and named for training */
    for (const struct file_layout *file = facts->files.items;
         file < facts->files.items + facts->files.count; file++) {
        const struct file_format *format = format_row(file->format);
        if (file->samples > 0 && format->is_streamed && (!format->is_archive || file->has_parts)) {
            shards[file->names_train]++;
            samples[file->names_train] += file->samples;
        }
    }
    bool is_named = shards[true] > 0;
    uint64_t count = shards[is_named], readers = workers > 0 ? workers : USUAL_WORKERS;
    if (count == 0 || count >= readers || (workers == 0 && samples[is_named] < MANY_SAMPLES))
        return;
    struct advice *advice = add_advice(list, "few-shards", NULL);
    SAY(advice->evidence,
        "The %s is in %s. A loader that streams deals out whole files, so %s of %s would get "
        "none%s.",
        is_named ? "training data" : "data", units_plural(count, "file").text,
        units_count(readers - count).text, units_plural(readers, "worker").text,
        workers > 0 ? "" : " (--workers gives your number)");
    SAY(advice->fix, "If you stream it, write at least one file for each worker of every rank.");
}

/* In shuffled data, two neighbours differ as often as two samples that are drawn at random. */
static void advise_on_order(const struct layout_facts *facts, struct advice_list *list)
{
    uint64_t labelled = 0, pairs = 0, changes = 0;
    for (const struct file_layout *file = facts->files.items;
         file < facts->files.items + facts->files.count; file++) {
        labelled += file->labelled;
        pairs += file->labelled - (file->labelled > 0);
        changes += file->label_changes;
    }
    double differs = 1;
    struct map_entry class;
    for (size_t position = 0; map_next(&facts->label_counts, &position, &class);)
        differs -= (double)class.value / (double)labelled * (double)class.value / (double)labelled;
    double expected = differs * (double)pairs;
    if (expected < (double)FEWEST_EXPECTED_CHANGES || (double)(changes * SORTED_RATIO) > expected)
        return;
    struct advice *advice = add_advice(list, "sorted-by-class", NULL);
    SAY(advice->evidence,
        "The samples are sorted by class: it changes between %s of %s pairs of neighbours, where "
        "shuffling would give about %s. A loader that streams them will make batches of few "
        "classes.",
        units_count(changes).text, units_count(pairs).text,
        units_count((uint64_t)(expected + 0.5)).text);
    SAY(advice->fix, "Shuffle the samples once, across all files, and write them again. A loader "
                     "that picks samples by index needs no change.");
}

void advice_give(const struct layout_facts *facts, const struct inputs *inputs, uint64_t workers,
                 struct advice_list *list)
{
    list->count = 0;
    if (facts->files.count == 0)
        return;
    advise_on_row_groups(facts, inputs, list);
    advise_on_chunks(facts, inputs, list);
    advise_on_shards(facts, workers, list);
    advise_on_order(facts, list);
}
