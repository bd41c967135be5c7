#include "tools/dataset/pack/image_list.h"

#include "base/lines.h"
#include "formats/format.h"
#include "formats/image.h"
#include "formats/walk.h"
#include "formats/workers.h"
#include "tools/dataset/pack/class_files.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_DEPTH = 2, HEADER_READ_BYTES = 2048 };

struct listing {
    struct image_list *image_list;
    struct progress *progress;
    size_t first_container; /* of those being listed */
};

/* One container's listing. `container` is a copy, since other threads move the array. */
struct visit {
    struct listing *listing;
    uint32_t id;
    struct container container;
    ARRAY(struct container) tars;
    const struct nested *archive; /* NULL in a folder */
    struct class_files class_files;
};

const char *image_list_keep_text(struct image_list *image_list, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return NULL;
    uint32_t id = names_intern(&image_list->texts, text, (size_t)length);
    free(text);
    return id == NAME_NONE ? NULL : names_text(&image_list->texts, id);
}

static const char *separator(const char *folder)
{
    return path_has_suffix(folder, "/") ? "" : "/";
}

static void leave_out(struct left_out *files, const char *container, const char *relative)
{
    if (files->count++ == 0)
        snprintf(files->example, PATH_MAX, "%s%s%s", container,
                 *relative ? separator(container) : "", relative);
}

static bool find_folder(struct visit *visit, const char *relative, uint32_t *folder_id)
{
    struct image_list *image_list = visit->listing->image_list;
    char path[2 * PATH_MAX];
    int length = snprintf(path, sizeof path, "%s%.*s", visit->container.prefix,
                          (int)(path_name(relative) - relative), relative);
    uint32_t text = names_intern(&image_list->texts, path, MIN((size_t)length, sizeof path - 1));
    uint64_t *known = map_insert(&image_list->folder_ids, (uint64_t)visit->id << 32 | text);
    if (text == NAME_NONE || !known)
        return false;
    if (*known == 0) {
        struct folder *folder = ARRAY_PUSH(&image_list->folders);
        if (!folder)
            return false;
        *folder = (struct folder){.container = visit->id,
                                  .first_image = (uint32_t)image_list->images.count,
                                  .path = names_text(&image_list->texts, text),
                                  .tar_end = strlen(visit->container.prefix) +
                                             (visit->archive ? visit->archive->prefix_length : 0)};
        *known = image_list->folders.count;
    }
    *folder_id = (uint32_t)(*known - 1);
    return true;
}

static bool add_image(struct visit *visit, const char *relative, struct image image,
                      struct error *error)
{
    struct image_list *image_list = visit->listing->image_list;
    const char *name = path_name(relative);
    if (image_list->image_names.size > UINT32_MAX)
        return error_set(error, "there are too many images: their names take more than 4 GiB");
    image.name = (uint32_t)image_list->image_names.size;
    buffer_put(&image_list->image_names, name, strlen(name) + 1);
    if (image_list->image_names.failed || !find_folder(visit, relative, &image.folder) ||
        !ARRAY_RESERVE(&image_list->images, image_list->images.count + 1))
        return error_no_memory(error);
    if (visit->container.image_count++ == 0)
        visit->container.first_image = (uint32_t)image_list->images.count;
    image_list->images.items[image_list->images.count++] = image;
    return true;
}

static bool add_tar(struct visit *visit, const char *relative, const struct member *member,
                    struct error *error)
{
    struct image_list *image_list = visit->listing->image_list;
    const struct container *parent = &visit->container;
    struct container *tar = ARRAY_PUSH(&visit->tars);
    if (!tar)
        return error_no_memory(error);
    const char *name =
        image_list_keep_text(image_list, "%s%s%s", parent->name, separator(parent->name), relative);
    *tar = (struct container){
        .kind = CONTAINER_SEEKABLE,
        .source = parent->source,
        .depth = parent->depth + 1,
        .file = member ? parent->file : name,
        .offset = member ? parent->offset + member->data_offset : 0,
        .size = member ? member->size : UINT64_MAX,
        .name = name,
        .prefix = image_list_keep_text(image_list, "%s%.*s/", parent->prefix,
                                       (int)nested_stem_length(relative), relative),
    };
    return (tar->name && tar->prefix) || error_no_memory(error);
}

