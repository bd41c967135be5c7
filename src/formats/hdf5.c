#include "formats/hdf5.h"

#include "system/plugin.h"

#include <pthread.h>

static const struct hdf5_plugin *plugin;
static struct error failure;

static void load(void)
{
    static const struct plugin_name NAME = {"HDF5", "hdf5.so", "FEEDSCOPE_HDF5",
                                            "libhdf5-dev and liblzf-dev"};
    plugin = plugin_load(&NAME, &failure);
}

const struct hdf5_plugin *hdf5_load(struct error *why_not)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!plugin)
        *why_not = failure;
    return plugin;
}
