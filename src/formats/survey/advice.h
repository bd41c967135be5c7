/* What in a dataset's layout will make training slow, or shuffle it poorly. */
#ifndef FEEDSCOPE_FORMATS_SURVEY_ADVICE_H
#define FEEDSCOPE_FORMATS_SURVEY_ADVICE_H

#include "base/map.h"
#include "formats/survey/scan.h"

/* What one file's training samples show. Those of no split count as training samples. */
struct file_layout {
    enum dataset_format format;
    uint64_t samples;
    bool has_parts;   /* as a WebDataset shard does */
    bool names_train; /* so files that name no split are something else */
    struct row_block largest_block;
    uint64_t labelled, last_label, label_changes;
};

/* A zeroed one is empty. One thread at a time may add to it. */
struct layout_facts {
    ARRAY(struct file_layout) files; /* by input */
    struct map label_counts;
    /* The training array in which one row costs the most to read. */
    struct {
        char name[256];
        size_t input_id;
        struct row_block block;
    } chunks;
};

/* Each is false when out of memory. */
bool layout_add_sample(struct layout_facts *facts, const struct scan *scan,
                       const struct sample *sample);
bool layout_add_file(struct layout_facts *facts, const struct scan *scan);
void layout_add_array(struct layout_facts *facts, const struct scan *scan,
                      const struct array_outline *array);
void layout_facts_free(struct layout_facts *facts);

struct advice {
    const char *id;
    const char *path; /* of the file that shows it best, or NULL */
    char evidence[512];
    char fix[320];
};

enum { ADVICE_KINDS = 4 };

struct advice_list {
    struct advice items[ADVICE_KINDS];
    size_t count;
};

/* `workers` is how many loader workers read the data, in all ranks together, or 0 if that is not
 * known. */
void advice_give(const struct layout_facts *facts, const struct inputs *inputs, uint64_t workers,
                 struct advice_list *list);

#endif
