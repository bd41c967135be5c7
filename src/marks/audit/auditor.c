#include "marks/audit/auditor.h"

#include "base/clock.h"
#include "marks/audit/field.h"
#include "marks/audit/keys.h"
#include "system/launchers.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Keys of a pass: for all ranks together, for each at least, and in late passes. */
enum { KEYS_OF_ALL_RANKS = 16384, KEYS_OF_ONE_RANK = 1024, LEAST_KEYS = 256, EARLY_PASSES = 4 };
enum { LEAST_IDENTICAL_SAMPLES = 3, MOST_COMPARED_SAMPLES = 256 };
/* What a killed job has not sent is lost. Statistics are sent ever less often. */
#define KEYS_PAUSE_NS NS_PER_SECOND
#define LONGEST_PAUSE_NS (600 * NS_PER_SECOND)

struct auditor {
    struct audit_pass_record record;
    struct key_stream streams[KEY_KINDS];
    struct field fields[MOST_FIELDS];
    int64_t opened_ns, keys_due_ns, statistics_due_ns;
    /* Each has room for `capacity`: this batch's fingerprints, and the last batch's. */
    uint64_t *prints, *last_prints, *room;
    int32_t capacity, last_count;
};

struct auditor *feedscope_audit_open(int64_t loader, int64_t dataset, int64_t is_subset,
                                     int64_t earlier_passes)
{
    struct auditor *auditor = calloc(1, sizeof *auditor);
    if (!auditor)
        return NULL;
    auditor->record = (struct audit_pass_record){.pass = feedscope_probe_new_id(),
                                                 .loader = loader,
                                                 .dataset = dataset,
                                                 .is_subset = is_subset};
    int64_t budget = MAX(KEYS_OF_ALL_RANKS / MAX(placement_own().rank_count, 1), KEYS_OF_ONE_RANK);
    budget = MAX(budget * EARLY_PASSES / MAX(earlier_passes + 1, EARLY_PASSES), LEAST_KEYS);
    for (int kind = 0; kind < KEY_KINDS; kind++)
        auditor->streams[kind] = (struct key_stream){{.pass = auditor->record.pass, .kind = kind},
                                                     kind == KEY_PAIR ? LEAST_KEYS : budget};
    auditor->opened_ns = clock_monotonic_ns();
    auditor->keys_due_ns = auditor->statistics_due_ns = auditor->opened_ns + KEYS_PAUSE_NS;
    SEND_RECORD(AUDIT_PASS, &auditor->record, "", 0);
    return auditor;
}

int64_t feedscope_audit_pass(const struct auditor *auditor)
{
    return auditor->record.pass;
}

void feedscope_audit_name(struct auditor *auditor, int32_t field, int32_t dimensions,
                          const char *name, const char *shape)
{
    struct field *named = &auditor->fields[field];
    named->record.dimensions = dimensions;
    *(char *)mempcpy(named->name, name, strnlen(name, sizeof named->name - 1)) = '\0';
    *(char *)mempcpy(named->shape, shape, strnlen(shape, sizeof named->shape - 1)) = '\0';
}

static bool make_room(struct auditor *auditor, int32_t count)
{
    if (count <= auditor->capacity)
        return true;
    uint64_t *room = malloc(2 * (size_t)count * sizeof *room);
    if (!room)
        return false;
    free(auditor->room);
    auditor->prints = auditor->room = room;
    auditor->last_prints = room + count;
    auditor->capacity = count;
    auditor->last_count = 0;
    return true;
}

/* A sample is known by its arrays. Without any it is known by its texts, and else by its numbers.
 * So the same image is the same sample whatever its label or its file's name. */
static int weight_of(const struct rows *rows)
{
    if (rows->first_sample < 0)
        return 0;
    return rows->type == VALUE_TEXT ? 2 : rows->elements > 1 || rows->type == VALUE_BYTES ? 3 : 1;
}

static void add_fingerprints(uint64_t *prints, const struct rows *rows)
{
    const char *text = rows->start, *end = text + rows->elements;
    uint64_t *print = prints + rows->first_sample;
    /* Swapping two columns of numbers gives another sample. */
    uint64_t factor = weight_of(rows) == 1 ? 2 * (uint64_t)rows->field + 1 : 1;
    if (rows->type != VALUE_TEXT) {
        rows_add_fingerprints(rows, factor, print);
        return;
    }
    for (int64_t row = 0; row < rows->count && text < end; row++) {
        size_t length = strnlen(text, (size_t)(end - text));
        print[row] += XXH3_64bits(text, length);
        text += length + 1;
    }
}

/* Counts the samples that equal an earlier one, and those that only seem to. */
static void compare_samples(struct auditor *auditor, const struct rows *main, int32_t samples)
{
    int32_t count = MIN(samples, MOST_COMPARED_SAMPLES);
    bool can_check = main->count == samples && rows_are_sampled(main) && main->type != VALUE_TEXT;
    for (int32_t i = 1; i < count; i++) {
        int32_t twin = 0;
        while (auditor->prints[twin] != auditor->prints[i])
            twin++;
        if (twin == i)
            continue;
        bool differs =
            can_check && memcmp(rows_at(main, twin), rows_at(main, i), rows_row_bytes(main)) != 0;
        ++*(differs ? &auditor->record.collisions : &auditor->record.repeated_samples);
    }
    auditor->record.studied_batches++;
    auditor->record.studied_samples += count;
    auditor->record.ordered_batches += rows_are_ordered(main);
}

