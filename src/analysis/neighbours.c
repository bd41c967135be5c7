#include "analysis/neighbours.h"

#include "analysis/home.h"
#include "base/clock.h"
#include "base/path.h"

#include <fts.h>
#include <stdio.h>

#define LISTING_NS NS_PER_SECOND

static uint64_t shape(const char *path)
{
    uint64_t hash = 0;
    const char *name = path_name(path);
    for (; *path; path++)
        if (path >= name ? *path < '0' || *path > '9' : *path == '/')
            hash = hash * 0x100000001b3U + (unsigned char)*path;
    return hash;
}

static void list(struct neighbours *neighbours, const struct catalog *catalog, char *directory,
                 struct map *shapes, size_t chosen_count)
{
    int64_t deadline_ns = clock_monotonic_ns() + LISTING_NS;
    FTS *walk = fts_open((char *const[]){directory, NULL},
                         FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, NULL);
    int64_t unopened = 0;
    size_t opened = 0;
    const FTSENT *entry = NULL;
    while (walk && (entry = fts_read(walk)) && clock_monotonic_ns() < deadline_ns) {
        if ((entry->fts_info != FTS_NSOK && entry->fts_info != FTS_F) ||
            !map_find(shapes, shape(entry->fts_path)))
            continue;
        uint32_t file = names_find(&catalog->paths, entry->fts_path, entry->fts_pathlen);
        if (file != NAME_NONE && catalog->files.items[file].flags & FILE_USED)
            opened++;
        else if (unopened++ == 0)
            snprintf(neighbours->example, sizeof neighbours->example, "%s", entry->fts_path);
    }
    if (walk && !entry && opened >= chosen_count)
        neighbours->unopened = unopened;
    if (walk)
        fts_close(walk);
}

void neighbours_find(struct neighbours *neighbours, const struct selection *selection,
                     const bool *chosen)
{
    const struct catalog *catalog = selection->catalog;
    *neighbours = (struct neighbours){.unopened = NOT_KNOWN};
    /* A filter hides files that the job did open. */
    if (selection->rank != ANY_VALUE || catalog_setting(catalog, "exclude"))
        return;
    struct map shapes = {0};
    size_t count = 0;
    bool ok = true;
    for (uint32_t file = 0; ok && file < catalog->files.count; file++) {
        ok = !chosen[file] || map_insert(&shapes, shape(catalog_path(catalog, file)));
        count += chosen[file];
    }
    char directory[PATH_MAX];
    if (ok && count > 1 && common_directory(catalog, chosen, directory) > 0)
        list(neighbours, catalog, directory, &shapes, count);
    map_free(&shapes);
}
