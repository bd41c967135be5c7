#include "base/tree.h"

#include "base/path.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

bool tree_walk_open(struct tree_walk *walk, const char *path, const char *skipped)
{
    struct stat status = {0};
    bool skips = skipped && stat(skipped, &status) == 0;
    FTS *fts = fts_open((char *const[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    *walk = (struct tree_walk){fts, skips, status.st_dev, status.st_ino};
    return fts != NULL;
}

FTSENT *tree_walk_next(struct tree_walk *walk)
{
    for (FTSENT *entry; walk->fts && (entry = fts_read(walk->fts));) {
        if (entry->fts_info == FTS_D && walk->skips && entry->fts_level > 0 &&
            entry->fts_statp->st_ino == walk->skipped_inode &&
            entry->fts_statp->st_dev == walk->skipped_device)
            fts_set(walk->fts, entry, FTS_SKIP);
        else if (entry->fts_info != FTS_DP)
            return entry;
    }
    return NULL;
}

void tree_walk_close(struct tree_walk *walk)
{
    if (walk->fts)
        fts_close(walk->fts);
}

static bool copy_file(const FTSENT *entry, const char *to, struct error *error)
{
    const struct stat *status = entry->fts_statp;
    int in = open(entry->fts_path, O_RDONLY | O_CLOEXEC);
    if (in < 0)
        return error_system(error, errno, "cannot read %s", entry->fts_path);
    int out = open(to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, (status->st_mode & 0777) | 0600);
    ssize_t sent = out < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(out, in, NULL, GIB);
    int code = sent < 0 ? errno : 0;
    if (out >= 0) {
        futimens(out, (struct timespec[]){status->st_atim, status->st_mtim});
        code = close(out) != 0 && !code ? errno : code;
    }
    close(in);
    return !code || error_system(error, code, "cannot copy %s to %s", entry->fts_path, to);
}

bool tree_copy(const char *from, const char *to, const char *skipped, struct error *error)
{
    struct tree_walk walk;
    if (!tree_walk_open(&walk, from, skipped))
        return error_system(error, errno, "cannot read %s", from);
    bool ok = true;
    for (FTSENT *entry; ok && (entry = tree_walk_next(&walk));) {
        char path[PATH_JOINED_MAX];
        int kind = entry->fts_info;
        snprintf(path, sizeof path, "%s%s", to, entry->fts_path + strlen(from));
        if (kind == FTS_D && mkdir(path, 0777) != 0 && errno != EEXIST)
            ok = error_system(error, errno, "cannot make %s", path);
        else if (kind == FTS_F)
            ok = copy_file(entry, path, error);
        else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS)
            ok = error_system(error, entry->fts_errno, "cannot read %s", entry->fts_path);
    }
    tree_walk_close(&walk);
    return ok;
}

void tree_remove(const char *path)
{
    FTS *walk = fts_open((char *const[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info != FTS_D)
            remove(entry->fts_path);
        else if ((entry->fts_statp->st_mode & S_IRWXU) != S_IRWXU)
            chmod(entry->fts_path, S_IRWXU);
    }
    if (walk)
        fts_close(walk);
}
