#include "dataset/tar_samples.h"

#include "dataset/format.h"
#include "dataset/walk.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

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
    while (status == READ_ITEM &&
           (reader->pending.is_link || path_is_litter(reader->pending.name)));
    reader->ended = status != READ_ITEM;
    return status != READ_FAILED;
}

static bool pending_is_tar(const struct tar_samples *reader)
{
    return reader->yields_tars && format_of_name(reader->pending.name) == FORMAT_TAR;
}

static bool pending_belongs(const struct tar_samples *reader)
{
    const char *name = reader->pending.name;
    return !reader->ended && !pending_is_tar(reader) && key_length(name) == reader->key.size - 1 &&
           memcmp(name, reader->key.bytes, reader->key.size - 1) == 0;
}

static bool add_part(struct tar_samples *reader, struct error *error)
{
    struct tar_part *part = ARRAY_PUSH(&reader->parts);
    if (!part)
        return error_no_memory(error);
    const char *suffix = reader->pending.name + key_length(reader->pending.name);
    suffix += *suffix == '.';
    /* The end of a long suffix says more about the part than its start. */
    suffix += strlen(suffix) - MIN(strlen(suffix), sizeof part->suffix - 1);
    for (size_t i = 0; suffix[i]; i++)
        part->suffix[i] = (char)tolower((unsigned char)suffix[i]);
    part->offset = reader->pending.data_offset;
    part->size = reader->pending.size;
    if (reader->skip_data)
        return true;
    size_t start = reader->data.size;
    bool ok = members_read(reader->members, SAMPLE_LIMIT_BYTES - start, &reader->data, error);
    part->size = part->data.size = reader->data.size - start;
    return ok;
}

enum read_status tar_samples_next(struct tar_samples *reader, struct tar_sample *sample,
                                  struct error *error)
{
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
    reader->key.size = reader->data.size = reader->parts.count = 0;
    buffer_put(&reader->key, reader->pending.name, key_length(reader->pending.name));
    buffer_put_u8(&reader->key, '\0');
    if (reader->key.failed || !buffer_grow(&reader->data, 0))
        return read_failure(error_no_memory(error));
    *sample = (struct tar_sample){.key = (const char *)reader->key.bytes,
                                  .offset = reader->pending.header_offset};
    while (pending_belongs(reader)) {
        sample->length = reader->pending.data_offset + reader->pending.size - sample->offset;
        if (!add_part(reader, error) || !advance(reader, error)) {
            reader->ended = true;
            return READ_FAILED;
        }
    }
    const uint8_t *next = reader->data.bytes;
    for (size_t i = 0; i < reader->parts.count; i++) {
        reader->parts.items[i].data.bytes = next;
        next += reader->parts.items[i].data.size;
    }
    sample->parts = reader->parts.items;
    sample->part_count = reader->parts.count;
    return READ_ITEM;
}

void tar_samples_free(struct tar_samples *reader)
{
    buffer_free(&reader->key);
    buffer_free(&reader->data);
    ARRAY_FREE(&reader->parts);
}

const struct tar_part *tar_sample_image(const struct tar_sample *sample)
{
    for (size_t i = 0; i < sample->part_count; i++) {
        char dotted[1 + sizeof sample->parts->suffix];
        snprintf(dotted, sizeof dotted, ".%s", sample->parts[i].suffix);
        if (path_has_image_suffix(dotted))
            return &sample->parts[i];
    }
    return NULL;
}

bool tar_sample_label(const struct tar_sample *sample, int64_t *label)
{
    for (size_t i = 0; i < sample->part_count; i++) {
        const struct tar_part *part = &sample->parts[i];
        char text[32] = "";
        if (strcmp(part->suffix, "cls") != 0 || part->data.size >= sizeof text)
            continue;
        memcpy(text, part->data.bytes, part->data.size);
        char *end;
        *label = strtoll(text, &end, 10);
        return end != text && end[strspn(end, " \t\r\n")] == '\0';
    }
    return false;
}
