/* A source is [WRAPPER/...][SPLIT/][WRAPPER/...]CLASS/..., where a wrapper is a folder with no
 * siblings. Names alone cannot settle which part is which, because "train" is also a class in
 * several well-known datasets, so each level is judged with its siblings. */
#include "dataset/pack/layout.h"

#include "dataset/walk.h"

#include <string.h>

/* Folders, sorted by path, that agree on their first `depth` characters. */
struct group {
    struct folder **folders;
    size_t count;
    size_t depth;
    enum split split; /* what the names so far suggest */
    bool has_label_list;
};

static const char *rest_of(struct group group, size_t index)
{
    return group.folders[index]->path + group.depth;
}

static enum split packed_split_in_name(const char *name, size_t length, enum split otherwise)
{
    enum split split = split_in_name(name, length);
    return split == SPLIT_TRAIN || split == SPLIT_VALIDATION ? split : otherwise;
}

/* The folders from `start` on that share its next part, one level down. */
static struct group child_at(struct group group, size_t start)
{
    const char *rest = rest_of(group, start);
    size_t length = *rest ? strcspn(rest, "/") + 1 : 0;
    size_t end = start + 1;
    while (end < group.count && strncmp(rest, rest_of(group, end), MAX(length, 1)) == 0)
        end++;
    group.folders += start;
    group.count = end - start;
    group.depth += length;
    group.split = packed_split_in_name(rest, length, group.split);
    return group;
}

static bool has_subfolders(struct group group)
{
    return *rest_of(group, group.count - 1) != '\0';
}

static bool holds_images_itself(struct group group)
{
    return *rest_of(group, 0) == '\0';
}

static struct group unwrap(struct group group)
{
    for (;;) {
        struct group child = child_at(group, 0);
        if (child.count < group.count || holds_images_itself(child))
            return group;
        group = child;
    }
}

static bool holds_splits(struct group group)
{
    bool has_train = false;
    bool has_validation = false;
    for (size_t start = 0; start < group.count;) {
        const char *name = rest_of(group, start);
        size_t length = strcspn(name, "/");
        struct group child = child_at(group, start);
        if (packed_split_in_name(name, length, SPLIT_NONE) != SPLIT_NONE && has_subfolders(child))
            return true;
        has_train |= split_of_word(name, length) == SPLIT_TRAIN;
        has_validation |= split_of_word(name, length) == SPLIT_VALIDATION;
        start += child.count;
    }
    return has_validation && (has_train || child_at(group, 0).count == group.count);
}

static void assign_classes(struct group group)
{
    group = unwrap(group);
    bool is_one_folder = strcmp(rest_of(group, 0), rest_of(group, group.count - 1)) == 0;
    bool is_flat = !has_subfolders(group) ||
                   (is_one_folder && group.has_label_list && group.split != SPLIT_TRAIN);
    if (group.split == SPLIT_NONE)
        group.split = is_flat ? SPLIT_VALIDATION : SPLIT_TRAIN;
    for (size_t i = 0; i < group.count; i++) {
        group.folders[i]->in_class = is_flat ? NULL : rest_of(group, i);
        group.folders[i]->split = is_flat || *rest_of(group, i) ? group.split : SPLIT_NONE;
    }
}

static void assign_splits(struct group group)
{
    group = unwrap(group);
    if (!holds_splits(group)) {
        assign_classes(group);
        return;
    }
    group.split = SPLIT_NONE;
    for (size_t start = 0; start < group.count;) {
        struct group child = child_at(group, start);
        if (child.split != SPLIT_NONE)
            assign_classes(child);
        start += child.count;
    }
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp((*(struct folder *const *)left)->path, (*(struct folder *const *)right)->path);
}

/* The name as typed, unless that is "." or ends in a slash. */
static enum split split_of_source(const char *path)
{
    char resolved[PATH_MAX];
    const char *name = path_name(path);
    if (name[strspn(name, ".")] == '\0' && realpath(path, resolved))
        name = path_name(resolved);
    return packed_split_in_name(name, strlen(name), SPLIT_NONE);
}

bool layout_resolve(struct catalog *catalog, struct error *error)
{
    struct folder **folders = calloc(catalog->folders.count + 1, sizeof *folders);
    bool ok = folders || error_no_memory(error);
    for (size_t source = 0; ok && source < catalog->source_count; source++) {
        const char *path = catalog->containers.items[source].name;
        struct group group = {.folders = folders,
                              .split = split_of_source(path),
                              .has_label_list = catalog->label_list != NULL};
        for (size_t i = 0; i < catalog->folders.count; i++) {
            struct folder *folder = &catalog->folders.items[i];
            if (catalog->containers.items[folder->container].source != source)
                continue;
            folder->split = SPLIT_NONE;
            folders[group.count++] = folder;
        }
        qsort(folders, group.count, sizeof *folders, compare_paths);
        if (group.count > 0)
            assign_splits(group);
        else
            ok = error_set(error, "%s holds no images (files named .jpg, .jpeg or .png)", path);
    }
    free(folders);
    return ok;
}
