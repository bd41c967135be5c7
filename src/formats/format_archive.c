/* Tar shards, and tars and zips of images. A tar inside one counts as a folder. */
#include "formats/nested.h"
#include "formats/survey/scan.h"
#include "formats/walk.h"

#include <stdio.h>
#include <string.h>

enum { TAR_BLOCK_BYTES = 512, HEADER_READ_BYTES = 2048, DATA_READ_BYTES = 256 * 1024 };

/* The oldest tars have no magic, but every header has a checksum. */
static bool is_tar(struct span head)
{
    enum { CHECKSUM_OFFSET = 148, CHECKSUM_BYTES = 8, MAGIC_OFFSET = 257 };
    if (span_has_magic(head, MAGIC_OFFSET, "ustar"))
        return true;
    if (head.size < TAR_BLOCK_BYTES)
        return false;
    char stored[CHECKSUM_BYTES + 1] = "";
    memcpy(stored, head.bytes + CHECKSUM_OFFSET, CHECKSUM_BYTES);
    unsigned long sum = 0;
    for (size_t i = 0; i < TAR_BLOCK_BYTES; i++)
        sum += i - CHECKSUM_OFFSET < CHECKSUM_BYTES ? ' ' : head.bytes[i];
    return sum == strtoul(stored, NULL, 8);
}

static bool is_zip(struct span head)
{
    return span_has_magic(head, 0, ZIP_MAGIC);
}

static bool index_tar(const struct indexing *file)
{
    struct error ignored;
    struct tar_samples reader = {
        .members = members_open_descriptor(file->descriptor, file->path, TAR_BLOCK_BYTES, &ignored),
        .skip_data = true};
    bool is_plain = reader.members && members_are_seekable(reader.members);
    enum read_status status = READ_FAILED;
    struct tar_sample sample;
    while (is_plain && (status = tar_samples_next(&reader, &sample, &ignored)) == READ_ITEM &&
           file->add(file->context, sample.offset, sample.length))
        continue;
    members_close(reader.members);
    tar_samples_free(&reader);
    return status == READ_END;
}

/* The data is the sample's image, or all of its parts if it has none. */
static struct streamed_sample streamed_sample_of(const struct tar_samples *reader,
                                                 const struct tar_sample *parts)
{
    const struct tar_part *image = tar_sample_image(parts);
    struct streamed_sample sample = {(image ? image : parts->parts)->data, parts->offset};
    for (size_t i = 1; !image && i < parts->part_count; i++)
        sample.data.size += parts->parts[i].data.size;
    sample.image_path = image ? tar_samples_path(reader, image) : NULL;
    sample.has_label = tar_sample_label(parts, &sample.label);
    return sample;
}

static bool read_archive(const struct streaming *file, struct error *error)
{
    struct tar_samples reader = {members_open_source(file->path, file->source, error)};
    if (!reader.members)
        return false;
    struct tar_sample parts;
    enum read_status status;
    while ((status = tar_samples_next(&reader, &parts, error)) == READ_ITEM) {
        const struct streamed_sample sample = streamed_sample_of(&reader, &parts);
        if (!file->accept(file->context, &sample, error))
            break;
    }
    members_close(reader.members);
    tar_samples_free(&reader);
    return status == READ_END;
}

struct archive_scan {
    struct scan *scan;
    enum { IMAGES_UNKNOWN, IMAGES_ABSENT, IMAGES_PRESENT } images;
};

/* `tar` is the member that this archive is, or NULL for the file itself. */
static bool scan_members(struct archive_scan *archive, struct member_reader *members,
                         const struct tar_sample *tar, struct error *error);

static size_t read_bytes(const struct scan *scan)
{
    return scan->listener->depth == SCAN_OUTLINE ? HEADER_READ_BYTES : DATA_READ_BYTES;
}

static bool scan_inner_tar(struct archive_scan *archive, struct member_reader *outer,
                           const struct tar_sample *tar, struct error *error)
{
    struct scan *scan = archive->scan;
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/%s", scan->input->path, tar->key);
    struct member_reader *inner =
        members_are_seekable(outer) ? members_open_range(scan->input->path, tar->offset,
                                                         tar->length, name, read_bytes(scan), error)
                                    : members_open_source(name, members_data(outer), error);
    bool ok =
        inner ? scan_members(archive, inner, tar, error) : scan_damage(scan, tar->offset, error);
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
    if (tar_sample_label(parts, &sample.label.integer))
        sample.label.kind = DATUM_INTEGER;
    scan->samples++;
    scan->sample_bytes += sample.size;
    return scan->listener->on_sample(scan, &sample, error);
}

