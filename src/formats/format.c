#include "formats/format.h"

#include "base/array.h"
#include "base/file.h"
#include "formats/walk.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEAD_BYTES = 4096 };

#define AS_ROW(name) &name##_FORMAT,
static const struct file_format UNKNOWN_FORMAT = {.name = "unknown"};
static const struct file_format *const ROWS[FORMAT_COUNT] = {&UNKNOWN_FORMAT, FILE_FORMATS(AS_ROW)};

const struct file_format *format_row(enum dataset_format format)
{
    return ROWS[format];
}

struct format_titles format_titles(bool only_readable)
{
    const char *titles[FORMAT_COUNT];
    size_t count = 0;
    for (enum dataset_format format = FORMAT_UNKNOWN + 1; format < FORMAT_COUNT; format++)
        if (!only_readable || format_is_readable(format))
            titles[count++] = ROWS[format]->title;
    struct format_titles list = {""};
    for (size_t i = 0; i < count; i++) {
        size_t used = strlen(list.text);
        const char *separator = i + 1 < count ? ", " : " or ";
        snprintf(list.text + used, sizeof list.text - used, "%s%s", i > 0 ? separator : "",
                 titles[i]);
    }
    return list;
}

enum dataset_format format_of_name(const char *path)
{
    /* Most files are images, and a suffix is much quicker to test than a pattern. */
    if (path_has_image_suffix(path))
        return FORMAT_IMAGE;
    const char *name = path_name(path);
    for (enum dataset_format format = FORMAT_UNKNOWN + 1; format < FORMAT_COUNT; format++) {
        const struct file_format *row = ROWS[format];
        for (size_t i = 0; i < COUNT_OF(row->name_patterns) && row->name_patterns[i]; i++)
            if (fnmatch(row->name_patterns[i], name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
                return format;
    }
    return FORMAT_UNKNOWN;
}

bool span_has_magic(struct span head, size_t offset, const char *magic)
{
    return head.size >= offset + strlen(magic) &&
           memcmp(head.bytes + offset, magic, strlen(magic)) == 0;
}

static enum dataset_format format_of_content(struct span head, bool was_compressed)
{
    for (enum dataset_format format = FORMAT_UNKNOWN + 1; format < FORMAT_COUNT; format++)
        if ((!was_compressed || ROWS[format]->may_be_compressed) && ROWS[format]->detect &&
            ROWS[format]->detect(head))
            return format;
    return FORMAT_UNKNOWN;
}

/* bzip2 and zstd give nothing before their first block is whole. */
static bool detect_compressed(int descriptor, struct span head, struct file_kind *kind,
                              struct error *error)
{
    enum { FIRST_BLOCK_LIMIT_BYTES = 2 << 20, ENOUGH_BYTES = 512 };
    enum compression compression = compression_guess(head.bytes, head.size);
    if (compression == COMPRESSION_NONE)
        return true;
    struct inflater *inflater = inflater_new(compression);
    if (!inflater)
        return error_no_memory(error);
    inflater_feed(inflater, head.bytes, head.size);
    uint8_t piece[HEAD_BYTES], plain[HEAD_BYTES];
    size_t size = 0;
    ssize_t got = 0;
    for (uint64_t offset = head.size; size < ENOUGH_BYTES && offset < FIRST_BLOCK_LIMIT_BYTES;) {
        const uint8_t *bytes;
        if ((got = inflater_next(inflater, &bytes, error)) < 0)
            break;
        size_t taken = MIN((size_t)got, sizeof plain - size);
        memcpy(plain + size, bytes, taken);
        size += taken;
        if (got > 0)
            continue;
        ssize_t more = file_read_at(descriptor, piece, sizeof piece, offset);
        if (more <= 0)
            break;
        inflater_feed(inflater, piece, (size_t)more);
        offset += (uint64_t)more;
    }
    kind->format = format_of_content((struct span){plain, size}, true);
    kind->compression =
        got >= 0 || compression != COMPRESSION_ZLIB ? compression : COMPRESSION_NONE;
    kind->has_stream_checksum = compression_has_checksum(kind->compression, head);
    inflater_free(inflater);
    return true;
}

bool format_detect_open(int descriptor, const char *path, struct file_kind *kind,
                        struct error *error)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return error_system(error, errno, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return error_set(error, "%s is not a regular file", path);
    uint8_t bytes[HEAD_BYTES];
    ssize_t got = file_read_at(descriptor, bytes, sizeof bytes, 0);
    if (got < 0)
        return error_system(error, errno, "cannot read %s", path);
    struct span head = {bytes, (size_t)got};
    *kind = (struct file_kind){.format = format_of_content(head, false),
                               .bytes = (uint64_t)status.st_size};
    if (kind->format == FORMAT_UNKNOWN && !detect_compressed(descriptor, head, kind, error))
        return false;
    kind->is_told_by_content = kind->format != FORMAT_UNKNOWN;
    if (!kind->is_told_by_content)
        kind->format = format_of_name(path);
    /* Text can start like a zlib stream: 80 does. */
    if (kind->compression == COMPRESSION_ZLIB && !ROWS[kind->format]->may_be_compressed)
        *kind = (struct file_kind){kind->format, .bytes = kind->bytes};
    return true;
}

bool format_detect(const char *path, struct file_kind *kind, struct error *error)
{
    /* Opening a pipe would wait for its writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return error_system(error, errno, "cannot open %s", path);
    bool ok = format_detect_open(descriptor, path, kind, error);
    close(descriptor);
    return ok;
}
