#include "formats/image_plugin.h"

#include "system/plugin.h"

#include <errno.h>
#include <pthread.h>

static const struct image_plugin *plugin;
static struct error failure;

static void load(void)
{
    static const struct plugin_name NAME = {"image", "images.so", "FEEDSCOPE_IMAGES",
                                            "libwebp-dev, libtiff-dev, libgif-dev and libstb-dev"};
    plugin = plugin_load(&NAME, &failure);
    failure.code = ENOTSUP;
}

const struct image_plugin *image_plugin_load(struct error *why_not)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!plugin)
        *why_not = failure;
    return plugin;
}
