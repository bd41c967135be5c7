#include "dataset/hdf5.h"

#include "base/install.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static const struct hdf5_plugin *plugin;
static struct error failure;

static void load(void)
{
    char path[PATH_MAX];
    if (!install_find("hdf5.so", path, &failure)) {
        error_format(&failure, 0,
                     "the HDF5 plug-in was not built; install libhdf5-dev and build again");
        return;
    }
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const struct hdf5_plugin *found = library ? dlsym(library, "FEEDSCOPE_HDF5") : NULL;
    if (!found)
        error_format(&failure, 0, "the HDF5 plug-in cannot be loaded: %s", dlerror());
    else if (strcmp(found->feedscope_version, FEEDSCOPE_VERSION) != 0)
        error_format(&failure, 0, "%s belongs to feedscope %s", path, found->feedscope_version);
    else
        plugin = found;
}

const struct hdf5_plugin *hdf5_load(struct error *why_not)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!plugin)
        *why_not = failure;
    return plugin;
}
