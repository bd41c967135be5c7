#include "dataset/members.h"

#include "base/array.h"
#include "base/file.h"
#include "base/units.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MAGIC_BYTES = 4 };

struct member_reader {
    struct archive *archive;
    char *path;
    struct member member;
    uint64_t member_bytes_given;

    struct source source;
    struct error source_error;
    bool source_failed;
    uint64_t position;
    uint64_t reported_position;
    struct buffer head; /* the first bytes, read ahead to tell what the file is */
    bool head_pending;
    bool is_zip;
    /* libarchive's own gzip filter does not check the CRC. */
    struct inflater *inflater;

    int descriptor; /* -1 with a caller's source */
    uint64_t file_start;
    uint64_t file_bytes;
    uint8_t *piece;
    size_t piece_bytes;
};

void members_settle_time_zone(void)
{
    setenv("TZ", ":/etc/localtime", 0);
    tzset();
}

static uint64_t bytes_left(const struct member_reader *reader)
{
    return reader->file_bytes - MIN(reader->position, reader->file_bytes);
}

static ssize_t read_file(void *context, const uint8_t **bytes, struct error *error)
{
    struct member_reader *reader = context;
    *bytes = reader->piece;
    ssize_t got = file_read_at(reader->descriptor, reader->piece,
                               MIN(reader->piece_bytes, bytes_left(reader)),
                               reader->file_start + reader->position);
    if (got < 0)
        error_format(error, errno, "cannot read %s", reader->path);
    return got;
}

static ssize_t read_raw(struct member_reader *reader, const uint8_t **bytes)
{
    if (reader->head_pending) {
        reader->head_pending = false;
        *bytes = reader->head.bytes;
        return (ssize_t)reader->head.size;
    }
    ssize_t got = reader->source.read(reader->source.context, bytes, &reader->source_error);
    reader->source_failed |= got < 0;
    reader->position += (uint64_t)MAX(got, 0);
    return got;
}

static ssize_t read_inflated(struct member_reader *reader, const uint8_t **bytes)
{
    ssize_t got;
    while ((got = inflater_next(reader->inflater, bytes, &reader->source_error)) == 0) {
        got = read_raw(reader, bytes);
        if (got < 0 || (got == 0 && inflater_finish(reader->inflater, &reader->source_error)))
            return got;
        if (got == 0)
            break;
        inflater_feed(reader->inflater, *bytes, (size_t)got);
    }
    if (got > 0)
        return got;
    reader->source_failed = true;
    error_prepend(&reader->source_error, "%s", reader->path);
    return -1;
}

static la_ssize_t on_read(struct archive *archive, void *context, const void **bytes)
{
    (void)archive;
    struct member_reader *reader = context;
    const uint8_t *piece = NULL;
    ssize_t got = reader->inflater ? read_inflated(reader, &piece) : read_raw(reader, &piece);
    *bytes = piece;
    return got;
}

static la_int64_t on_skip(struct archive *archive, void *context, la_int64_t wanted)
{
    (void)archive;
    struct member_reader *reader = context;
    /* Skipping past the end would hide that the file is cut off. */
    uint64_t skipped = MIN((uint64_t)wanted, bytes_left(reader));
    reader->position += skipped;
    return (la_int64_t)skipped;
}

static la_int64_t on_seek(struct archive *archive, void *context, la_int64_t offset, int whence)
{
    (void)archive;
    struct member_reader *reader = context;
    uint64_t base = whence == SEEK_END   ? reader->file_bytes
                    : whence == SEEK_CUR ? reader->position
                                         : 0;
    int64_t position = (int64_t)(base + (uint64_t)offset);
    if (position < 0)
        return ARCHIVE_FATAL;
    reader->head_pending = false;
    reader->position = (uint64_t)position;
    return position;
}

/* `member` names what was being read, or is NULL. */
static bool fail(const struct member_reader *reader, const char *member, uint64_t offset,
                 struct error *error)
{
    if (reader->source_failed) {
        *error = reader->source_error;
        return false;
    }
    const char *cause = archive_error_string(reader->archive);
    cause = cause ? cause : "it is cut off";
    return error_set(error, "%s: %s at offset %" PRIu64 "%s is damaged (%.*s)", reader->path,
                     member ? member : "the archive", offset,
                     reader->inflater ? " of the decompressed data" : "", (int)strcspn(cause, "\n"),
                     cause);
}

static bool read_head(struct member_reader *reader, struct error *error)
{
    for (ssize_t got = 1; got > 0 && reader->head.size < MAGIC_BYTES;) {
        const uint8_t *bytes;
        got = read_raw(reader, &bytes);
        if (got < 0)
            return fail(reader, NULL, 0, error);
        buffer_put(&reader->head, bytes, (size_t)got);
        if (reader->head.failed)
            return error_no_memory(error);
    }
    reader->head_pending = true;
    return true;
}

