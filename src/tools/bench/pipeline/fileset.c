#include "tools/bench/pipeline/fileset.h"

#include "base/file.h"
#include "formats/python_reader.h"
#include "formats/survey/inputs.h"
#include "formats/walk.h"
#include "system/storage.h"
#include "tools/bench/pipeline/zip_images.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* A stat for each of a million images would take minutes on a network file system. */
enum { MOST_FILES_TO_MEASURE = 2048 };

struct listing {
    struct fileset *fileset;
    enum split split;
    bool by_content;    /* opens the files whose names say nothing */
    bool whole_dataset; /* so its top level may hold other splits */
};

static enum split split_of_shard(const char *relative)
{
    const char *name = path_name(relative), *rest;
    enum split split = split_in_name(name, strlen(name));
    return split != SPLIT_NONE ? split : split_in_folders(relative, &rest);
}

static bool add_file(void *context, const char *path, const char *relative, struct error *error)
{
    const struct listing *listing = context;
    struct fileset *fileset = listing->fileset;
    struct file_kind kind = {.format = format_of_name(path)};
    if (kind.format == FORMAT_UNKNOWN && listing->by_content && !format_detect(path, &kind, error))
        return false;
    size_t top_length = strcspn(relative, "/");
    bool in_folder = relative[top_length] != '\0';
    enum split split = in_folder ? split_of_folder(relative, top_length) : SPLIT_NONE;
    /* Hugging Face keeps data/train-*.parquet beside data/test-*.parquet. */
    if (split == SPLIT_NONE && kind.format != FORMAT_IMAGE &&
        !(in_folder && format_has_one_sample_a_file(kind.format)))
        split = split_of_shard(relative);
    if (!format_is_readable(kind.format) ||
        (listing->whole_dataset && split != SPLIT_NONE && split != listing->split))
        return true;

    uint32_t path_id = names_intern(&fileset->paths, path, strlen(path));
    struct fileset_entry *file = path_id == NAME_NONE ? NULL : ARRAY_PUSH(&fileset->files);
    if (!file)
        return error_no_memory(error);
    *file = (struct fileset_entry){names_text(&fileset->paths, path_id), 0, kind.format};
    /* The walk is sorted, so classes are numbered as `dataset pack` numbers them. */
    if (in_folder && kind.format == FORMAT_IMAGE &&
        (file->label = names_intern(&fileset->classes, relative, top_length) + 1) == 0)
        return error_no_memory(error);
    return true;
}

/* walk_files skips pipes and devices, but a name that matches may be one. */
static bool add_named_file(struct listing listing, const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_system(error, errno, "cannot open %s", path);
    if (!S_ISREG(status.st_mode))
        return error_set(error, "%s is not a regular file", path);
    listing.by_content = true;
    return add_file(&listing, path, path_name(path), error);
}

static int compare_names(const struct dirent **left, const struct dirent **right)
{
    return strcmp((*left)->d_name, (*right)->d_name);
}

static bool list_shards(struct listing listing, const char *root, struct error *error)
{
    struct dirent **entries;
    int count = scandir(root, &entries, NULL, compare_names);
    if (count < 0)
        return error_system(error, errno, "cannot list %s", root);
    char pattern[32], path[PATH_MAX + NAME_MAX + 1];
    snprintf(pattern, sizeof pattern, "%s-*-of-*", split_name(listing.split));
    bool ok = true;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (ok && fnmatch(pattern, name, 0) == 0 && !path_is_junk(name)) {
            snprintf(path, sizeof path, "%s%s%s", root, path_has_suffix(root, "/") ? "" : "/",
                     name);
            ok = add_named_file(listing, path, error);
        }
        free(entries[i]);
    }
    free((void *)entries);
    return ok;
}

static bool list_folder(struct listing listing, const char *root, struct error *error)
{
    char folder[PATH_MAX];
    listing.whole_dataset = !split_find_folder(root, listing.split, folder);
    if (!listing.whole_dataset)
        root = folder;
    if (!walk_files(root, add_file, &listing, error))
        return false;
    listing.by_content = true;
    return listing.fileset->files.count > 0 || walk_files(root, add_file, &listing, error);
}

static void keep_most_common_format(struct fileset *fileset)
{
    size_t counts[FORMAT_COUNT] = {0};
    for (size_t i = 0; i < fileset->files.count; i++)
        counts[fileset->files.items[i].format]++;
    for (enum dataset_format format = 0; format < FORMAT_COUNT; format++)
        if (counts[format] > counts[fileset->format])
            fileset->format = format;
    size_t kept = 0;
    for (size_t i = 0; i < fileset->files.count; i++)
        if (fileset->files.items[i].format == fileset->format)
            fileset->files.items[kept++] = fileset->files.items[i];
    fileset->passed_over = fileset->files.count - kept;
    fileset->files.count = kept;
}

static bool measure(struct fileset *fileset, struct error *error)
{
    uint64_t count = fileset->files.count, measured = MIN(count, MOST_FILES_TO_MEASURE);
    dev_t checked_device = 0;
    fileset->bytes = 0;
    fileset->storage_accounted = true;
    for (uint64_t i = 0; i < measured; i++) {
        const char *path = fileset->files.items[i * count / measured].path;
        struct stat status;
        if (stat(path, &status) != 0)
            return error_system(error, errno, "cannot open %s", path);
        fileset->bytes += (uint64_t)status.st_size;
        if (i == 0 || status.st_dev != checked_device)
            fileset->storage_accounted &= storage_counting_of(path) == STORAGE_COUNTED;
        checked_device = status.st_dev;
    }
    fileset->bytes_estimated = measured < count;
    if (fileset->bytes_estimated)
        fileset->bytes = fileset->bytes / MOST_FILES_TO_MEASURE * count;
    return true;
}

bool fileset_list(const char *root, enum split split, struct fileset *fileset, struct error *error)
{
    *fileset = (struct fileset){.split = split, .record_shares = 1};
    struct listing listing = {.fileset = fileset, .split = split};
    struct stat status;
    if (stat(root, &status) != 0)
        return error_system(error, errno, "cannot open %s", root);
    if (!S_ISDIR(status.st_mode)) {
        if (!add_named_file(listing, root, error))
            return false;
    } else if (!list_shards(listing, root, error) ||
               (fileset->files.count == 0 && !list_folder(listing, root, error))) {
        return false;
    }
    if (fileset->files.count == 0)
        return error_set(error,
                         "found no %s data in %s: no %s-*-of-* shards, and no other %s files",
                         split == SPLIT_TRAIN ? "training" : "validation", root, split_name(split),
                         format_titles(true).text);
    keep_most_common_format(fileset);
    return (fileset->format != FORMAT_ZIP || zip_images_list(fileset, error)) &&
           measure(fileset, error);
}

bool fileset_keep_share(struct fileset *fileset, uint32_t share, uint32_t shares,
                        struct error *error)
{
    size_t kept = 0;
    for (size_t i = share; i < fileset->files.count; i += shares)
        fileset->files.items[kept++] = fileset->files.items[i];
    fileset->files.count = kept;
    return measure(fileset, error);
}

void fileset_free(struct fileset *fileset)
{
    python_readers_stop();
    ARRAY_FREE(&fileset->files);
    names_free(&fileset->paths);
    names_free(&fileset->classes);
}

bool fileset_evict(const struct fileset *fileset, struct error *error)
{
    for (uint32_t file = 0; file < fileset_count(fileset); file++)
        if (!file_evict(fileset_path(fileset, file), error))
            return false;
    return true;
}
