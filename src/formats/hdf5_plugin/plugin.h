/* What the plug-in's files share. */
#ifndef FEEDSCOPE_FORMATS_HDF5_PLUGIN_PLUGIN_H
#define FEEDSCOPE_FORMATS_HDF5_PLUGIN_PLUGIN_H

#include "formats/hdf5.h"

#include <hdf5.h>

struct hdf5_file {
    hid_t id;
    const char *path;
};

/* Sets `error` to the innermost cause of libhdf5's last failure, and is false. */
bool plugin_failure(struct error *error);

/* It does no harm to call this again. */
void plugin_add_lzf(void);

/* Fills in everything but the name and the role. */
bool plugin_outline(hid_t dataset, struct array_outline *array, struct error *error);

bool plugin_read_rows(struct hdf5_file *file, const struct array_outline *array,
                      const struct hdf5_visitor *visitor, struct error *error);

#endif
