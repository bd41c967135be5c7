#include "base/units.h"
#include "query/views/dataset_table.h"
#include "render/text.h"
#include "tools/dataset/views/survey.h"

#include <inttypes.h>
#include <string.h>

enum { GROUPS_SHOWN = 20, COPIES_SHOWN = 6, COLUMNS_SHOWN = 8 };

static const char *name_of(const struct duplicates *result, const struct occurrence *sample)
{
    return sample->name == NAME_NONE ? NULL : names_text(&result->names, sample->name);
}

static void write_occurrence(FILE *out, const struct duplicates *result,
                             const struct occurrence *sample)
{
    fputs("  ", out);
    text_write(out, result->inputs.files.items[sample->input_id].path);
    if (name_of(result, sample)) {
        fputs(": ", out);
        text_write(out, name_of(result, sample));
    }
    if (sample->index != UNKNOWN_NUMBER)
        fprintf(out, ", %s %" PRIu64, sample->offset == UNKNOWN_NUMBER ? "row" : "record",
                sample->index);
    if (sample->offset != UNKNOWN_NUMBER)
        fprintf(out, " at offset %" PRIu64, sample->offset);
    if (sample->split < SPLIT_NONE)
        fprintf(out, " (%s)", split_name(sample->split));
    fputc('\n', out);
}

static void write_groups(FILE *out, const struct duplicates *result)
{
    for (size_t i = 0; i < MIN(result->groups.count, GROUPS_SHOWN); i++) {
        const struct duplicate_group *group = &result->groups.items[i];
        fprintf(out, "\n%s copies of %s%s\n", units_count(group->count).text,
                units_bytes(group->first->size).text, group->spans_splits ? ", across splits" : "");
        /* The last copy is shown too, since it is in another split if any is. */
        for (size_t copy = 0; copy < group->count; copy++)
            if (copy + 1 < COPIES_SHOWN || copy + 1 == group->count)
                write_occurrence(out, result, &group->first[copy]);
        if (group->count > COPIES_SHOWN)
            fprintf(out, "  ... and %s more\n", units_count(group->count - COPIES_SHOWN).text);
    }
    if (result->groups.count > GROUPS_SHOWN)
        fprintf(out, "\n... and %s; --json lists all\n",
                units_plural(result->groups.count - GROUPS_SHOWN, "more group").text);
}

static void write_tables(FILE *out, const struct duplicates *result)
{
    struct dataset_table table = {.alignment = "lrr"};
    dataset_table_add_all(&table, (const char *[]){"Split", "Samples", "Repeats within it", NULL});
    for (size_t i = 0; i < result->splits.count; i++) {
        const struct split_tally *split = &result->splits.items[i];
        if (split->samples > 0)
            dataset_table_add_all(&table,
                                  (const char *[]){split->name, units_count(split->samples).text,
                                                   units_count(split->repeats).text, NULL});
    }
    dataset_table_write(out, &table);

    table.alignment = "llr";
    table.cell_count = 0;
    dataset_table_add_all(&table,
                          (const char *[]){"Split", "Other split", "Samples in both", NULL});
    for (size_t i = 0; i < result->overlaps.count; i++) {
        const struct overlap *overlap = &result->overlaps.items[i];
        dataset_table_add_all(&table,
                              (const char *[]){result->splits.items[overlap->splits[0]].name,
                                               result->splits.items[overlap->splits[1]].name,
                                               units_count(overlap->shared).text, NULL});
    }
    dataset_table_write(out, &table);
}

