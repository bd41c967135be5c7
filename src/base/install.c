#include "base/install.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

bool install_find(const char *name, char path[PATH_MAX], struct error *error)
{
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return error_system(error, errno, "cannot tell where feedscope is installed");
    const char *prefix = dirname(dirname(program));
    if (snprintf(path, PATH_MAX, "%s/lib/feedscope/%s", prefix, name) >= PATH_MAX)
        return error_system(error, ENAMETOOLONG, "cannot find %s under %s", name, prefix);
    if (access(path, R_OK) != 0)
        return error_system(error, errno, "cannot read %s", path);
    return true;
}