/* `member` is NULL for a file in a folder. */
static bool add_file(struct visit *visit, const char *relative, const struct member *member,
                     uint64_t number, struct error *error)
{
    struct image_list *image_list = visit->listing->image_list;
    const struct container *container = &visit->container;
    enum dataset_format format = format_of_name(relative);
    bool has_data = !member || !(member->is_link || member->is_sparse);
    struct image image = {0};
    if (member) {
        image.offset =
            container->kind == CONTAINER_STREAM ? number : container->offset + member->data_offset;
        image.size = has_data ? (uint32_t)MIN(member->size, IMAGE_LIMIT_BYTES + 1) : SIZE_OF_LINK;
    }
    bool ok = true;
    pthread_mutex_lock(&image_list->lock);
    if (format == FORMAT_IMAGE)
        ok = add_image(visit, relative, image, error);
    else if (format == FORMAT_TAR && has_data && container->kind != CONTAINER_STREAM &&
             container->depth < MAX_DEPTH)
        ok = add_tar(visit, relative, member, error);
    else if (!path_is_class_file(relative))
        leave_out(&image_list->other_files, container->name, relative);
    visit->container.other_count += format != FORMAT_IMAGE && format != FORMAT_TAR;
    pthread_mutex_unlock(&image_list->lock);
    return ok && progress_advance(visit->listing->progress, format == FORMAT_IMAGE, error);
}

static bool visit_file(void *context, const char *path, const char *relative, struct error *error)
{
    struct visit *visit = context;
    return add_file(visit, relative, NULL, 0, error) &&
           (!path_is_class_file(relative) ||
            class_files_add_file(&visit->class_files, relative, path, error));
}

bool container_open(const struct container *container, struct nested *archive, struct error *error)
{
    *archive = (struct nested){.name = container->name};
    archive->outer = members_open_range(container->file, container->offset, container->size,
                                        container->name, HEADER_READ_BYTES, error);
    archive->descends = archive->outer && !members_are_seekable(archive->outer);
    return archive->outer != NULL;
}

static bool list_archive(struct visit *visit, struct error *error)
{
    struct nested archive;
    if (!container_open(&visit->container, &archive, error))
        return false;
    if (archive.descends)
        visit->container.kind = CONTAINER_STREAM;
    visit->archive = &archive;
    struct member member;
    enum read_status status;
    for (uint64_t number = 0; (status = nested_next(&archive, &member, error)) == READ_ITEM;
         number++)
        if (!add_file(visit, member.name, &member, number, error) ||
            (path_is_class_file(member.name) &&
             !class_files_add_member(&visit->class_files, &member, nested_reader(&archive), error)))
            break;
    visit->archive = NULL;
    nested_close(&archive);
    return status == READ_END;
}

/* A tar with loose images beside or below it is most likely what those were unpacked from. */
static bool was_unpacked(const struct visit *visit, const struct container *tar)
{
    const struct image_list *image_list = visit->listing->image_list;
    size_t length = strlen(tar->prefix) - 1;
    while (length > 0 && tar->prefix[length - 1] != '/')
        length--;
    for (size_t i = 0; visit->container.kind == CONTAINER_FOLDER && i < image_list->folders.count;
         i++)
        if (image_list->folders.items[i].container == visit->id &&
            strncmp(image_list->folders.items[i].path, tar->prefix, length) == 0)
            return true;
    return false;
}

static bool finish_visit(struct visit *visit, struct error *error)
{
    struct image_list *image_list = visit->listing->image_list;
    image_list->containers.items[visit->id] = visit->container;
    if (!class_files_attach(&visit->class_files, image_list, visit->id) ||
        !ARRAY_RESERVE(&image_list->containers, image_list->containers.count + visit->tars.count))
        return error_no_memory(error);
    for (size_t i = 0; i < visit->tars.count; i++) {
        if (was_unpacked(visit, &visit->tars.items[i]))
            leave_out(&image_list->unpacked_tars, visit->tars.items[i].name, "");
        else
            image_list->containers.items[image_list->containers.count++] = visit->tars.items[i];
    }
    return true;
}

