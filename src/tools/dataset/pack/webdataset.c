#include "tools/dataset/pack/webdataset.h"

#include "base/file.h"
#include "render/json.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The owner of every member, by which --overwrite knows the shards that it may replace. */
static const char OWNER[] = "feedscope";

static la_ssize_t on_write(struct archive *archive, void *out, const void *bytes, size_t size)
{
    (void)archive;
    buffer_put(out, bytes, size);
    return (la_ssize_t)size;
}

static bool start_writer(struct archive **writer, struct buffer *out)
{
    *writer = archive_write_new();
    return *writer && archive_write_set_format_ustar(*writer) == ARCHIVE_OK &&
           archive_write_set_bytes_per_block(*writer, 0) == ARCHIVE_OK &&
           archive_write_open(*writer, out, NULL, on_write, NULL) == ARCHIVE_OK;
}

static bool put_member(struct archive *writer, uint32_t key, const char *suffix, const void *bytes,
                       size_t size)
{
    char name[32];
    snprintf(name, sizeof name, "%09" PRIu32 ".%s", key, suffix);
    struct archive_entry *entry = archive_entry_new();
    if (!entry)
        return false;
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_uname(entry, OWNER);
    archive_entry_set_size(entry, (la_int64_t)size);
    bool ok = archive_write_header(writer, entry) == ARCHIVE_OK &&
              archive_write_data(writer, bytes, size) == (la_ssize_t)size &&
              archive_write_finish_entry(writer) == ARCHIVE_OK;
    archive_entry_free(entry);
    return ok;
}

static bool put_description(struct archive *writer, const struct webdataset_sample *sample)
{
    char *text = NULL;
    size_t size = 0;
    struct json json = {open_memstream(&text, &size)};
    if (!json.out)
        return false;
    json_begin_row(&json, NULL);
    json_string(&json, "filename", sample->filename);
    json_string(&json, "class", sample->class_name);
    json_end_object(&json);
    bool ok = fclose(json.out) == 0 && put_member(writer, sample->key, "json", text, size);
    free(text);
    return ok;
}

bool webdataset_put_sample(struct archive **writer, struct buffer *out,
                           const struct webdataset_sample *sample, struct error *error)
{
    char number[16];
    int length = snprintf(number, sizeof number, "%" PRIu32, sample->class_number);
    /* Nothing but a lack of memory can stop a write to a buffer. */
    return ((*writer || start_writer(writer, out)) &&
            put_member(*writer, sample->key, "cls", number, (size_t)length) &&
            put_member(*writer, sample->key, sample->suffix, sample->image.bytes,
                       sample->image.size) &&
            put_description(*writer, sample) && !out->failed) ||
           error_no_memory(error);
}

void webdataset_writer_free(struct archive *writer)
{
    archive_write_free(writer);
}

void webdataset_put_end(struct buffer *out)
{
    static const uint8_t TWO_BLOCKS[1024];
    buffer_put(out, TWO_BLOCKS, sizeof TWO_BLOCKS);
}

enum split webdataset_split_of_name(const char *name)
{
    if (fnmatch("@(train|validation)-[0-9][0-9][0-9][0-9][0-9][0-9].tar", name, FNM_EXTMATCH) != 0)
        return SPLIT_NONE;
    return split_of_word(name, strcspn(name, "-"));
}

bool webdataset_is_own_shard(const char *path)
{
    enum { OWNER_OFFSET = 265 };
    char owner[sizeof OWNER];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    ssize_t got = file_read_at(descriptor, owner, sizeof owner, OWNER_OFFSET);
    close(descriptor);
    return got == sizeof owner && memcmp(owner, OWNER, sizeof owner) == 0;
}