static int compare_names(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

/* The order in which threads met them means nothing. The caller frees the list. */
static const char **sorted_columns(const struct duplicates *result, size_t *count)
{
    const struct names *columns = &result->columns.columns;
    const char **names = calloc(names_count(columns) + 1, sizeof *names);
    for (*count = 0; names && *count < names_count(columns); ++*count)
        names[*count] = names_text(columns, (uint32_t)*count);
    if (names)
        qsort((void *)names, *count, sizeof *names, compare_names);
    return names;
}

static void write_columns(FILE *out, const struct duplicates *result)
{
    size_t count;
    const char **names = sorted_columns(result, &count);
    for (size_t i = 0; i < MIN(count, COLUMNS_SHOWN); i++) {
        fputs(i > 0 ? ", " : "Rows were compared by ", out);
        text_write(out, names[i]);
    }
    if (count > COLUMNS_SHOWN)
        fprintf(out, " and %s", units_plural(count - COLUMNS_SHOWN, "more column").text);
    if (count > 0)
        fputs(" (--columns chooses).\n", out);
    free((void *)names);
}

void duplicates_write_text(FILE *out, const struct duplicates *result)
{
    uint64_t extra = result->samples - result->distinct;
    fprintf(out, "Found %s among %s.\n",
            extra ? units_plural(extra, "duplicate").text : "no duplicates",
            units_plural(result->samples, "sample").text);
    write_columns(out, result);
    omissions_write_text(out, &result->uncompared, "not compared");
    if (result->uncompared.failures > 0)
        fprintf(out,
                "Could not compare %s, so duplicates may have been missed.\n"
                "If they are not part of the dataset, leave their files out with --exclude.\n",
                units_plural(result->uncompared.failures, "item").text);
    write_tables(out, result);
    write_groups(out, result);
}

static void write_json_group(struct json *json, const struct duplicates *result,
                             const struct duplicate_group *group)
{
    char hash[33];
    snprintf(hash, sizeof hash, "%016" PRIx64 "%016" PRIx64, group->first->hash[0],
             group->first->hash[1]);
    json_begin_object(json, NULL);
    json_string(json, "hash", hash);
    json_uint(json, "bytes", group->first->size);
    json_bool(json, "between_splits", group->spans_splits);
    json_begin_array(json, "samples");
    for (const struct occurrence *sample = group->first; sample < group->first + group->count;
         sample++) {
        json_begin_row(json, NULL);
        json_string(json, "split", result->splits.items[sample->split].name);
        json_path(json, "path", result->inputs.files.items[sample->input_id].path);
        json_string(json, "name", name_of(result, sample));
        json_known_uint(json, "index", sample->index);
        json_known_uint(json, "offset", sample->offset);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

void duplicates_write_json(FILE *out, const struct duplicates *result)
{
    struct json json = {.out = out};
    json_begin_object(&json, NULL);
    json_uint(&json, "samples", result->samples);
    json_uint(&json, "distinct", result->distinct);
    json_uint(&json, "duplicates", result->samples - result->distinct);
    size_t column_count;
    const char **columns = sorted_columns(result, &column_count);
    json_begin_array(&json, "columns");
    for (size_t i = 0; i < column_count; i++)
        json_string(&json, NULL, columns[i]);
    json_end_array(&json);
    free((void *)columns);
    json_begin_array(&json, "splits");
    for (size_t i = 0; i < result->splits.count; i++) {
        const struct split_tally *split = &result->splits.items[i];
        if (split->samples == 0)
            continue;
        json_begin_row(&json, NULL);
        json_string(&json, "split", split->name);
        json_uint(&json, "samples", split->samples);
        json_uint(&json, "repeats", split->repeats);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_begin_array(&json, "overlaps");
    for (size_t i = 0; i < result->overlaps.count; i++) {
        const struct overlap *overlap = &result->overlaps.items[i];
        json_begin_row(&json, NULL);
        json_string(&json, "split", result->splits.items[overlap->splits[0]].name);
        json_string(&json, "other_split", result->splits.items[overlap->splits[1]].name);
        json_uint(&json, "samples", overlap->shared);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_begin_array(&json, "groups");
    for (size_t i = 0; i < result->groups.count; i++)
        write_json_group(&json, result, &result->groups.items[i]);
    json_end_array(&json);
    omissions_write_json(&json, "uncompared", &result->uncompared);
    json_end_object(&json);
}
