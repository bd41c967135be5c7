#include "formats/survey/inputs.h"

#include "formats/walk.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct listing {
    struct inputs *inputs;
    const char *argument;
    size_t argument_id;
    bool found;
};

static bool is_zarr_store(const char *folder)
{
    static const char *const MARKERS[] = {"zarr.json", ".zarray", ".zgroup"};
    for (size_t i = 0; i < COUNT_OF(MARKERS); i++) {
        char path[PATH_JOINED_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, MARKERS[i]);
        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}

static bool add_size(void *bytes, const char *path, const char *relative, struct error *error)
{
    (void)relative;
    (void)error;
    struct stat status;
    *(uint64_t *)bytes += stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
    return true;
}

static bool add_file(void *context, const char *path, const char *relative, struct error *error)
{
    struct listing *listing = context;
    struct inputs *inputs = listing->inputs;
    listing->found = true;
    uint32_t id = names_intern(&inputs->paths, path, strlen(path));
    if (id < inputs->files.count)
        return true;
    struct input *input = id == NAME_NONE ? NULL : ARRAY_PUSH(&inputs->files);
    if (!input)
        return error_no_memory(error);
    *input = (struct input){.path = names_text(&inputs->paths, id),
                            .argument = listing->argument,
                            .argument_id = listing->argument_id};
    struct stat status;
    if (path_has_image_suffix(relative) || stat(path, &status) != 0)
        return true;
    input->is_store = S_ISDIR(status.st_mode);
    input->bytes = input->is_store ? 0 : (uint64_t)status.st_size;
    return !input->is_store || walk_files(path, add_size, &input->bytes, error);
}

bool inputs_list(const char *const *arguments, size_t count, struct inputs *inputs,
                 struct error *error)
{
    *inputs = (struct inputs){0};
    for (size_t i = 0; i < count; i++) {
        struct listing listing = {inputs, arguments[i], i};
        struct stat status;
        if (stat(arguments[i], &status) != 0)
            return error_system(error, errno, "cannot open %s", arguments[i]);
        if (!(S_ISDIR(status.st_mode) && !is_zarr_store(arguments[i])
                  ? walk_files_and_stores(arguments[i], is_zarr_store, add_file, &listing, error)
                  : add_file(&listing, arguments[i], "", error)))
            return false;
        if (!listing.found)
            return error_set(error, "%s holds no files", arguments[i]);
    }
    return true;
}

void inputs_free(struct inputs *inputs)
{
    ARRAY_FREE(&inputs->files);
    names_free(&inputs->paths);
}

const char *input_relative(const struct input *input)
{
    const char *rest = input->path + strlen(input->argument);
    return rest + (*rest == '/');
}

enum split split_in_folders(const char *path, const char **rest)
{
    for (const char *slash; (slash = strchr(path, '/')); path = slash + 1) {
        enum split split = split_of_folder(path, (size_t)(slash - path));
        if (split != SPLIT_NONE) {
            *rest = slash + 1;
            return split;
        }
    }
    return SPLIT_NONE;
}

size_t class_in_folders(const char *path, const char **name)
{
    const char *file = path_name(path);
    if (split_in_folders(path, name) == SPLIT_NONE)
        for (*name = file - (file > path); *name > path && (*name)[-1] != '/';)
            --*name;
    size_t length = strcspn(*name, "/");
    return *name < file && !folder_names_no_class(*name, length) ? length : 0;
}

/* Folders further up than the argument's parent say nothing about the data. */
static enum split split_of_argument(const char *path)
{
    const char *end = path + strlen(path);
    for (int level = 0; level < 2; level++) {
        while (end > path && end[-1] == '/')
            end--;
        const char *start = end;
        while (start > path && start[-1] != '/')
            start--;
        enum split split = split_of_folder(start, (size_t)(end - start));
        if (split != SPLIT_NONE)
            return split;
        end = start;
    }
    return SPLIT_NONE;
}

enum split input_split(const struct input *input, bool is_image)
{
    const char *end = input->path + strlen(input->path), *rest;
    while (end > input->path && end[-1] == '/')
        end--;
    const char *name = memrchr(input->path, '/', (size_t)(end - input->path));
    name = name ? name + 1 : input->path;
    enum split split = is_image ? SPLIT_NONE : split_in_name(name, (size_t)(end - name));
    if (split == SPLIT_NONE)
        split = split_in_folders(input_relative(input), &rest);
    return split != SPLIT_NONE ? split : split_of_argument(input->argument);
}
