#include "workflow/sample_indexer.h"

#include "base/clock.h"
#include "base/file.h"
#include "dataset/format.h"
#include "dataset/tar_samples.h"
#include "dataset/tfrecord.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, TAR_HEADER_BYTES = 512 };

struct shard {
    const char *path;
    int descriptor;
    uint64_t size_bytes;
    int64_t deadline_ns;
    sample_ranges *ranges;
};

static bool add_range(const struct shard *shard, uint64_t offset, uint64_t size_bytes)
{
    struct sample_range *range = ARRAY_PUSH(shard->ranges);
    if (range)
        *range = (struct sample_range){offset, size_bytes};
    return range && clock_monotonic_ns() < shard->deadline_ns;
}

static bool index_tfrecord(const struct shard *shard)
{
    /* Small records share a page, and so a read. */
    uint8_t window[PAGE_BYTES + TFRECORD_HEADER_BYTES];
    uint64_t window_start = 0, window_end = 0;
    for (uint64_t offset = 0; offset < shard->size_bytes;) {
        if (offset + TFRECORD_HEADER_BYTES > window_end) {
            size_t wanted = MAX(PAGE_BYTES - offset % PAGE_BYTES, TFRECORD_HEADER_BYTES);
            ssize_t got = file_read_at(shard->descriptor, window, wanted, offset);
            if (got < TFRECORD_HEADER_BYTES)
                return false;
            window_start = offset;
            window_end = offset + (uint64_t)got;
        }
        const uint8_t *header = window + (offset - window_start);
        struct cursor fields = cursor_over(header, TFRECORD_HEADER_BYTES);
        uint64_t length = cursor_u64(&fields), left = shard->size_bytes - offset;
        if (!tfrecord_header_is_intact(header) || left < TFRECORD_FRAMING_BYTES ||
            length > left - TFRECORD_FRAMING_BYTES ||
            !add_range(shard, offset, length + TFRECORD_FRAMING_BYTES))
            return false;
        offset += length + TFRECORD_FRAMING_BYTES;
    }
    return true;
}

static bool index_tar(const struct shard *shard)
{
    struct error ignored;
    struct tar_samples reader = {.members = members_open_descriptor(shard->descriptor, shard->path,
                                                                    TAR_HEADER_BYTES, &ignored),
                                 .skip_data = true};
    enum read_status status = READ_FAILED;
    struct tar_sample sample;
    while (reader.members && (status = tar_samples_next(&reader, &sample, &ignored)) == READ_ITEM &&
           add_range(shard, sample.offset, sample.length))
        continue;
    members_close(reader.members);
    tar_samples_free(&reader);
    return status == READ_END;
}

static enum sample_layout index_shard(const struct shard *shard)
{
    struct file_kind kind;
    struct error ignored;
    posix_fadvise(shard->descriptor, 0, 0, POSIX_FADV_RANDOM);
    if (!format_detect_open(shard->descriptor, shard->path, &kind, &ignored) ||
        kind.compression != COMPRESSION_NONE)
        return LAYOUT_UNKNOWN;
    if (kind.format == FORMAT_IMAGE)
        return LAYOUT_SINGLE;
    size_t count_before = shard->ranges->count;
    if ((kind.format == FORMAT_TFRECORD && index_tfrecord(shard)) ||
        (kind.format == FORMAT_TAR && index_tar(shard)))
        return LAYOUT_RANGES;
    shard->ranges->count = count_before;
    return LAYOUT_UNKNOWN;
}

enum sample_layout index_samples(const char *path, int64_t size_bytes, int64_t deadline_ns,
                                 sample_ranges *ranges)
{
    /* A trace may name a device or a pipe, which must not even be opened. */
    struct stat status;
    if (clock_monotonic_ns() >= deadline_ns || stat(path, &status) != 0 ||
        !S_ISREG(status.st_mode) || (size_bytes >= 0 && status.st_size != size_bytes))
        return LAYOUT_UNKNOWN;
    /* There may be millions of images, and a look inside would fetch a good part of each. */
    if (format_of_name(path) == FORMAT_IMAGE)
        return LAYOUT_SINGLE;
    struct shard shard = {path, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
                          (uint64_t)status.st_size, deadline_ns, ranges};
    if (shard.descriptor < 0)
        return LAYOUT_UNKNOWN;
    enum sample_layout layout = index_shard(&shard);
    close(shard.descriptor);
    return layout;
}