static void add_keys(struct auditor *auditor, int32_t samples, int32_t worker)
{
    uint64_t *prints = auditor->prints;
    int32_t same = 0;
    for (int32_t i = 0; i < samples; i++) {
        same += prints[i] == prints[0];
        key_stream_add(&auditor->streams[KEY_CONTENT], prints[i], worker);
    }
    for (int32_t i = 0; i < MIN(samples, auditor->last_count); i++)
        key_stream_add(&auditor->streams[KEY_PAIR], prints[i] + 3 * auditor->last_prints[i], 0);
    auditor->record.identical_batches += same == samples && samples >= LEAST_IDENTICAL_SAMPLES;
    auditor->record.samples += samples;
    auditor->prints = auditor->last_prints;
    auditor->last_prints = prints;
    auditor->last_count = samples;
}

static void add_classes(struct field *field, const struct rows *labels, const struct rows *all,
                        int32_t count)
{
    if (!field->classes && !(field->classes = class_counts_new()))
        return;
    double largest = class_counts_add(field->classes, labels, &field->has_no_classes);
    for (int32_t i = 0; i < count; i++) {
        if (all[i].width > 1 && (double)all[i].width == largest) {
            class_counts_note_lengths(field->classes);
            break;
        }
    }
}

static void send_statistics(struct auditor *auditor)
{
    for (int kind = 0; kind < KEY_KINDS; kind++)
        auditor->record.levels[kind] = auditor->streams[kind].record.level;
    SEND_RECORD(AUDIT_PASS, &auditor->record, "", 0);
    for (int64_t number = 0; number < MOST_FIELDS; number++) {
        struct field *field = &auditor->fields[number];
        if (field->record.samples == 0)
            continue;
        field_conclude(field);
        field->record.pass = auditor->record.pass;
        field->record.number = number;
        char texts[sizeof field->name + sizeof field->shape];
        char *end = stpcpy(stpcpy(texts, field->name) + 1, field->shape) + 1;
        SEND_RECORD(AUDIT_FIELD, &field->record, texts, (uint32_t)(end - texts));
        if (!field->classes)
            continue;
        struct audit_classes_record classes = {0};
        if (!field->has_no_classes)
            classes = class_counts_record(field->classes);
        classes.pass = auditor->record.pass;
        classes.field = number;
        SEND_RECORD(AUDIT_CLASSES, &classes, "", 0);
    }
}

static void send_what_is_due(struct auditor *auditor, bool is_last)
{
    int64_t now_ns = clock_monotonic_ns();
    if (now_ns < auditor->keys_due_ns && !is_last)
        return;
    auditor->keys_due_ns = now_ns + KEYS_PAUSE_NS;
    for (int kind = 0; kind < KEY_KINDS; kind++)
        key_stream_flush(&auditor->streams[kind]);
    if (now_ns < auditor->statistics_due_ns && !is_last)
        return;
    auditor->statistics_due_ns = now_ns + MIN((now_ns - auditor->opened_ns) / 2, LONGEST_PAUSE_NS);
    send_statistics(auditor);
}

static bool can_be_read(const struct rows *rows, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        if (rows[i].may_be_mapped && rows_are_mapped(&rows[i]))
            return false;
    return count > 0;
}

void feedscope_audit_batch(struct auditor *auditor, const struct rows *rows, int32_t count,
                           int32_t samples, const int64_t *indices, int32_t index_count,
                           int32_t worker, int32_t studies)
{
    auditor->record.batches++;
    auditor->record.indexed_batches += index_count > 0;
    auditor->record.indices += index_count;
    for (int32_t i = 0; i < index_count; i++)
        key_stream_add(&auditor->streams[KEY_INDEX], (uint64_t)indices[i], worker);
    if (!can_be_read(rows, count) || !make_room(auditor, samples)) {
        auditor->record.unread_batches++;
        auditor->last_count = 0;
        send_what_is_due(auditor, false);
        return;
    }
    const struct rows *main = rows;
    for (const struct rows *part = rows; part < rows + count; part++) {
        struct field *field = &auditor->fields[part->field];
        field_add(field, part, index_count == samples ? indices : NULL, studies);
        if (weight_of(part) == 1 && part->count == samples && samples > 1 && !field->has_no_classes)
            add_classes(field, part, rows, count);
        main = weight_of(part) > weight_of(main) ? part : main;
    }
    if (weight_of(main) > 0) {
        memset(auditor->prints, 0, (size_t)samples * sizeof *auditor->prints);
        for (const struct rows *part = rows; part < rows + count; part++)
            if (weight_of(part) == weight_of(main))
                add_fingerprints(auditor->prints, part);
        if (studies)
            compare_samples(auditor, main, samples);
        add_keys(auditor, samples, worker);
    }
    send_what_is_due(auditor, false);
}

void feedscope_audit_close(struct auditor *auditor, int32_t is_inherited)
{
    if (!is_inherited)
        send_what_is_due(auditor, true);
    for (size_t i = 0; i < MOST_FIELDS; i++)
        free(auditor->fields[i].classes);
    free(auditor->room);
    free(auditor);
}
