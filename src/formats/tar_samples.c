#include "formats/tar_samples.h"

#include "base/encoding.h"
#include "formats/format.h"
#include "formats/image.h"
#include "formats/walk.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"

/* How much of a run of members is buffered while it is unclear whether it is one sample. */
enum { RUN_FILES = 1024, RUN_BYTES = 64 << 20 };

enum { LABEL_BYTES = 32 };

/* Up to the last dot of the file name. */
static size_t stem_length(const char *path)
{
    const char *dot = strrchr(path_name(path), '.');
    return dot ? (size_t)(dot - path) : strlen(path);
}

/* Up to the first. */
static size_t key_length(const char *path)
{
    const char *name = path_name(path);
    return (size_t)(name - path) + strcspn(name, ".");
}

static bool advance(struct tar_samples *reader, struct error *error)
{
    enum read_status status;
    do
        status = members_next(reader->members, &reader->pending, error);
    while (status == READ_ITEM && (reader->pending.is_link || path_is_junk(reader->pending.name)));
    reader->ended = status != READ_ITEM;
    return status != READ_FAILED;
}

static bool pending_is_tar(const struct tar_samples *reader)
{
    return reader->yields_tars && format_of_name(reader->pending.name) == FORMAT_TAR;
}

const char *tar_samples_path(const struct tar_samples *reader, const struct tar_part *part)
{
    return (const char *)reader->paths.bytes + part->path;
}

static bool agree(const char *left, const char *right, size_t (*length_of)(const char *path))
{
    size_t length = length_of(left);
    return length == length_of(right) && memcmp(left, right, length) == 0;
}

/* What the names in a run say about it. */
struct evidence {
    bool has_annotation; /* KEY.cls, KEY.json: a file for the whole key that is not an image */
    bool has_numbers;    /* between the first and the last dot: cat.0.jpg */
    bool has_words;      /* there: 0001.left.jpg */
    size_t plain_images; /* KEY.jpg */
};

static void weigh_name(struct evidence *evidence, const char *path)
{
    size_t key = key_length(path), stem = stem_length(path);
    if (stem > key)
        *(strcspn(path + key, DIGITS) < stem - key ? &evidence->has_numbers
                                                   : &evidence->has_words) = true;
    else if (path_has_image_suffix(path))
        evidence->plain_images++;
    else
        evidence->has_annotation = true;
}

/* When in doubt a run is split into separate samples, so that no file escapes a check. */
static bool is_one_sample(const struct evidence *evidence, const char *first_path)
{
    const char *key = path_name(first_path);
    bool key_is_numbered = strcspn(key, DIGITS) < strcspn(key, ".");
    if (evidence->has_numbers)
        return evidence->has_annotation && key_is_numbered;
    return evidence->has_annotation ||
           (evidence->plain_images < 2 && (key_is_numbered || !evidence->has_words));
}

static bool add_part(struct tar_samples *reader, struct error *error)
{
    const struct member *member = &reader->pending;
    struct tar_part *part = ARRAY_PUSH(&reader->parts);
    if (!part)
        return error_no_memory(error);
    *part = (struct tar_part){.offset = member->data_offset,
                              .size = member->size,
                              .header_offset = member->header_offset,
                              .path = reader->paths.size};
    buffer_put(&reader->paths, member->name, strlen(member->name) + 1);
    if (reader->paths.failed)
        return error_no_memory(error);
    if (reader->skip_data &&
        !(reader->reads_labels && member->size > 0 && member->size < LABEL_BYTES &&
          !member->is_sparse && path_has_suffix(member->name, ".cls")))
        return true;
    size_t start = reader->data.size;
    uint64_t limit = SAMPLE_LIMIT_BYTES - start;
    if (member->size > IMAGE_LIMIT_BYTES && path_has_image_suffix(member->name))
        limit = IMAGE_LIMIT_BYTES;
    bool ok = members_read(reader->members, limit, &reader->data, error);
    part->size = part->data.size = reader->data.size - start;
    return ok;
}

static bool read_run(struct tar_samples *reader, struct error *error)
{
    reader->paths.size = reader->data.size = reader->parts.count = reader->next_part = 0;
    if (!buffer_grow(&reader->data, 0))
        return error_no_memory(error);
    struct evidence evidence = {0};
    bool may_be_one = !reader->is_cut_short, goes_on = true;
    uint64_t bytes = 0;
    for (reader->is_cut_short = false; goes_on && !reader->is_cut_short;) {
        weigh_name(&evidence, reader->pending.name);
        bytes += MIN(reader->pending.size, RUN_BYTES);
        if (!add_part(reader, error) || !advance(reader, error))
            return false;
        const char *last = tar_samples_path(reader, &reader->parts.items[reader->parts.count - 1]);
        goes_on = !reader->ended && !pending_is_tar(reader) &&
                  agree(last, reader->pending.name, key_length);
        reader->is_one_sample = may_be_one && is_one_sample(&evidence, last);
        reader->is_cut_short =
            goes_on && !reader->is_one_sample &&
            (!may_be_one || reader->parts.count >= RUN_FILES || bytes >= RUN_BYTES) &&
            !agree(last, reader->pending.name, stem_length);
    }
    const uint8_t *next = reader->data.bytes;
    for (size_t i = 0; i < reader->parts.count; i++) {
        reader->parts.items[i].data.bytes = next;
        next += reader->parts.items[i].data.size;
    }
    return true;
}