static bool list_container(void *context, size_t worker, size_t task, struct error *error)
{
    (void)worker;
    struct listing *listing = context;
    struct image_list *image_list = listing->image_list;
    struct visit visit = {.listing = listing, .id = (uint32_t)(listing->first_container + task)};
    pthread_mutex_lock(&image_list->lock);
    visit.container = image_list->containers.items[visit.id];
    pthread_mutex_unlock(&image_list->lock);
    bool ok = visit.container.kind == CONTAINER_FOLDER
                  ? walk_files(visit.container.file, visit_file, &visit, error)
                  : list_archive(&visit, error);
    pthread_mutex_lock(&image_list->lock);
    ok = ok && finish_visit(&visit, error);
    pthread_mutex_unlock(&image_list->lock);
    ARRAY_FREE(&visit.tars);
    class_files_free(&visit.class_files);
    return ok;
}

static bool add_label_list(struct image_list *image_list, const char *path, struct error *error)
{
    const char **list = ARRAY_PUSH(&image_list->label_lists);
    if (list)
        *list = path;
    return list || error_no_memory(error);
}

static bool add_source(struct image_list *image_list, const char *path, struct error *error)
{
    struct stat status;
    struct file_kind kind = {.format = FORMAT_TAR};
    if (stat(path, &status) != 0)
        return error_system(error, errno, "cannot open %s", path);
    if (!S_ISDIR(status.st_mode) && !format_detect(path, &kind, error))
        return false;
    bool may_be_list = (kind.format == FORMAT_UNKNOWN || kind.format == FORMAT_CSV_TABLE) &&
                       kind.compression == COMPRESSION_NONE && kind.bytes <= LINES_LIMIT_BYTES &&
                       !strcasestr(path_name(path), ".tar.");
    if (may_be_list && image_list->label_lists.count > 0 && kind.format == FORMAT_UNKNOWN)
        return error_set(error, "%s is not a folder, tar or zip, and %s is the label list already",
                         path, image_list->label_lists.items[0]);
    if (may_be_list)
        return add_label_list(image_list, path, error);
    if (kind.format != FORMAT_TAR && kind.format != FORMAT_ZIP)
        return error_set(error, "%s is not a folder, a tar or a zip", path);
    for (size_t i = 0; i < image_list->containers.count; i++) {
        struct stat other;
        if (stat(image_list->containers.items[i].file, &other) == 0 &&
            other.st_dev == status.st_dev && other.st_ino == status.st_ino)
            return error_set(error, "%s is given twice", path);
    }
    struct container *source = ARRAY_PUSH(&image_list->containers);
    if (!source)
        return error_no_memory(error);
    *source = (struct container){
        .kind = S_ISDIR(status.st_mode) ? CONTAINER_FOLDER : CONTAINER_SEEKABLE,
        .source = (uint32_t)image_list->source_count++,
        .file = path,
        .size = UINT64_MAX,
        .name = path,
        .prefix = "",
    };
    return true;
}

bool image_list_read(const struct pack_options *options, struct image_list *image_list,
                     struct error *error)
{
    *image_list = (struct image_list){.lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < options->label_list_count; i++)
        if (!add_label_list(image_list, options->label_lists[i], error))
            return false;
    for (size_t i = 0; i < options->source_count; i++)
        if (!add_source(image_list, options->sources[i], error))
            return false;
    if (image_list->source_count == 0)
        return error_set(error, "%s is not a folder, a tar or a zip", options->sources[0]);
    struct listing listing = {.image_list = image_list, .progress = options->progress};
    progress_begin(options->progress, "listing", 0, "image");
    bool ok = true;
    /* Each round lists, side by side, the tars that the round before it found. */
    while (ok && listing.first_container < image_list->containers.count) {
        size_t end = image_list->containers.count;
        ok = workers_run(workers_count(options->threads), end - listing.first_container,
                         list_container, &listing, error);
        listing.first_container = end;
    }
    progress_end(options->progress);
    return ok;
}

void image_list_path(const struct image_list *image_list, const struct image *image,
                     char path[PATH_MAX])
{
    const struct container *container = image_list_container(image_list, image);
    snprintf(path, PATH_MAX, "%s%s%s%s", container->name, separator(container->name),
             image_list_folder(image_list, image)->path + strlen(container->prefix),
             image_list_name(image_list, image));
}

void image_list_release(struct image_list *image_list)
{
    ARRAY_FREE(&image_list->label_lists);
    ARRAY_FREE(&image_list->containers);
    ARRAY_FREE(&image_list->folders);
    ARRAY_FREE(&image_list->images);
    buffer_free(&image_list->image_names);
    names_free(&image_list->texts);
    map_free(&image_list->folder_ids);
}