/* Looks ahead, once, if no image has come yet. The scan itself reports any damage. */
static bool has_images(struct archive_scan *archive)
{
    if (archive->images != IMAGES_UNKNOWN)
        return archive->images == IMAGES_PRESENT;
    const char *path = archive->scan->input->path;
    struct error ignored;
    struct nested files = {members_open(path, HEADER_READ_BYTES, &ignored), path, .descends = true};
    struct member member;
    bool found = false;
    while (!found && files.outer && nested_next(&files, &member, &ignored) == READ_ITEM)
        found = path_has_image_suffix(member.name);
    nested_close(&files);
    archive->images = found ? IMAGES_PRESENT : IMAGES_ABSENT;
    return found;
}

/* A text file is a sample in a shard of texts, and a note or a label in an archive of images. */
static bool is_sample(struct archive_scan *archive, const char *path, bool is_alone)
{
    if (survey_excludes(archive->scan->options, path))
        return false;
    if (path_has_image_suffix(path))
        return true;
    if (name_holds_many_samples(path) || name_is_a_note(path) ||
        (is_alone && !name_suits_one_sample(path)))
        return false;
    return omission_of_name(path) == OMITS_SAMPLES || !has_images(archive);
}

static bool tell_or_omit(struct archive_scan *archive, const struct tar_samples *reader,
                         const struct tar_sample *sample, const struct tar_sample *tar,
                         struct error *error)
{
    const struct tar_part *image = tar_sample_image(sample);
    if (image)
        archive->images = IMAGES_PRESENT;
    if (image && is_sample(archive, tar_samples_path(reader, image), false))
        return tell(archive->scan, sample, tar, error);
    for (size_t i = 0; i < sample->part_count; i++)
        if (is_sample(archive, tar_samples_path(reader, &sample->parts[i]),
                      sample->part_count == 1))
            return tell(archive->scan, sample, tar, error);
    for (const struct tar_part *part = sample->parts; part < sample->parts + sample->part_count;
         part++) {
        const char *path = tar_samples_path(reader, part);
        struct omitted file = {omission_of_name(path), part->size,
                               (tar ? tar->offset : 0) + part->offset};
        if (!scan_omit(archive->scan, path, file, error))
            return false;
    }
    return true;
}

static bool scan_members(struct archive_scan *archive, struct member_reader *members,
                         const struct tar_sample *tar, struct error *error)
{
    struct scan *scan = archive->scan;
    struct tar_samples reader = {.members = members,
                                 .skip_data = scan->listener->depth == SCAN_OUTLINE,
                                 .reads_labels = true,
                                 .yields_tars = !tar};
    struct tar_sample sample;
    bool ok = true;
    for (enum read_status status;
         ok && (status = tar_samples_next(&reader, &sample, error)) != READ_END;) {
        if (status == READ_FAILED)
            ok = scan_damage(scan, (tar ? tar->offset : 0) + members_offset(members), error);
        else if (sample.is_tar)
            ok = scan_inner_tar(archive, members, &sample, error);
        else
            ok = tell_or_omit(archive, &reader, &sample, tar, error);
        if (!tar)
            scan_advance(scan, members_advance(members));
    }
    tar_samples_free(&reader);
    return ok;
}

static bool scan_archive(struct scan *scan, struct error *error)
{
    struct archive_scan archive = {scan};
    scan->lacks_checksums = scan->kind.format == FORMAT_TAR && !scan->kind.has_stream_checksum;
    struct member_reader *members = members_open(scan->input->path, read_bytes(scan), error);
    bool ok = members ? scan_members(&archive, members, NULL, error)
                      : scan_damage(scan, UNKNOWN_NUMBER, error);
    members_close(members);
    return ok;
}

const struct file_format TAR_FORMAT = {
    .name = "tar",
    .title = "tar",
    .noun = "tar shard",
    .name_patterns = {"*.tar" COMPRESSION_SUFFIX, "*.@(tgz|tbz|tbz2|txz|tzst)"},
    .may_be_compressed = true,
    .is_archive = true,
    .is_streamed = true,
    .detect = is_tar,
    .index = index_tar,
    .read_samples = read_archive,
    .scan = scan_archive,
};

const struct file_format ZIP_FORMAT = {
    .name = "zip",
    .title = "zip",
    .noun = "zip file",
    .name_patterns = {"*.zip"},
    .is_archive = true,
    .detect = is_zip,
    .read_samples = read_archive,
    .scan = scan_archive,
};
