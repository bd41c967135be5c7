#include "tools/bench/train/checkpoint.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/units.h"
#include "tools/bench/train/model.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define MAGIC "FEEDCKPT"
#define DAMAGED "%s is damaged: %s; move it away to use the checkpoint before it"
/* Above the largest model that the flags allow, with its optimizer's slots. */
#define LARGEST_FILE_BYTES (6 * GIB)

enum { HEADER_BYTES = 56 };
enum { NEWEST_VERSION = 2, MAGIC_BYTES = 8, NAME_BYTES = 16, CHECKSUM_BYTES = 8 };

struct checkpoint_header {
    uint32_t version, optimizer;
    char model[NAME_BYTES + 1];
    uint32_t image_size, classes;
    uint64_t step, count;
};

/* Version 2 added the last two optimizers, and their count of updates after the slots. */
static uint32_t version_for(uint32_t optimizer)
{
    return optimizer > OPTIMIZER_MOMENTUM ? 2 : 1;
}

static struct checkpoint_header header_for(const struct plan *plan)
{
    const struct model *model = plan->settings.training.model;
    struct checkpoint_header header = {0};
    if (!model) {
        header.count = plan->settings.emulated->parameters;
        strncpy(header.model, plan->settings.emulated->name, NAME_BYTES);
        return header;
    }
    header.image_size = plan->image_size;
    header.classes = model->classifies ? plan->classes : 0;
    header.count = plan->variable_count;
    strncpy(header.model, model->name, NAME_BYTES);
    return header;
}

bool checkpoint_write(const char *path, const struct plan *plan, const struct variables *variables,
                      uint64_t step, struct error *error)
{
    struct checkpoint_header header = header_for(plan);
    struct buffer file = {0};
    buffer_put(&file, MAGIC, MAGIC_BYTES);
    buffer_put_u32(&file, version_for(variables->optimizer));
    buffer_put_u32(&file, variables->optimizer);
    buffer_put(&file, header.model, NAME_BYTES);
    buffer_put_u32(&file, header.image_size);
    buffer_put_u32(&file, header.classes);
    buffer_put_u64(&file, step);
    buffer_put_u64(&file, header.count);
    buffer_put(&file, variables->values, variables_bytes(variables));
    if (version_for(variables->optimizer) > 1)
        buffer_put(&file, &variables->updates, sizeof variables->updates);
    buffer_put_u64(&file, XXH3_64bits(file.bytes, file.size));
    bool ok = file.failed ? error_system(error, ENOMEM, "cannot write %s", path)
                          : file_replace(path, file.bytes, file.size, error);
    buffer_free(&file);
    return ok;
}

/* Leaves `body` over what lies between the magic and the checksum. */
static bool check_frame(const char *path, const struct buffer *file, struct cursor *body,
                        struct error *error)
{
    struct cursor whole = cursor_over(file->bytes, file->size);
    *body = cursor_split(&whole, file->size - MIN(file->size, CHECKSUM_BYTES));
    const uint8_t *magic = cursor_take(body, MAGIC_BYTES);
    struct cursor ahead = *body;
    uint32_t version = cursor_u32(&ahead);
    if (ahead.failed)
        return error_set(error, DAMAGED, path, "it is cut off");
    if (memcmp(magic, MAGIC, MAGIC_BYTES) != 0)
        return error_set(error, "%s is not a feedscope checkpoint", path);
    if (version == 0 || version > NEWEST_VERSION)
        return error_set(error,
                         "%s is a checkpoint of version %u, and this feedscope reads 1 to %d", path,
                         version, NEWEST_VERSION);
    if (cursor_u64(&whole) != XXH3_64bits(file->bytes, file->size - CHECKSUM_BYTES))
        return error_set(error, DAMAGED, path, "its checksum is wrong, or it is cut off");
    return true;
}

static bool take_header(struct cursor *body, struct checkpoint_header *header)
{
    *header = (struct checkpoint_header){.version = cursor_u32(body)};
    header->optimizer = cursor_u32(body);
    const uint8_t *model = cursor_take(body, NAME_BYTES);
    header->image_size = cursor_u32(body);
    header->classes = cursor_u32(body);
    header->step = cursor_u64(body);
    header->count = cursor_u64(body);
    if (body->failed || header->optimizer > OPTIMIZER_ADAM ||
        header->version != version_for(header->optimizer) || header->step > INT64_MAX / 2)
        return false;
    memcpy(header->model, model, NAME_BYTES);
    return true;
}

static bool read_header(const char *path, const struct plan *plan, struct cursor *body,
                        struct checkpoint_header *header, struct error *error)
{
    if (!take_header(body, header))
        return error_set(error, DAMAGED, path, "its header is not valid");
    struct checkpoint_header wanted = header_for(plan);
    if (strcmp(header->model, wanted.model) != 0)
        return error_set(error, "%s was saved with --model=%s, not %s", path, header->model,
                         wanted.model);
    if (header->image_size != wanted.image_size || header->classes != wanted.classes)
        return error_set(error, "%s is for --image_size=%u and --num_classes=%u, not %u and %u",
                         path, header->image_size, header->classes, wanted.image_size,
                         wanted.classes);
    if (!plan->settings.training.model && header->count != wanted.count)
        return error_set(error, "%s holds the %s of another --data_name", path, header->model);
    uint64_t floats = wanted.count * optimizer_arrays(header->optimizer) + (header->version > 1);
    if (header->count != wanted.count || body->left != floats * sizeof(float))
        return error_set(error, DAMAGED, path, "it has the wrong number of variables");
    return true;
}

bool checkpoint_read(const char *path, const struct plan *plan, struct variables *variables,
                     uint64_t *step, struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 &&
        (!S_ISREG(status.st_mode) || (uint64_t)status.st_size > LARGEST_FILE_BYTES))
        return error_set(error, "%s is not a feedscope checkpoint", path);
    struct buffer file = {0};
    struct cursor body;
    struct checkpoint_header header;
    bool ok = file_read_whole(path, LARGEST_FILE_BYTES, &file, error) &&
              check_frame(path, &file, &body, error) &&
              read_header(path, plan, &body, &header, error);
    if (ok) {
        bool has_slots = header.optimizer == variables->optimizer;
        size_t bytes = has_slots ? variables_bytes(variables) : variables->count * sizeof(float);
        memcpy(variables->values, body.next, bytes);
        if (has_slots && header.version > 1)
            memcpy(&variables->updates, body.next + bytes, sizeof variables->updates);
        *step = header.step;
    }
    buffer_free(&file);
    return ok;
}

bool checkpoint_is_own(const char *path, const struct plan *plan, uint64_t step)
{
    int descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    uint8_t bytes[HEADER_BYTES];
    bool is_read = file_read_at(descriptor, bytes, sizeof bytes, 0) == (ssize_t)sizeof bytes;
    close(descriptor);
    struct cursor body = cursor_over(bytes + MAGIC_BYTES, sizeof bytes - MAGIC_BYTES);
    struct checkpoint_header header, wanted = header_for(plan);
    return is_read && memcmp(bytes, MAGIC, MAGIC_BYTES) == 0 && take_header(&body, &header) &&
           header.step == step && strcmp(header.model, wanted.model) == 0 &&
           header.image_size == wanted.image_size && header.classes == wanted.classes;
}
