#include "capture/cold.h"

#include "base/file.h"

#include <errno.h>
#include <fts.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

static void evict_trees(char *const *roots, struct eviction *eviction)
{
    struct error failure;
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!walk && eviction->failures++ == 0)
        error_format(&eviction->first_failure, errno, "cannot list %s", roots[0]);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        bool failed = false;
        if (entry->fts_info == FTS_F) {
            failed = !file_evict(entry->fts_path, &failure);
            eviction->files += !failed;
        } else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
            failed = !error_system(&failure, entry->fts_errno, "cannot list %s", entry->fts_path);
        }
        if (failed && eviction->failures++ == 0)
            eviction->first_failure = failure;
    }
    if (walk)
        fts_close(walk);
}

bool cold_evict(const char *path, struct eviction *eviction, struct error *error)
{
    if (access(path, F_OK) == 0) {
        evict_trees((char *const[]){(char *)path, NULL}, eviction);
        return true;
    }
    int failure = errno;
    glob_t matches;
    bool found = glob(path, GLOB_NOSORT | GLOB_TILDE, NULL, &matches) == 0;
    if (found)
        evict_trees(matches.gl_pathv, eviction);
    globfree(&matches);
    return found || error_system(error, failure, "--cold %s", path);
}
