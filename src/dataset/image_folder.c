#include "dataset/image_folder.h"

#include "dataset/walk.h"

#include <string.h>

static bool add_image(void *context, const char *path, const char *relative, struct error *error)
{
    struct image_folder *folder = context;
    if (!path_has_image_suffix(relative))
        return true;
    uint32_t path_id = names_intern(&folder->paths, path, strlen(path));
    struct folder_image *image = path_id == NAME_NONE ? NULL : ARRAY_PUSH(&folder->images);
    if (!image)
        return error_no_memory(error);
    image->path = names_text(&folder->paths, path_id);
    const char *slash = strchr(relative, '/');
    if (!slash)
        return true;
    /* The walk is sorted, so ids in order of first sight are too. */
    uint32_t class_id = names_intern(&folder->classes, relative, (size_t)(slash - relative));
    image->label = class_id + 1;
    return class_id != NAME_NONE || error_no_memory(error);
}

bool image_folder_list(const char *root, struct image_folder *folder, struct error *error)
{
    *folder = (struct image_folder){0};
    return walk_files(root, add_image, folder, error) &&
           (folder->images.count > 0 || error_set(error, "%s holds no images", root));
}

void image_folder_free(struct image_folder *folder)
{
    ARRAY_FREE(&folder->images);
    names_free(&folder->classes);
    names_free(&folder->paths);
}
