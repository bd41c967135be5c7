#include "marks/audit/classes.h"

#include <stdlib.h>
#include <sys/param.h>

/* A fair draw from a large batch says as much as the whole of it. */
enum { MOST_CLASSES = 2048, SLOT_BITS = 12, MOST_LABELS = 512 };

struct class_counts {
    uint16_t slots[1 << SLOT_BITS]; /* a place in `classes`, plus one */
    struct {
        double label;
        int64_t samples, last_batch;
    } classes[MOST_CLASSES];
    struct audit_classes_record sums;
    int64_t batches_per_slice;
    int64_t slices[CLASS_SLICES][CLASS_GROUPS];
};

struct class_counts *class_counts_new(void)
{
    struct class_counts *counts = calloc(1, sizeof *counts);
    if (counts)
        counts->batches_per_slice = 1;
    return counts;
}

/* Its place, which is made if it is new. MOST_CLASSES if there is no room. */
static size_t place_of(struct class_counts *counts, double label)
{
    size_t slot = (uint64_t)bits_of_real(label) * 0x9e3779b97f4a7c15U >> (64 - SLOT_BITS);
    for (; counts->slots[slot]; slot = (slot + 1) % (1 << SLOT_BITS))
        if (counts->classes[counts->slots[slot] - 1].label == label)
            return counts->slots[slot] - 1U;
    if (counts->sums.classes == MOST_CLASSES)
        return MOST_CLASSES;
    counts->classes[counts->sums.classes].label = label;
    counts->slots[slot] = (uint16_t)++counts->sums.classes;
    return counts->slots[slot] - 1U;
}

/* When the slices are full, each two become one. */
static int64_t *current_slice(struct class_counts *counts)
{
    if (counts->sums.batches == CLASS_SLICES * counts->batches_per_slice) {
        counts->batches_per_slice *= 2;
        for (size_t i = 0; i < CLASS_SLICES; i++)
            for (size_t group = 0; group < CLASS_GROUPS; group++)
                counts->slices[i][group] =
                    2 * i < CLASS_SLICES
                        ? counts->slices[2 * i][group] + counts->slices[2 * i + 1][group]
                        : 0;
    }
    return counts->slices[counts->sums.batches / counts->batches_per_slice];
}

double class_counts_add(struct class_counts *counts, const struct rows *labels, bool *is_too_varied)
{
    int64_t *slice = current_slice(counts), batch = ++counts->sums.batches;
    double largest = 0;
    for (int64_t row = 0; row < labels->count; row += howmany(labels->count, MOST_LABELS)) {
        double label;
        values_load(labels->type, rows_at(labels, row), 1, &label);
        bool is_whole = label > -0x1p53 && label < 0x1p53 && label == (double)(int64_t)label;
        size_t place = is_whole ? place_of(counts, label + 0.0) : MOST_CLASSES;
        if ((*is_too_varied = place == MOST_CLASSES))
            break;
        largest = MAX(largest, label);
        counts->sums.samples++;
        counts->sums.distinct += counts->classes[place].last_batch != batch;
        counts->classes[place].last_batch = batch;
        counts->classes[place].samples++;
        slice[place % CLASS_GROUPS]++;
    }
    return largest;
}

void class_counts_note_lengths(struct class_counts *counts)
{
    counts->sums.as_lengths++;
}

static double power(double base, int64_t exponent)
{
    double result = 1;
    for (; exponent > 0; exponent /= 2, base *= base)
        result *= exponent % 2 ? base : 1;
    return result;
}

struct audit_classes_record class_counts_record(const struct class_counts *counts)
{
    struct audit_classes_record record = counts->sums;
    int64_t batch = (record.samples + record.batches / 2) / record.batches;
    double fair = 0;
    for (int64_t i = 0; i < record.classes; i++)
        fair += 1 - power(1 - (double)counts->classes[i].samples / (double)record.samples, batch);
    record.fair_distinct = (int64_t)(fair * (double)record.batches + 0.5);
    record.slice_count = howmany(record.batches, counts->batches_per_slice);
    for (int64_t i = 0; i < record.slice_count; i++) {
        int64_t all = 0;
        uint64_t shares = 0;
        for (size_t group = 0; group < CLASS_GROUPS; group++)
            all += counts->slices[i][group];
        for (size_t group = 0; group < CLASS_GROUPS; group++)
            shares |= (uint64_t)(counts->slices[i][group] * 255 / MAX(all, 1)) << 8 * group;
        record.slices[i] = (int64_t)shares;
    }
    return record;
}
