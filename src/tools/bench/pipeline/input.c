#include "tools/bench/pipeline/input.h"

#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_call(const struct input *input, const char *verb, struct error *error)
{
    if (input->direct && errno == EINVAL)
        return error_set(error, "its file system refuses O_DIRECT; leave out --direct_io");
    return error_system(error, errno, "cannot %s it", verb);
}

bool input_open(struct input *input, const char *path, struct error *error)
{
    input->bytes_read = input->requests = input->fetched_elsewhere = input->next = input->end = 0;
    /* O_NONBLOCK, which regular files ignore, keeps a pipe from stopping the open for ever. */
    input->descriptor =
        open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | (input->direct ? O_DIRECT : 0));
    if (input->descriptor < 0)
        return fail_call(input, "open", error);
    struct stat status;
    if (fstat(input->descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        input_close(input);
        return error_set(error, "it is not a regular file");
    }
    input->file_bytes = (uint64_t)status.st_size;
    if (input->evict) {
        /* Dirty pages cannot be dropped. */
        sync_file_range(input->descriptor, 0, 0,
                        SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE |
                            SYNC_FILE_RANGE_WAIT_AFTER);
        posix_fadvise(input->descriptor, 0, 0, POSIX_FADV_DONTNEED);
    }
    return true;
}

/* The bytes that the next request should bring: 0 at the end of the file. */
static size_t expected_bytes(const struct input *input)
{
    uint64_t left = input->file_bytes - MIN(input->bytes_read, input->file_bytes);
    return MIN(input->request_bytes, left);
}

static ssize_t request(struct input *input, uint8_t *bytes, struct error *error)
{
    size_t size = expected_bytes(input);
    if (size == 0)
        return 0;
    if (input->before_request && !input->before_request(input->context)) {
        error_format(error, ECANCELED, "cannot read it");
        return -1;
    }
    if (input->direct)
        size = roundup(size, DIRECT_IO_ALIGNMENT);
    ssize_t got =
        TEMP_FAILURE_RETRY(pread(input->descriptor, bytes, size, (off_t)input->bytes_read));
    if (got < 0) {
        fail_call(input, "read", error);
        return -1;
    }
    input->requests++;
    input->bytes_read += (uint64_t)got;
    return got;
}

/* The number of bytes waiting in the chunk, after a request if there were none. */
static ssize_t fill_chunk(struct input *input, struct error *error)
{
    if (input->next < input->end)
        return (ssize_t)(input->end - input->next);
    if (!input->chunk)
        input->chunk =
            aligned_alloc(DIRECT_IO_ALIGNMENT, roundup(input->request_bytes, DIRECT_IO_ALIGNMENT));
    if (!input->chunk) {
        error_format(error, 0, "no memory for a read of %s",
                     units_bytes(input->request_bytes).text);
        return -1;
    }
    ssize_t got = request(input, input->chunk, error);
    input->next = 0;
    input->end = (size_t)MAX(got, 0);
    return got;
}

ssize_t input_read(struct input *input, void *bytes, size_t size, struct error *error)
{
    size_t done = 0;
    while (done < size) {
        uint8_t *to = (uint8_t *)bytes + done;
        ssize_t got;
        if (input->next == input->end && !input->direct && size - done >= expected_bytes(input)) {
            got = request(input, to, error); /* it all fits, so it need not be copied */
        } else if ((got = fill_chunk(input, error)) > 0) {
            got = MIN(got, (ssize_t)(size - done));
            memcpy(to, input->chunk + input->next, (size_t)got);
            input->next += (size_t)got;
        }
        if (got < 0)
            return -1;
        if (got == 0)
            break;
        done += (size_t)got;
    }
    return (ssize_t)done;
}

ssize_t input_borrow(struct input *input, const uint8_t **bytes, struct error *error)
{
    ssize_t got = fill_chunk(input, error);
    if (got > 0)
        *bytes = input->chunk + input->next;
    input->next = input->end;
    return got;
}

void input_close(struct input *input)
{
    close(input->descriptor);
    input->descriptor = -1;
}

void input_free(struct input *input)
{
    free(input->chunk);
    input->chunk = NULL;
}
