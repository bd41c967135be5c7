#include "base/file.h"

#include "base/array.h"
#include "base/path.h"
#include "base/prefault.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_STEP_BYTES = 16 * 1024 };

bool file_write_all(int descriptor, const void *bytes, size_t size)
{
    for (const char *next = bytes; size > 0;) {
        ssize_t written = write(descriptor, next, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return false;
        next += written;
        size -= (size_t)written;
    }
    return true;
}

ssize_t file_read_at(int descriptor, void *bytes, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        ssize_t got = pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return -1;
        if (got == 0)
            break;
        done += (size_t)got;
    }
    return (ssize_t)done;
}

/* Gets the memory for a large file in one go. */
static void expect_bytes(size_t size, struct buffer *content)
{
    if (size < MIB || !array_reserve((void *)&content->bytes, &content->capacity,
                                     content->size + size + READ_STEP_BYTES, 1))
        return;
    struct prefault pages = {0};
    prefault_add(&pages, content->bytes + content->size, 1);
    prefault_start(&pages, size, 0);
    prefault_reach(&pages, size);
}

/* Files under /sys give a page as their size, whatever they hold, so the size is not believed until
 * a byte has been read from beyond the limit. 0 if it is not known. */
static size_t size_ahead(int descriptor, size_t limit_bytes)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    size_t size = (size_t)status.st_size;
    char byte;
    return size <= limit_bytes || file_read_at(descriptor, &byte, 1, limit_bytes) == 1 ? size : 0;
}

static bool read_to_end(int descriptor, const char *path, size_t limit_bytes,
                        struct buffer *content, struct error *error)
{
    size_t size = size_ahead(descriptor, limit_bytes);
    if (size <= limit_bytes)
        expect_bytes(size, content);
    for (size_t total = 0; MAX(size, total) <= limit_bytes;) {
        uint8_t *room = buffer_grow(content, READ_STEP_BYTES);
        if (!room)
            return error_no_memory(error);
        ssize_t got = read(descriptor, room, READ_STEP_BYTES);
        content->size -= READ_STEP_BYTES;
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return error_system(error, errno, "cannot read %s", path);
        if (got == 0) {
            *room = '\0';
            return true;
        }
        content->size += (size_t)got;
        total += (size_t)got;
    }
    return error_set(error, "%s is larger than the limit of %s", path,
                     units_bytes(limit_bytes).text);
}

bool file_read_whole(const char *path, size_t limit_bytes, struct buffer *content,
                     struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_system(error, errno, "cannot open %s", path);
    bool ok = read_to_end(descriptor, path, limit_bytes, content, error);
    close(descriptor);
    return ok;
}

/* Gives 0 or the errno of the first failure. */
static int write_and_close(int descriptor, const void *bytes, size_t size, bool syncs)
{
    if (descriptor < 0)
        return errno;
    bool ok = file_write_all(descriptor, bytes, size) &&
              (!syncs || fsync(descriptor) == 0 || errno == EINVAL);
    int code = ok ? 0 : errno;
    return close(descriptor) != 0 && ok ? errno : code;
}

static int replace_by_renaming(const char *path, const void *bytes, size_t size, bool is_public)
{
    char resolved[PATH_MAX];
    const char *target = realpath(path, resolved) ? resolved : path;
    char *temporary;
    if (asprintf(&temporary, "%.*s.feedscope-XXXXXX", (int)(path_name(target) - target), target) <
        0)
        return ENOMEM;
    int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor >= 0 && is_public)
        fchmod(descriptor, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH);
    int code = write_and_close(descriptor, bytes, size, true);
    if (code == 0 && rename(temporary, target) != 0)
        code = errno;
    if (code != 0 && descriptor >= 0)
        unlink(temporary);
    free(temporary);
    return code;
}

static bool replace(const char *path, const void *bytes, size_t size, bool is_public,
                    struct error *error)
{
    struct stat status;
    int code = stat(path, &status) == 0 && !S_ISREG(status.st_mode)
                   ? write_and_close(open(path, O_WRONLY | O_CLOEXEC), bytes, size, false)
                   : replace_by_renaming(path, bytes, size, is_public);
    return code == 0 || error_system(error, code, "cannot write %s", path);
}

bool file_replace(const char *path, const void *bytes, size_t size, struct error *error)
{
    return replace(path, bytes, size, false, error);
}

bool file_publish(const char *path, const void *bytes, size_t size, struct error *error)
{
    return replace(path, bytes, size, true, error);
}

void file_make_parents(const char *path)
{
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%s", path);
    for (char *slash = parent; *slash && (slash = strchr(slash + 1, '/'));) {
        if (slash[strspn(slash, "/")] == '\0')
            break;
        *slash = '\0';
        mkdir(parent, 0777);
        *slash = '/';
    }
}

bool file_evict(const char *path, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return error_system(error, errno, "cannot open %s", path);
    /* The kernel drops only clean pages. Unlike fdatasync, this costs nothing on a clean file. */
    sync_file_range(descriptor, 0, 0,
                    SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE |
                        SYNC_FILE_RANGE_WAIT_AFTER);
    int code = posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    close(descriptor);
    return code == 0 || error_system(error, code, "cannot evict %s", path);
}
