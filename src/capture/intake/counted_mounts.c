#include "capture/intake/counted_mounts.h"

#include "base/path.h"
#include "system/storage.h"
#include "trace/record.h"

#include <unistd.h>

/* How many files of a mount may fail to show that it counts, before we stop checking. */
enum { MOST_TRIES = 8 };

/* The file may be gone by now, and then the nearest directory is checked instead. */
static enum storage_counting counting_near(const char *path)
{
    if (text_starts_with(path, "/memfd:"))
        return STORAGE_COUNTED;
    char nearest[PATH_JOINED_MAX];
    path_join("/", path, nearest);
    for (char *slash; access(nearest, F_OK) != 0 && (slash = strrchr(nearest + 1, '/'));)
        *slash = '\0';
    return storage_counting_of(nearest);
}

uint32_t counted_mounts_find(struct counted_mounts *mounts, uint64_t device, const char *path)
{
    static const unsigned FLAGS[] = {
        [STORAGE_COUNTED] = FILE_STORAGE_KNOWN,
        [STORAGE_COUNTED_IF_AT_ALL] = FILE_STORAGE_KNOWN,
        [STORAGE_PARTLY_COUNTED_IF_AT_ALL] = FILE_STORAGE_KNOWN | FILE_STORAGE_AT_LEAST,
        [STORAGE_NOT_COUNTED] = 0,
    };
    uint64_t *place = ARRAY_RESERVE(&mounts->list, mounts->list.count + 1)
                          ? map_insert(&mounts->places, device)
                          : NULL;
    if (!place)
        return 0;
    if (*place == 0 && ARRAY_EXTEND(&mounts->list, mounts->list.count + 1))
        *place = mounts->list.count;
    struct counted_mount *mount = &mounts->list.items[*place - 1];
    if (!mount->flags && mount->tries++ < MOST_TRIES) {
        enum storage_counting counting = counting_near(path);
        mount->flags_once_moved = FLAGS[counting];
        mount->flags = counting == STORAGE_COUNTED ? FLAGS[counting] : 0;
    }
    mount->tries = MIN(mount->tries, MOST_TRIES);
    return (uint32_t)*place;
}

void counted_mounts_free(struct counted_mounts *mounts)
{
    ARRAY_FREE(&mounts->list);
    map_free(&mounts->places);
}
