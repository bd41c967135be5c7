/* Where every image of the sources is, in about 24 bytes and its name. */
#ifndef FEEDSCOPE_TOOLS_DATASET_PACK_IMAGE_LIST_H
#define FEEDSCOPE_TOOLS_DATASET_PACK_IMAGE_LIST_H

#include "base/map.h"
#include "base/names.h"
#include "formats/nested.h"
#include "tools/dataset/pack/pack.h"

#include <pthread.h>

enum container_kind {
    CONTAINER_FOLDER,
    CONTAINER_SEEKABLE, /* a plain tar: any image can be read at its offset */
    CONTAINER_STREAM,   /* a compressed tar or a zip: images come only in order */
};

/* A source, or a tar inside one. */
struct container {
    enum container_kind kind;
    uint32_t source;
    int depth;
    const char *file;
    uint64_t offset; /* its range of the file */
    uint64_t size;
    const char *name;   /* for messages: "train.tar/n01440764.tar" */
    const char *prefix; /* its place in the source: "n01440764/" */
    uint32_t first_image;
    uint32_t image_count;
    uint64_t other_count; /* files that are neither images nor tars */
    bool has_class_files; /* .cls files that belong to its images */
};

/* A folder that holds images. */
struct folder {
    uint32_t container;
    uint32_t first_image;
    const char *path; /* in the source, with a slash after each part */
    size_t tar_end;   /* the length of `path` up to the innermost tar's slash, or 0 */
    /* The layout sets the rest. */
    const char *layout_path; /* `path` without the names of shards */
    enum split split;        /* SPLIT_NONE if its images are left out */
    bool is_split_assumed;   /* no name tells it */
    bool uses_class_files;
    /* `layout_path` from the class on, or NULL where .cls files or the label list decide */
    const char *in_class;
};

#define SIZE_OF_LINK UINT32_MAX

struct image {
    uint64_t offset; /* in the file, or the number of its member in a stream */
    uint32_t size;   /* unknown in a folder. Any size above the limit is stored as one more */
    uint32_t name;   /* where in `image_names` */
    uint32_t folder;
    /* Until labels are assigned: 1 + the id in `texts` of what its .cls file holds, or 0. */
    uint32_t class_id;
};

/* Files that are not packed, to tell the user. */
struct left_out {
    uint64_t count;
    char example[PATH_MAX];
};

struct image_list {
    size_t source_count;
    ARRAY(const char *) label_lists;
    ARRAY(struct container) containers;
    ARRAY(struct folder) folders;
    ARRAY(struct image) images;
    struct buffer image_names;
    struct names texts;
    struct map folder_ids;
    struct left_out other_files;
    struct left_out unpacked_tars;
    pthread_mutex_t lock;
};

/* Lists the sources, which become the first containers, and finds label lists among them. The
 * order of the images depends on timing, except within one container. The caller frees `image_list`
 * whether or not this succeeds. */
bool image_list_read(const struct pack_options *options, struct image_list *image_list,
                     struct error *error);
void image_list_release(struct image_list *image_list);

/* Keeps the text for as long as the list lives. NULL when out of memory. */
const char *image_list_keep_text(struct image_list *image_list, const char *format, ...)
    PRINTF_LIKE(2, 3);

/* Opens an archive as the listing does, so that its members come in the same order. */
bool container_open(const struct container *container, struct nested *archive, struct error *error);

static inline const char *image_list_name(const struct image_list *image_list,
                                          const struct image *image)
{
    return (const char *)image_list->image_names.bytes + image->name;
}

static inline struct folder *image_list_folder(const struct image_list *image_list,
                                               const struct image *image)
{
    return &image_list->folders.items[image->folder];
}

static inline const struct container *image_list_container(const struct image_list *image_list,
                                                           const struct image *image)
{
    return &image_list->containers.items[image_list_folder(image_list, image)->container];
}

/* What to call the image in a message. For one in a folder, this is its path. */
void image_list_path(const struct image_list *image_list, const struct image *image,
                     char path[PATH_MAX]);

#endif
