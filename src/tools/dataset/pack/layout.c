/* A source is [WRAPPER/...][SPLIT/][WRAPPER/...]CLASS/..., where a wrapper is a folder with no
 * siblings. Names alone cannot settle which part is which, because "train" is also a class in
 * several well-known datasets, so each level is judged with its siblings.
 *
 * A tar counts as a folder. A shard is a tar whose name can tell a split, but never a class. */
#include "tools/dataset/pack/layout.h"

#include "formats/walk.h"

#include <ctype.h>
#include <string.h>

/* Folders, sorted by path, that agree on their first `depth` characters. */
struct group {
    struct folder **folders;
    size_t count;
    size_t depth;
    enum split split; /* what the names so far suggest */
    bool has_label_list;
    bool has_class_files; /* which then give the classes, so that folders do not */
};

static const char *rest_of(struct group group, size_t index)
{
    return group.folders[index]->layout_path + group.depth;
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

/* What the names of a group's subfolders say, taken together. */
struct level {
    size_t folders;
    size_t named_for_splits;
    size_t named_for_no_class;
    bool has_plain[SPLIT_NONE]; /* a name that says nothing but this split */
    bool has_twins;             /* two names that differ only in the split: cars_train, cars_test */
    bool has_plain_parent;      /* a training or validation folder with subfolders */
    bool has_any_parent;        /* the same, where its name may have other words too */
};

static struct level level_of(struct group group)
{
    struct level level = {0};
    struct name_words previous = {.split = SPLIT_NONE};
    for (size_t start = 0; start < group.count;) {
        const char *name = rest_of(group, start);
        size_t length = strcspn(name, "/");
        struct name_words words = name_words_of(name, length);
        struct group child = child_at(group, start);
        start += child.count;
        level.folders += *name != '\0';
        level.named_for_no_class += folder_names_no_class(name, length);
        if (words.split == SPLIT_NONE)
            continue;
        bool is_parent = words.split != SPLIT_TEST && has_subfolders(child);
        level.named_for_splits++;
        level.has_plain[words.split] |= words.others == 0;
        level.has_twins |= previous.split != SPLIT_NONE && previous.split != words.split &&
                           previous.others == words.others;
        level.has_plain_parent |= is_parent && words.others == 0;
        level.has_any_parent |= is_parent;
        previous = words;
    }
    return level;
}

static bool holds_splits(struct group group)
{
    struct level level = level_of(group);
    if (level.has_plain_parent || (level.has_plain[SPLIT_TEST] && group.has_class_files))
        return true;
    /* "valid" beside "invalid" is a class. */
    if (level.has_plain[SPLIT_VALIDATION] &&
        (level.has_plain[SPLIT_TRAIN] || level.folders == 1 || group.has_class_files))
        return true;
    return (level.has_twins || level.has_any_parent) && 2 * level.named_for_splits >= level.folders;
}

static bool holds_classes(struct group group)
{
    struct level level = level_of(group);
    bool is_one_folder = strcmp(rest_of(group, 0), rest_of(group, group.count - 1)) == 0;
    if (is_one_folder && group.has_label_list && group.split != SPLIT_TRAIN)
        return false;
    bool is_one_split = level.has_plain[SPLIT_TRAIN] || level.has_plain[SPLIT_VALIDATION] ||
                        level.has_plain[SPLIT_TEST];
    if (is_one_split && level.named_for_splits == level.folders)
        return false;
    return 2 * level.named_for_no_class < level.folders;
}

static void assign_classes(struct group group)
{
    group = unwrap(group);
    bool is_flat = group.has_class_files || !holds_classes(group);
    if (group.split == SPLIT_NONE && is_flat && level_of(group).has_plain[SPLIT_TRAIN])
        group.split = SPLIT_TRAIN;
    bool is_assumed = group.split == SPLIT_NONE;
    if (is_assumed)
        group.split = is_flat && !group.has_class_files ? SPLIT_VALIDATION : SPLIT_TRAIN;
    for (size_t i = 0; i < group.count; i++) {
        group.folders[i]->is_split_assumed = is_assumed;
        group.folders[i]->uses_class_files = group.has_class_files;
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
    return strcmp((*(struct folder *const *)left)->layout_path,
                  (*(struct folder *const *)right)->layout_path);
}

/* Shards are numbered: 00000, data-000123. Class tars can be too, but with few digits, and they
 * hold no captions or other parts beside each image. */
static bool is_shard(const char *name, size_t length, const struct container *container)
{
    enum { PADDED_DIGITS = 4 };
    size_t start = length;
    while (start > 0 && isdigit((unsigned char)name[start - 1]))
        start--;
    bool is_numbered = start < length && (start == 0 || strchr("-_.", name[start - 1]));
    return is_numbered &&
           (length - start >= PADDED_DIGITS || container->other_count >= container->image_count);
}

/* Puts the split that a shard's name tells, if any, in place of that name. */
static bool set_layout_path(struct image_list *image_list, struct folder *folder,
                            bool has_class_files)
{
    const char *path = folder->layout_path = folder->path;
    if (folder->tar_end == 0 || folder->tar_end > strlen(path))
        return true;
    size_t start = folder->tar_end - 1;
    while (start > 0 && path[start - 1] != '/')
        start--;
    size_t length = folder->tar_end - 1 - start;
    if (!has_class_files &&
        !is_shard(path + start, length, &image_list->containers.items[folder->container]))
        return true;
    const char *split = split_name(split_in_name(path + start, length));
    folder->layout_path =
        image_list_keep_text(image_list, "%.*s%s%s%s", (int)start, path, split ? split : "",
                             split ? "/" : "", path + folder->tar_end);
    return folder->layout_path != NULL;
}

/* The name as typed, unless that is "." or ends in a slash. */
static struct name_words words_of_source(const struct container *source)
{
    const char *path = source->name;
    char resolved[PATH_MAX];
    const char *name = path_name(path);
    if (name[strspn(name, ".")] == '\0' && realpath(path, resolved))
        name = path_name(resolved);
    size_t length =
        path_has_suffix(name, ".zip") ? strlen(name) - strlen(".zip") : nested_stem_length(name);
    return name_words_of(name, source->kind == CONTAINER_FOLDER ? strlen(name) : length);
}

/* Whether another source's name differs from a test set's only in the split. */
static bool has_twin_source(const struct image_list *image_list, struct name_words test)
{
    for (size_t i = 0; i < image_list->source_count; i++) {
        struct name_words words = words_of_source(&image_list->containers.items[i]);
        if (words.split < SPLIT_TEST && (test.others == 0 || words.others == test.others))
            return true;
    }
    return false;
}

static bool resolve_source(struct image_list *image_list, size_t source, struct folder **folders,
                           struct error *error)
{
    const struct container *containers = image_list->containers.items;
    const char *path = containers[source].name;
    struct name_words words = words_of_source(&containers[source]);
    struct group group = {.folders = folders,
                          .split = words.split == SPLIT_TEST ? SPLIT_NONE : words.split,
                          .has_label_list = image_list->label_lists.count > 0};
    for (size_t i = 0; i < image_list->folders.count; i++) {
        struct folder *folder = &image_list->folders.items[i];
        if (containers[folder->container].source != source)
            continue;
        folder->split = SPLIT_NONE;
        folders[group.count++] = folder;
        group.has_class_files |= containers[folder->container].has_class_files;
    }
    if (group.count == 0)
        return error_set(error, "%s holds no images (files named .jpg, .png, .webp or the like)",
                         path);
    /* A test set that is named among other sources, as by a glob, is not training data. */
    if (words.split == SPLIT_TEST && has_twin_source(image_list, words))
        return true;
    for (size_t i = 0; i < group.count; i++)
        if (!set_layout_path(image_list, folders[i], group.has_class_files))
            return error_no_memory(error);
    qsort(folders, group.count, sizeof *folders, compare_paths);
    assign_splits(group);
    return true;
}

bool layout_resolve(struct image_list *image_list, struct error *error)
{
    struct folder **folders = calloc(image_list->folders.count + 1, sizeof *folders);
    bool ok = folders || error_no_memory(error);
    for (size_t source = 0; ok && source < image_list->source_count; source++)
        ok = resolve_source(image_list, source, folders, error);
    free(folders);
    return ok;
}
