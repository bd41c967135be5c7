#include "trace/side_files.h"

#include "base/array.h"
#include "base/file.h"
#include "trace/chunk.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_TRIES = 3, LAST_CHUNKS = 2 };

void side_file_name(const char *path, enum side_file kind, char name[PATH_JOINED_MAX])
{
    static const char *const ENDINGS[SIDE_FILES] = {"status", "tail", "diagnosis"};
    const char *own = path_name(path);
    snprintf(name, PATH_JOINED_MAX, "%.*s.%s.%s", (int)(own - path), path, own, ENDINGS[kind]);
}

void side_files_remove(const char *path)
{
    char name[PATH_JOINED_MAX];
    for (enum side_file kind = 0; kind < SIDE_FILES; kind++) {
        side_file_name(path, kind, name);
        unlink(name);
    }
}

bool side_file_write(const char *path, enum side_file kind, const struct buffer *records,
                     bool makes)
{
    char name[PATH_JOINED_MAX];
    side_file_name(path, kind, name);
    int descriptor = open(name, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | (makes ? O_CREAT : 0), 0600);
    if (descriptor < 0)
        return false;
    struct buffer chunk = {0};
    if (records->size > 0)
        chunk_put(&chunk, 0, 0, records, NULL);
    bool ok = !chunk.failed && file_write_all(descriptor, chunk.bytes, chunk.size);
    buffer_free(&chunk);
    return close(descriptor) == 0 && ok;
}

static bool open_chunks(const char *path, struct chunk_file *file)
{
    struct stat status;
    *file = (struct chunk_file){open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (file->descriptor >= 0 && fstat(file->descriptor, &status) == 0)
        file->size_bytes = (uint64_t)status.st_size;
    return file->descriptor >= 0;
}

static bool close_with(struct chunk_file *file, struct cursor in, struct buffer *records)
{
    records->size = 0;
    buffer_put(records, in.next, in.left);
    close(file->descriptor);
    chunk_file_free(file);
    return records->size > 0 && !records->failed;
}

bool side_file_read(const char *path, enum side_file kind, struct buffer *records)
{
    char name[PATH_JOINED_MAX];
    side_file_name(path, kind, name);
    /* A read that meets a write finds a wrong checksum. */
    struct chunk_file file;
    for (int i = 0; i < READ_TRIES && open_chunks(name, &file); i++) {
        struct chunk_header header;
        if (close_with(&file, chunk_file_records(&file, 0, &header), records))
            return true;
    }
    return false;
}

bool side_file_read_status(const char *path, struct buffer *records)
{
    struct chunk_file file;
    if (side_file_read(path, SIDE_STATUS, records))
        return true;
    if (!open_chunks(path, &file))
        return false;
    struct cursor in = {0};
    uint64_t offset = file.size_bytes;
    for (int i = 0; i < LAST_CHUNKS && in.left == 0 && chunk_file_step_back(&file, &offset); i++) {
        struct chunk_header header;
        in = chunk_file_records(&file, offset, &header);
        while (in.left > 0 && record_next_kind(in) != RECORD_STATUS)
            record_skip(&in);
    }
    return close_with(&file, in, records);
}