/* Small reads suit only a plain tar, whose data can be skipped. */
static bool widen_reads(struct member_reader *reader)
{
    enum { WIDE_BYTES = 64 * 1024 };
    if (!reader->piece || reader->piece_bytes >= WIDE_BYTES)
        return true;
    free(reader->piece);
    reader->piece_bytes = WIDE_BYTES;
    reader->piece = malloc(WIDE_BYTES);
    return reader->piece != NULL;
}

static bool start(struct member_reader *reader, struct error *error)
{
    if (!read_head(reader, error))
        return false;
    const struct buffer *head = &reader->head;
    bool is_gzip = compression_guess(head->bytes, head->size) == COMPRESSION_GZIP;
    bool is_zip = head->size >= MAGIC_BYTES && (memcmp(head->bytes, "PK\3\4", MAGIC_BYTES) == 0 ||
                                                memcmp(head->bytes, "PK\5\6", MAGIC_BYTES) == 0);
    reader->is_zip = is_zip;
    bool can_seek = reader->descriptor >= 0 && !is_gzip;
    reader->archive = archive_read_new();
    if (!reader->archive || (is_gzip && !(reader->inflater = inflater_new(COMPRESSION_GZIP))))
        return error_no_memory(error);
    if ((is_gzip || is_zip) && !widen_reads(reader))
        return error_no_memory(error);
    if (!is_zip) {
        archive_read_support_format_tar(reader->archive);
    } else if (can_seek) {
        archive_read_support_format_zip_seekable(reader->archive);
        archive_read_set_seek_callback(reader->archive, on_seek);
    } else {
        archive_read_support_format_zip_streamable(reader->archive);
    }
    if (archive_read_open2(reader->archive, reader, NULL, on_read, can_seek ? on_skip : NULL,
                           NULL) == ARCHIVE_OK)
        return true;
    if (is_zip && can_seek && !reader->source_failed)
        return error_set(error, "%s: the zip is cut off at offset %" PRIu64 ": it has no directory",
                         reader->path, reader->file_bytes);
    return fail(reader, NULL, 0, error);
}

static struct member_reader *reader_new(const char *path, struct error *error)
{
    struct member_reader *reader = calloc(1, sizeof *reader);
    if (!reader || !(reader->path = strdup(path))) {
        free(reader);
        error_format(error, ENOMEM, "cannot open %s", path);
        return NULL;
    }
    reader->descriptor = -1;
    return reader;
}

static bool adopt_file(struct member_reader *reader, uint64_t offset, uint64_t size,
                       struct error *error)
{
    struct stat status;
    if (fstat(reader->descriptor, &status) != 0)
        return error_system(error, errno, "cannot read %s", reader->path);
    reader->file_start = MIN(offset, (uint64_t)status.st_size);
    reader->file_bytes = MIN(size, (uint64_t)status.st_size - reader->file_start);
    reader->source = (struct source){read_file, reader};
    reader->piece = malloc(reader->piece_bytes);
    return reader->piece || error_no_memory(error);
}

/* Takes the descriptor. */
static struct member_reader *open_on(int descriptor, uint64_t offset, uint64_t size,
                                     const char *name, size_t read_bytes, struct error *error)
{
    struct member_reader *reader = reader_new(name, error);
    if (!reader) {
        close(descriptor);
        return NULL;
    }
    reader->descriptor = descriptor;
    reader->piece_bytes = read_bytes;
    if (adopt_file(reader, offset, size, error) && start(reader, error))
        return reader;
    members_close(reader);
    return NULL;
}

struct member_reader *members_open_range(const char *path, uint64_t offset, uint64_t size,
                                         const char *name, size_t read_bytes, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0)
        return open_on(descriptor, offset, size, name, read_bytes, error);
    error_format(error, errno, "cannot open %s", path);
    return NULL;
}

struct member_reader *members_open_descriptor(int descriptor, const char *name, size_t read_bytes,
                                              struct error *error)
{
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (copy >= 0)
        return open_on(copy, 0, UINT64_MAX, name, read_bytes, error);
    error_format(error, errno, "cannot open %s", name);
    return NULL;
}

struct member_reader *members_open(const char *path, size_t read_bytes, struct error *error)
{
    return members_open_range(path, 0, UINT64_MAX, path, read_bytes, error);
}

struct member_reader *members_open_source(const char *path, struct source source,
                                          struct error *error)
{
    struct member_reader *reader = reader_new(path, error);
    if (!reader)
        return NULL;
    reader->source = source;
    if (start(reader, error))
        return reader;
    members_close(reader);
    return NULL;
}

static uint64_t consumed_bytes(const struct member_reader *reader)
{
    return (uint64_t)archive_filter_bytes(reader->archive, 0);
}

static enum read_status finish(struct member_reader *reader, uint64_t offset, struct error *error)
{
    /* libarchive takes a tar that stops between members for a whole one. */
    if (!reader->is_zip && consumed_bytes(reader) == offset)
        return read_failure(error_set(
            error, "%s: the archive is cut off at offset %" PRIu64 ": it has no end marker",
            reader->path, offset));
    const uint8_t *bytes;
    while (reader->inflater && read_inflated(reader, &bytes) > 0)
        continue;
    return reader->source_failed ? read_failure(fail(reader, NULL, offset, error)) : READ_END;
}

