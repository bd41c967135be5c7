#include "formats/survey/occurrences.h"

#include "base/file.h"
#include "base/map.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* 12 MiB in all. Up to about 200,000 samples need no file. */
enum { BUCKETS = 1024, BLOCK_SAMPLES = 256 };
#define BLOCK_BYTES (BLOCK_SAMPLES * sizeof(struct occurrence))

struct bucket {
    pthread_mutex_t lock;
    occurrence_list latest;
    ARRAY(uint32_t) blocks; /* their numbers in the file */
};

struct occurrence_store {
    struct bucket buckets[BUCKETS];
    pthread_mutex_t file_lock;
    int file;
    uint32_t block_count;
};

struct occurrence_store *occurrence_store_new(void)
{
    struct occurrence_store *store = calloc(1, sizeof *store);
    if (!store)
        return NULL;
    for (size_t i = 0; i < BUCKETS; i++)
        pthread_mutex_init(&store->buckets[i].lock, NULL);
    pthread_mutex_init(&store->file_lock, NULL);
    store->file = -1;
    return store;
}

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static bool fail(int code, struct error *error)
{
    return error_system(error, code,
                        "cannot keep the samples' hashes in %s (TMPDIR names another folder)",
                        temporary_folder());
}

static bool write_block(struct occurrence_store *store, struct bucket *bucket, struct error *error)
{
    uint32_t *number = ARRAY_PUSH(&bucket->blocks);
    if (!number)
        return error_no_memory(error);
    pthread_mutex_lock(&store->file_lock);
    if (store->file < 0) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/feedscope-XXXXXX", temporary_folder());
        if ((store->file = mkostemp(path, O_CLOEXEC)) >= 0)
            unlink(path);
    }
    *number = store->block_count++;
    bool ok =
        (store->file >= 0 && file_write_all(store->file, bucket->latest.items, BLOCK_BYTES)) ||
        fail(errno, error);
    pthread_mutex_unlock(&store->file_lock);
    bucket->latest.count = 0;
    return ok;
}

bool occurrence_store_add(struct occurrence_store *store, const struct occurrence *sample,
                          struct error *error)
{
    struct bucket *bucket = &store->buckets[sample->hash[0] % BUCKETS];
    occurrence_list *latest = &bucket->latest;
    pthread_mutex_lock(&bucket->lock);
    bool ok = (latest->count < BLOCK_SAMPLES || write_block(store, bucket, error)) &&
              (latest->count < latest->capacity || ARRAY_RESERVE(latest, latest->count + 1) ||
               error_no_memory(error));
    if (ok)
        latest->items[latest->count++] = *sample;
    pthread_mutex_unlock(&bucket->lock);
    return ok;
}

static bool load_bucket(const struct occurrence_store *store, const struct bucket *bucket,
                        occurrence_list *all, struct error *error)
{
    all->count = 0;
    if (!ARRAY_RESERVE(all, (bucket->blocks.count + 1) * BLOCK_SAMPLES))
        return error_no_memory(error);
    for (size_t i = 0; i < bucket->blocks.count; i++, all->count += BLOCK_SAMPLES) {
        ssize_t got = file_read_at(store->file, all->items + all->count, BLOCK_BYTES,
                                   bucket->blocks.items[i] * BLOCK_BYTES);
        if (got != BLOCK_BYTES)
            return fail(got < 0 ? errno : ENODATA, error);
    }
    for (size_t i = 0; i < bucket->latest.count; i++)
        all->items[all->count++] = bucket->latest.items[i];
    return true;
}

static bool sift_bucket(const occurrence_list *all, occurrence_list *repeated,
                        void (*on_single)(void *context, const struct occurrence *sample),
                        void *context)
{
    struct map counts = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < all->count; i++) {
        uint64_t *count = map_insert(&counts, all->items[i].hash[1]);
        if ((ok = count != NULL))
            ++*count;
    }
    for (size_t i = 0; ok && i < all->count; i++) {
        if (*map_find(&counts, all->items[i].hash[1]) == 1)
            on_single(context, &all->items[i]);
        else if ((ok = ARRAY_RESERVE(repeated, repeated->count + 1)))
            repeated->items[repeated->count++] = all->items[i];
    }
    map_free(&counts);
    return ok;
}

bool occurrence_store_sift(struct occurrence_store *store, occurrence_list *repeated,
                           void (*on_single)(void *context, const struct occurrence *sample),
                           void *context, struct error *error)
{
    occurrence_list all = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < BUCKETS; i++)
        ok = load_bucket(store, &store->buckets[i], &all, error) &&
             (sift_bucket(&all, repeated, on_single, context) || error_no_memory(error));
    ARRAY_FREE(&all);
    return ok;
}

void occurrence_store_free(struct occurrence_store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < BUCKETS; i++) {
        ARRAY_FREE(&store->buckets[i].latest);
        ARRAY_FREE(&store->buckets[i].blocks);
    }
    if (store->file >= 0)
        close(store->file);
    free(store);
}
