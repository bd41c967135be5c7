#include "formats/hdf5_plugin/plugin.h"

#include <string.h>

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *frame, void *error)
{
    if (depth == 0 && frame->desc)
        error_format(error, 0, "%.*s", (int)strcspn(frame->desc, "\n"), frame->desc);
    return 0;
}

bool plugin_failure(struct error *error)
{
    error_format(error, 0, "libhdf5 gives no reason");
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, error);
    return false;
}

struct listing {
    array_list *arrays;
    struct error *error;
    bool failed;
};

static bool add_dataset(struct listing *listing, hid_t dataset, const char *name)
{
    struct array_outline *array = ARRAY_PUSH(listing->arrays);
    if (!array || !(array->name = strdup(name)))
        return error_no_memory(listing->error);
    return plugin_outline(dataset, array, listing->error);
}

static herr_t visit_link(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    struct listing *listing = context;
    if (link->type != H5L_TYPE_HARD)
        return 0;
    hid_t object = H5Oopen(group, name, H5P_DEFAULT);
    bool ok = object >= 0 ? H5Iget_type(object) != H5I_DATASET || add_dataset(listing, object, name)
                          : plugin_failure(listing->error);
    if (object >= 0)
        H5Oclose(object);
    if (!ok)
        error_prepend(listing->error, "%s", name);
    listing->failed = !ok;
    return ok ? 0 : -1;
}

static void close_file(struct hdf5_file *file)
{
    if (file->id >= 0)
        H5Fclose(file->id);
    free(file);
}

static struct hdf5_file *open_file(const char *path, array_list *arrays, struct error *error)
{
    struct hdf5_file *file = malloc(sizeof *file);
    if (!file) {
        error_format(error, 0, "out of memory");
        return NULL;
    }
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    plugin_add_lzf();
    *file = (struct hdf5_file){.id = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT), .path = path};
    struct listing listing = {arrays, error};
    if (file->id >= 0 && H5Lvisit(file->id, H5_INDEX_NAME, H5_ITER_INC, visit_link, &listing) >= 0)
        return file;
    if (!listing.failed)
        plugin_failure(error);
    error_prepend(error, "%s cannot be read as HDF5", path);
    close_file(file);
    return NULL;
}

#define TEXT_OF(value) #value
#define VERSION_TEXT(major, minor, release) TEXT_OF(major) "." TEXT_OF(minor) "." TEXT_OF(release)

__attribute__((visibility("default"))) const struct hdf5_plugin FEEDSCOPE_HDF5 = {
    .feedscope_version = FEEDSCOPE_VERSION,
    .library_version = VERSION_TEXT(H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE),
    .open = open_file,
    .read = plugin_read_rows,
    .close = close_file,
};