/* When a run is split, a sample is the files with one stem, with one image at most. */
static size_t count_parts(const struct tar_samples *reader)
{
    size_t left = reader->parts.count - reader->next_part;
    if (reader->is_one_sample)
        return left;
    const struct tar_part *parts = reader->parts.items + reader->next_part;
    size_t count = 0, images = 0;
    for (; count < left; count++) {
        const char *path = tar_samples_path(reader, &parts[count]);
        images += path_has_image_suffix(path);
        if (images > 1 || !agree(tar_samples_path(reader, parts), path, stem_length))
            break;
    }
    return count;
}

static void set_suffix(struct tar_part *part, const char *suffix)
{
    suffix += *suffix == '.';
    /* The end of a long suffix says more about the part than its start. */
    suffix += strlen(suffix) - MIN(strlen(suffix), sizeof part->suffix - 1);
    for (size_t i = 0; suffix[i]; i++)
        part->suffix[i] = (char)tolower((unsigned char)suffix[i]);
}

static enum read_status take_sample(struct tar_samples *reader, struct tar_sample *sample,
                                    struct error *error)
{
    struct tar_part *parts = reader->parts.items + reader->next_part;
    size_t count = count_parts(reader);
    reader->next_part += count;
    const char *path = tar_samples_path(reader, parts);
    size_t length = reader->is_one_sample ? key_length(path) : stem_length(path);
    reader->key.size = 0;
    buffer_put(&reader->key, path, length);
    buffer_put_u8(&reader->key, '\0');
    if (reader->key.failed)
        return read_failure(error_no_memory(error));
    for (size_t i = 0; i < count; i++)
        set_suffix(&parts[i], tar_samples_path(reader, &parts[i]) + length);
    const struct tar_part *last = &parts[count - 1];
    *sample = (struct tar_sample){.key = (const char *)reader->key.bytes,
                                  .parts = parts,
                                  .part_count = count,
                                  .offset = parts->header_offset,
                                  .length = last->offset + last->size - parts->header_offset};
    return READ_ITEM;
}

enum read_status tar_samples_next(struct tar_samples *reader, struct tar_sample *sample,
                                  struct error *error)
{
    if (reader->next_part < reader->parts.count)
        return take_sample(reader, sample, error);
    if (!reader->ended && !reader->pending.name && !advance(reader, error))
        return READ_FAILED;
    if (reader->ended)
        return READ_END;
    if (pending_is_tar(reader)) {
        const struct member *tar = &reader->pending;
        *sample = (struct tar_sample){
            .key = tar->name, .offset = tar->data_offset, .length = tar->size, .is_tar = true};
        reader->pending.name = NULL;
        return READ_ITEM;
    }
    if (read_run(reader, error))
        return take_sample(reader, sample, error);
    reader->ended = true;
    reader->parts.count = 0;
    return READ_FAILED;
}

void tar_samples_free(struct tar_samples *reader)
{
    buffer_free(&reader->key);
    buffer_free(&reader->paths);
    buffer_free(&reader->data);
    ARRAY_FREE(&reader->parts);
}

const struct tar_part *tar_sample_image(const struct tar_sample *sample)
{
    const struct tar_part *named = NULL;
    for (size_t i = 0; i < sample->part_count; i++) {
        const struct tar_part *part = &sample->parts[i];
        char dotted[1 + sizeof part->suffix] = ".";
        memcpy(dotted + 1, part->suffix, sizeof part->suffix);
        if (!path_has_image_suffix(dotted))
            continue;
        if (!strchr(part->suffix, '.'))
            return part;
        named = named ? named : part;
    }
    return named;
}

bool tar_sample_label(const struct tar_sample *sample, int64_t *label)
{
    for (size_t i = 0; i < sample->part_count; i++) {
        const struct tar_part *part = &sample->parts[i];
        char text[LABEL_BYTES] = "";
        if (strcmp(part->suffix, "cls") != 0 || part->data.size >= sizeof text)
            continue;
        text_copy_trimmed(part->data.bytes, part->data.size, text, sizeof text);
        char *end;
        *label = strtoll(text, &end, 10);
        return end != text && *end == '\0';
    }
    return false;
}