static locale_t utf8_locale;

static void load_utf8_locale(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* libarchive converts names to the thread's locale, and loses those that do not fit it. */
static int next_header(struct member_reader *reader, struct archive_entry **entry,
                       const char **name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8_locale);
    locale_t previous = utf8_locale ? uselocale(utf8_locale) : NULL;
    int result = archive_read_next_header(reader->archive, entry);
    *name = result == ARCHIVE_OK || result == ARCHIVE_WARN ? archive_entry_pathname(*entry) : NULL;
    if (previous)
        uselocale(previous);
    return result;
}

enum read_status members_next(struct member_reader *reader, struct member *member,
                              struct error *error)
{
    for (;;) {
        if (!reader->is_zip && reader->member.name &&
            archive_read_data_skip(reader->archive) < ARCHIVE_WARN)
            return read_failure(
                fail(reader, reader->member.name, reader->member.header_offset, error));
        uint64_t offset = consumed_bytes(reader);
        reader->member = (struct member){.header_offset = offset};
        struct archive_entry *entry;
        const char *name;
        int result = next_header(reader, &entry, &name);
        if (result == ARCHIVE_EOF)
            return finish(reader, offset, error);
        if (!name)
            return read_failure(fail(reader, NULL, offset, error));
        while (strncmp(name, "./", 2) == 0)
            name += 2;
        bool is_link = archive_entry_hardlink(entry) || archive_entry_filetype(entry) == AE_IFLNK;
        bool is_deflated =
            reader->is_zip && !strstr(archive_format_name(reader->archive), "uncompressed");
        reader->member_bytes_given = 0;
        *member = reader->member = (struct member){
            .name = name,
            .size = (uint64_t)MAX(archive_entry_size(entry), 0),
            .header_offset = reader->is_zip ? consumed_bytes(reader) : offset,
            .data_offset = consumed_bytes(reader),
            .is_link = is_link,
            .is_sparse = archive_entry_sparse_count(entry) > 0,
            .is_deflated = is_deflated,
        };
        if (is_link || archive_entry_filetype(entry) == AE_IFREG)
            return READ_ITEM;
    }
}

static ssize_t read_data(void *context, const uint8_t **bytes, struct error *error)
{
    struct member_reader *reader = context;
    const struct member *member = &reader->member;
    const void *piece = NULL;
    size_t size = 0;
    la_int64_t offset = 0;
    int result;
    do
        result = archive_read_data_block(reader->archive, &piece, &size, &offset);
    while (result == ARCHIVE_OK && size == 0);
    if (result != ARCHIVE_OK && result != ARCHIVE_EOF) {
        fail(reader, member->name, member->header_offset, error);
        return -1;
    }
    if (result == ARCHIVE_EOF ? reader->member_bytes_given < member->size
                              : (uint64_t)offset != reader->member_bytes_given) {
        error_format(error, 0, "%s: %s is stored as a sparse file, which feedscope does not read",
                     reader->path, member->name);
        return -1;
    }
    *bytes = piece;
    reader->member_bytes_given += size;
    return result == ARCHIVE_EOF ? 0 : (ssize_t)size;
}

struct source members_data(struct member_reader *reader)
{
    return (struct source){read_data, reader};
}

bool members_read(struct member_reader *reader, uint64_t limit_bytes, struct buffer *out,
                  struct error *error)
{
    while (MAX(reader->member.size, reader->member_bytes_given) <= limit_bytes) {
        const uint8_t *bytes;
        ssize_t got = read_data(reader, &bytes, error);
        if (got <= 0)
            return got == 0;
        buffer_put(out, bytes, (size_t)got);
        if (out->failed)
            return error_no_memory(error);
    }
    return error_set(error, "%s: %s is larger than the limit of %s", reader->path,
                     reader->member.name, units_bytes(limit_bytes).text);
}

bool members_are_seekable(const struct member_reader *reader)
{
    return reader->descriptor >= 0 && !reader->inflater && !reader->is_zip;
}

enum compression members_compression(const struct member_reader *reader)
{
    return reader->inflater ? COMPRESSION_GZIP : COMPRESSION_NONE;
}

uint64_t members_offset(const struct member_reader *reader)
{
    return reader->member.header_offset;
}

uint64_t members_advance(struct member_reader *reader)
{
    uint64_t position = reader->inflater ? reader->position : consumed_bytes(reader);
    uint64_t step = position - MIN(position, reader->reported_position);
    reader->reported_position += step;
    return step;
}

void members_close(struct member_reader *reader)
{
    if (!reader)
        return;
    archive_read_free(reader->archive);
    inflater_free(reader->inflater);
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    buffer_free(&reader->head);
    free(reader->piece);
    free(reader->path);
    free(reader);
}
