#include "import/darshan/subjects.h"

#include <inttypes.h>
#include <stdio.h>

static bool read_mounts(struct darshan_subjects *subjects, struct catalog *catalog,
                        const char *command)
{
    for (const char *line = strchr(command, '\n'); line; line = strchr(line, '\n')) {
        size_t type_length = strcspn(++line, "\t\n");
        if (line[type_length] != '\t')
            continue;
        const char *path = line + type_length + 1;
        size_t length = strcspn(path, "\n");
        struct darshan_mount mount = {catalog_keep_part(catalog, path, length),
                                      catalog_keep_part(catalog, line, type_length), length};
        if (!mount.path || !mount.type ||
            !ARRAY_EXTEND(&subjects->mounts, subjects->mounts.count + 1))
            return false;
        subjects->mounts.items[subjects->mounts.count - 1] = mount;
    }
    return true;
}

static const struct darshan_mount *mount_of(const struct darshan_subjects *subjects,
                                            const char *name)
{
    const struct darshan_mount *best = NULL;
    for (size_t i = 0; i < subjects->mounts.count; i++) {
        const struct darshan_mount *mount = &subjects->mounts.items[i];
        if (mount->length > (best ? best->length : 0) &&
            strncmp(name, mount->path, mount->length) == 0 &&
            (mount->length == 1 || name[mount->length] == '/' || name[mount->length] == '\0'))
            best = mount;
    }
    return best;
}

/* Each rank lists its own names, so an id may come many times. */
static struct darshan_subject *add(struct darshan_subjects *subjects, struct catalog *catalog,
                                   uint64_t id, const char *text, size_t length)
{
    uint64_t *index_plus_one = map_insert(&subjects->by_id, id);
    if (index_plus_one && *index_plus_one == 0) {
        const char *name = catalog_keep_part(catalog, text, strnlen(text, length));
        if (!name || !ARRAY_EXTEND(&subjects->list, subjects->list.count + 1))
            return NULL;
        *index_plus_one = subjects->list.count;
        subjects->list.items[*index_plus_one - 1] =
            (struct darshan_subject){name, mount_of(subjects, name), NO_FILE};
    }
    return index_plus_one ? &subjects->list.items[*index_plus_one - 1] : NULL;
}

bool darshan_subjects_read(struct darshan_subjects *subjects, struct catalog *catalog,
                           const struct darshan_log *log, struct cursor names, struct error *error)
{
    if (!read_mounts(subjects, catalog, log->command))
        return error_no_memory(error);
    struct darshan_words words = {names, log->is_big_endian};
    while (words.bytes.left > 0) {
        uint64_t id = darshan_u64(&words);
        /* Version 3.00 gives a name's length, and later ones end it with a NUL. */
        size_t size = log->version == 300
                          ? darshan_u32(&words)
                          : strnlen((const char *)words.bytes.next, words.bytes.left) + 1;
        const char *name = (const char *)cursor_take(&words.bytes, size);
        if (!name)
            return error_set(error, "the last is damaged or truncated");
        if (!add(subjects, catalog, id, name, size))
            return error_no_memory(error);
    }
    return true;
}

struct darshan_subject *darshan_subject_of(struct darshan_subjects *subjects,
                                           struct catalog *catalog, uint64_t id)
{
    const uint64_t *index_plus_one = map_find(&subjects->by_id, id);
    if (index_plus_one)
        return &subjects->list.items[*index_plus_one - 1];
    char name[64];
    snprintf(name, sizeof name, "(unnamed record %" PRIu64 ")", id);
    return add(subjects, catalog, id, name, sizeof name);
}

void darshan_subjects_free(struct darshan_subjects *subjects)
{
    ARRAY_FREE(&subjects->mounts);
    ARRAY_FREE(&subjects->list);
    map_free(&subjects->by_id);
    *subjects = (struct darshan_subjects){0};
}
