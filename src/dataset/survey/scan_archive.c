/* Tar shards, and tars and zips of images. A tar inside one counts as a folder. */
#include "dataset/nested.h"
#include "dataset/survey/scan.h"

#include <stdio.h>

enum { HEADER_READ_BYTES = 2048, DATA_READ_BYTES = 256 * 1024 };

/* `tar` is the member that this archive is, or NULL for the file itself. */
static bool scan_members(struct scan *scan, struct member_reader *members,
                         const struct tar_sample *tar, struct error *error);

static size_t read_bytes(const struct scan *scan)
{
    return scan->listener->depth == SCAN_OUTLINE ? HEADER_READ_BYTES : DATA_READ_BYTES;
}

static bool scan_inner_tar(struct scan *scan, struct member_reader *outer,
                           const struct tar_sample *tar, struct error *error)
{
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/%s", scan->input->path, tar->key);
    struct member_reader *inner =
        members_are_seekable(outer) ? members_open_range(scan->input->path, tar->offset,
                                                         tar->length, name, read_bytes(scan), error)
                                    : members_open_source(name, members_data(outer), error);
    bool ok = inner ? scan_members(scan, inner, tar, error) : scan_damage(scan, tar->offset, error);
    members_close(inner);
    return ok;
}

static bool tell(struct scan *scan, const struct tar_sample *parts, const struct tar_sample *tar,
                 struct error *error)
{
    char name[PATH_MAX];
    struct sample sample = {
        .name = parts->key, .index = UNKNOWN_NUMBER, .offset = parts->offset, .parts = parts};
    if (tar) {
        snprintf(name, sizeof name, "%.*s/%s", (int)nested_stem_length(tar->key), tar->key,
                 parts->key);
        sample.name = name;
        sample.offset += tar->offset;
    }
    for (size_t i = 0; i < parts->part_count; i++)
        sample.size += parts->parts[i].size;
    scan->samples++;
    return scan->listener->on_sample(scan, &sample, error);
}

static bool scan_members(struct scan *scan, struct member_reader *members,
                         const struct tar_sample *tar, struct error *error)
{
    struct tar_samples reader = {.members = members,
                                 .skip_data = scan->listener->depth == SCAN_OUTLINE,
                                 .yields_tars = !tar};
    struct tar_sample sample;
    bool ok = true;
    for (enum read_status status;
         ok && (status = tar_samples_next(&reader, &sample, error)) != READ_END;) {
        if (status == READ_FAILED)
            ok = scan_damage(scan, (tar ? tar->offset : 0) + members_offset(members), error);
        else if (sample.is_tar)
            ok = scan_inner_tar(scan, members, &sample, error);
        else
            ok = tell(scan, &sample, tar, error);
        if (!tar)
            scan_advance(scan, members_advance(members));
    }
    tar_samples_free(&reader);
    return ok;
}

bool scan_archive(struct scan *scan, struct error *error)
{
    struct member_reader *members = members_open(scan->input->path, read_bytes(scan), error);
    bool ok = members ? scan_members(scan, members, NULL, error)
                      : scan_damage(scan, UNKNOWN_NUMBER, error);
    members_close(members);
    return ok;
}
