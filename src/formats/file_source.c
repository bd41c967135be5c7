#include "formats/file_source.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { PIECE_BYTES = 256 * 1024 };

static ssize_t read_plain(void *context, const uint8_t **bytes, struct error *error)
{
    struct file_source *file = context;
    ssize_t got = file_read_at(file->descriptor, file->piece, PIECE_BYTES, file->bytes_read);
    if (got < 0)
        error_format(error, errno, "cannot read %s", file->path);
    else
        file->bytes_read += (uint64_t)got;
    *bytes = file->piece;
    return got;
}

static ssize_t read_compressed(void *context, const uint8_t **bytes, struct error *error)
{
    struct file_source *file = context;
    return inflater_pull(file->inflater, (struct source){read_plain, file}, file->path, bytes,
                         error);
}

bool file_source_open(struct file_source *file, const char *path, enum compression compression,
                      struct error *error)
{
    bool is_plain = compression == COMPRESSION_NONE;
    *file = (struct file_source){{is_plain ? read_plain : read_compressed, file},
                                 .path = path,
                                 .descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    if (file->descriptor < 0)
        return error_system(error, errno, "cannot open %s", path);
    file->piece = malloc(PIECE_BYTES);
    file->inflater = is_plain ? NULL : inflater_new(compression);
    return (file->piece && (is_plain || file->inflater)) || error_no_memory(error);
}

void file_source_close(struct file_source *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    free(file->piece);
    inflater_free(file->inflater);
}
