/* The files that a benchmark reads. */
#ifndef FEEDSCOPE_TOOLS_BENCH_PIPELINE_FILESET_H
#define FEEDSCOPE_TOOLS_BENCH_PIPELINE_FILESET_H

#include "base/names.h"
#include "formats/format.h"
#include "formats/split.h"

struct fileset_entry {
    const char *path;
    uint32_t label; /* of an image, from 1 by its class folder; 0 for none */
    enum dataset_format format;
};

struct fileset {
    ARRAY(struct fileset_entry) files; /* in byte order of their paths' parts */
    enum dataset_format format;        /* one that format_is_readable accepts */
    enum split split;
    bool zips_hold_images;
    uint64_t bytes;
    bool bytes_estimated;   /* from some of the files, where there are thousands */
    uint64_t passed_over;   /* files in other formats */
    bool storage_accounted; /* see system/storage.h */
    /* Where workers share its files, this one keeps one record in `record_shares`. */
    uint32_t record_share, record_shares;
    struct names paths;
    struct names classes;
};

/* Finds the split's files. In order of preference those are: `root` itself if it is a file; its
 * SPLIT-*-of-* files; what is in its folder for the split; everything in it that is not named for
 * another split. Where formats are mixed, the most common is taken. Finding nothing is an error.
 * The caller frees the fileset whether or not this succeeds. */
bool fileset_list(const char *root, enum split split, struct fileset *fileset, struct error *error);
void fileset_free(struct fileset *fileset);

/* Keeps one file in `shares`, of which there must be at least as many. */
bool fileset_keep_share(struct fileset *fileset, uint32_t share, uint32_t shares,
                        struct error *error);

/* Drops the files from the page cache. */
bool fileset_evict(const struct fileset *fileset, struct error *error);

static inline uint32_t fileset_count(const struct fileset *fileset)
{
    return (uint32_t)fileset->files.count;
}

/* The number of the first record of the file that this worker keeps. Each file's round-robin starts
 * at a different worker, so that short files do not all go to the same few. */
static inline uint32_t fileset_first_kept_record(const struct fileset *fileset, uint32_t file)
{
    uint64_t shares = fileset->record_shares;
    return (uint32_t)((fileset->record_share + shares - file * shares / fileset_count(fileset)) %
                      shares);
}

static inline const char *fileset_path(const struct fileset *fileset, uint32_t file)
{
    return fileset->files.items[file].path;
}

#endif
