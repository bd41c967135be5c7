#include "tools/bench/pipeline/zip_images.h"

#include "formats/members.h"
#include "formats/survey/inputs.h"
#include "formats/walk.h"

#include <string.h>

enum { HEADER_READ_BYTES = 2048 };

static bool is_in_split(const struct fileset *fileset, const char *path)
{
    const char *rest;
    enum split split = split_in_folders(path, &rest);
    return split == SPLIT_NONE || split == fileset->split;
}

static bool list_zip(struct fileset *fileset, const char *path, struct names *classes,
                     struct error *error)
{
    struct member_reader *zip = members_open(path, HEADER_READ_BYTES, error);
    enum read_status status = READ_FAILED;
    for (struct member member; zip && (status = members_next(zip, &member, error)) == READ_ITEM;) {
        if (!path_has_image_suffix(member.name) || path_is_junk(member.name))
            continue;
        const char *class;
        /* Validation images get the numbers that their classes have in training. */
        bool counts = is_in_split(fileset, member.name) ||
                      split_in_folders(member.name, &class) == SPLIT_TRAIN;
        size_t length = counts ? class_in_folders(member.name, &class) : 0;
        fileset->zips_hold_images = true;
        if (length > 0 && names_intern(classes, class, length) == NAME_NONE) {
            status = read_failure(error_no_memory(error));
            break;
        }
    }
    members_close(zip);
    return status == READ_END;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

bool zip_images_list(struct fileset *fileset, struct error *error)
{
    struct names found = {0};
    bool ok = true;
    members_settle_time_zone();
    for (uint32_t file = 0; ok && file < fileset_count(fileset); file++)
        ok = list_zip(fileset, fileset_path(fileset, file), &found, error);
    /* Only the texts of `found` are used from here on. */
    if (found.texts.count > 1)
        qsort((void *)found.texts.items, found.texts.count, sizeof *found.texts.items,
              compare_names);
    names_free(&fileset->classes);
    fileset->classes = (struct names){0};
    for (uint32_t i = 0; ok && i < names_count(&found); i++)
        ok = names_intern(&fileset->classes, found.texts.items[i], strlen(found.texts.items[i])) !=
                 NAME_NONE ||
             error_no_memory(error);
    names_free(&found);
    return ok;
}

bool zip_images_keep(const struct fileset *fileset, struct streamed_sample *sample)
{
    const char *path = sample->image_path, *class;
    if (!path || !is_in_split(fileset, path))
        return !fileset->zips_hold_images;
    size_t length = sample->has_label ? 0 : class_in_folders(path, &class);
    uint32_t id = length > 0 ? names_find(&fileset->classes, class, length) : NAME_NONE;
    if (id != NAME_NONE) {
        sample->has_label = true;
        sample->label = id + 1;
    }
    return true;
}
