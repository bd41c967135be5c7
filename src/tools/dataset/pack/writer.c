/* A task is a run of one shard's images. With enough shards for all threads a run is a whole shard.
 * With fewer, threads prepare short runs side by side and take turns to append them. */
#include "tools/dataset/pack/writer.h"

#include "base/file.h"
#include "formats/image.h"
#include "formats/workers.h"
#include "tools/dataset/pack/direct.h"
#include "tools/dataset/pack/scatter.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SHORT_RUN_IMAGES = 32,
    WRITE_BYTES = 2 * 1024 * 1024,
    HELD_LIMIT_BYTES = 16 * 1024 * 1024, /* by a thread whose turn has not come */
    MAX_AHEAD = 8,
    OPEN_IMAGES_LIMIT = 256,
};

struct writer {
    struct plan *plan;
    const struct staging *staging;
    struct record_builder *builders;
    struct direct_file *files; /* by shard, for the run that has the turn */
    size_t run_images;
    size_t ahead; /* how many images each thread has asked the kernel to fetch */

    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t turn_passed;
    size_t *turns; /* by shard, the run that may append */
    bool failed;
};

struct run {
    struct writer *writer;
    struct record_builder *builder;
    size_t shard_id;
    size_t number;
    bool ends_shard;
    bool has_turn;
    bool abandoned; /* because another run failed */
    int output;
    int pile;
    uint64_t records;
    int opened[MAX_AHEAD]; /* descriptors, or errno values negated */
};

static bool is_in_pile(const struct plan *plan, const struct image *image)
{
    return image_list_container(&plan->image_list, image)->kind == CONTAINER_STREAM;
}

/* Shuffled reads are scattered, so the kernel is told of each a few images ahead. */
static int open_ahead(const struct plan *plan, const struct image *image)
{
    const struct container *container = image_list_container(&plan->image_list, image);
    if (is_in_pile(plan, image) || image->size > IMAGE_LIMIT_BYTES)
        return -EBADF;
    char path[PATH_MAX];
    if (container->kind == CONTAINER_FOLDER)
        image_list_path(&plan->image_list, image, path);
    int descriptor =
        open(container->kind == CONTAINER_FOLDER ? path : container->file, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return -errno;
    posix_fadvise(descriptor, (off_t)image->offset, image->size ? image->size : WRITE_BYTES,
                  POSIX_FADV_WILLNEED);
    return descriptor;
}

/* Gives 0, or an errno value. */
static int append_range(int descriptor, const struct image *image, struct buffer *out)
{
    uint8_t *room = buffer_grow(out, image->size);
    if (!room)
        return ENOMEM;
    ssize_t got = file_read_at(descriptor, room, image->size, image->offset);
    return got < 0 ? errno : got < image->size ? ENODATA : 0;
}

static bool add_from_pile(struct run *run, const struct image *image, struct error *error)
{
    const struct staging *staging = run->writer->staging;
    char name[32];
    snprintf(name, sizeof name, PILE_NAME_FORMAT, run->shard_id);
    if (run->pile < 0)
        run->pile = openat(staging->descriptor, name, O_RDONLY | O_CLOEXEC);
    int code = run->pile < 0 ? errno : append_range(run->pile, image, &run->builder->records);
    return code == 0 || error_system(error, code, "cannot read %s/%s", staging->path, name);
}

static bool add_from_file(struct run *run, struct image *image, int descriptor, struct error *error)
{
    const struct image_list *image_list = &run->writer->plan->image_list;
    bool is_loose = image_list_container(image_list, image)->kind == CONTAINER_FOLDER;
    struct stat status;
    int code = descriptor < 0 ? -descriptor : 0;
    if (is_loose && code == 0 && fstat(descriptor, &status) != 0)
        code = errno;
    else if (is_loose && code == 0)
        image->size = (uint32_t)MIN((uint64_t)status.st_size, IMAGE_LIMIT_BYTES + 1);
    if (image_is_refused(image, error))
        return record_builder_reject(run->builder, image, error);
    run->builder->input.size = 0;
    if (code == 0 && (code = append_range(descriptor, image, &run->builder->input)) == 0)
        return record_builder_add(run->builder, image, error);
    /* Other errors are the machine's fault, and are no reason to leave an image out. */
    if (is_loose && (code == ENOENT || code == EACCES || code == ELOOP)) {
        error_format(error, code, "it cannot be opened");
        return record_builder_reject(run->builder, image, error);
    }
    char path[PATH_MAX];
    image_list_path(image_list, image, path);
    return error_system(error, code, "cannot read %s", path);
}

static void take_turn(struct run *run, bool waits)
{
    struct writer *writer = run->writer;
    pthread_mutex_lock(&writer->lock);
    while (waits && writer->turns[run->shard_id] != run->number && !writer->failed)
        pthread_cond_wait(&writer->turn_passed, &writer->lock);
    run->has_turn = writer->turns[run->shard_id] == run->number;
    run->abandoned = writer->failed;
    pthread_mutex_unlock(&writer->lock);
}

static bool flush(struct run *run, bool is_last, struct error *error)
{
    struct buffer *records = &run->builder->records;
    if (records->size < WRITE_BYTES && !is_last)
        return true;
    take_turn(run, is_last || records->size >= HELD_LIMIT_BYTES);
    if (!run->has_turn)
        return true;
    const struct staging *staging = run->writer->staging;
    if (run->output < 0) {
        char name[32];
        snprintf(name, sizeof name, STAGED_NAME_FORMAT, run->shard_id);
        run->output = direct_open(staging->descriptor, name);
    }
    if (run->output < 0 || !direct_append(&run->writer->files[run->shard_id], run->output, records,
                                          is_last && run->ends_shard, &run->builder->blocks))
        return error_system(error, errno, "cannot write to %s", staging->output);
    run->writer->plan->shards.items[run->shard_id].bytes += records->size;
    records->size = 0;
    return true;
}

static bool write_images(struct run *run, size_t start, size_t end, struct error *error)
{
    const struct plan *plan = run->writer->plan;
    size_t ahead = run->writer->ahead;
    size_t opened = start;
    bool ok = true;
    /* After a failure this only closes what is open. */
    for (size_t place = start; place < (ok && !run->abandoned ? end : opened); place++) {
        bool goes_on = ok && !run->abandoned;
        for (; goes_on && opened < MIN(end, place + ahead); opened++)
            run->opened[opened % ahead] = open_ahead(plan, plan_image(plan, opened));
        int descriptor = run->opened[place % ahead];
        if (goes_on) {
            struct image *image = plan_image(plan, place);
            size_t size = run->builder->records.size;
            ok = is_in_pile(plan, image) ? add_from_pile(run, image, error)
                                         : add_from_file(run, image, descriptor, error);
            run->records += run->builder->records.size > size;
            ok = ok &&
                 (place + 1 < end || !run->ends_shard ||
                  record_builder_end_shard(run->builder, error)) &&
                 flush(run, place + 1 == end, error) &&
                 progress_advance(run->builder->options->progress, 1, error);
        }
        if (descriptor >= 0)
            close(descriptor);
    }
    return ok;
}

static bool close_run(struct run *run, struct error *error)
{
    const struct staging *staging = run->writer->staging;
    if (run->pile >= 0)
        close(run->pile);
    if (run->output < 0)
        return true;
    if (run->ends_shard) {
        char name[32];
        snprintf(name, sizeof name, PILE_NAME_FORMAT, run->shard_id);
        unlinkat(staging->descriptor, name, 0);
    }
    return close(run->output) == 0 ||
           error_system(error, errno, "cannot write to %s", staging->output);
}

static bool write_run(void *context, size_t worker, size_t task, struct error *error)
{
    struct writer *writer = context;
    struct run run = {.writer = writer,
                      .builder = &writer->builders[worker],
                      .shard_id = task % writer->plan->shards.count,
                      .number = task / writer->plan->shards.count,
                      .output = -1,
                      .pile = -1};
    struct shard *shard = &writer->plan->shards.items[run.shard_id];
    size_t first = run.number * writer->run_images;
    if (first >= shard->count)
        return true;
    size_t end = MIN(first + writer->run_images, shard->count);
    run.ends_shard = end == shard->count;
    run.builder->records.size = 0;
    bool ok = write_images(&run, shard->start + first, shard->start + end, error);
    struct error later_error;
    ok = close_run(&run, ok ? error : &later_error) && ok;

    pthread_mutex_lock(&writer->lock);
    writer->failed |= !ok;
    if (!writer->failed) {
        shard->records += run.records;
        writer->turns[run.shard_id]++;
    }
    pthread_cond_broadcast(&writer->turn_passed);
    pthread_mutex_unlock(&writer->lock);
    return ok;
}

static bool sync_shard(void *context, size_t worker, size_t task, struct error *error)
{
    struct writer *writer = context;
    char name[32];
    snprintf(name, sizeof name, STAGED_NAME_FORMAT, task);
    int descriptor = openat(writer->staging->descriptor, name, O_WRONLY | O_CLOEXEC);
    bool ok = (descriptor >= 0 && fdatasync(descriptor) == 0) ||
              error_system(error, errno, "cannot write to %s", writer->staging->output);
    if (descriptor >= 0)
        close(descriptor);
    return ok && progress_advance(writer->builders[worker].options->progress, 1, error);
}

bool writer_run(struct plan *plan, const struct staging *staging, struct record_builder *builders,
                size_t threads, struct error *error)
{
    size_t largest = 1;
    for (size_t i = 0; i < plan->shards.count; i++)
        largest = MAX(largest, plan->shards.items[i].count);
    struct writer writer = {
        .plan = plan,
        .staging = staging,
        .builders = builders,
        .run_images = largest * 4 * threads <= plan->order.count ? largest : SHORT_RUN_IMAGES,
        .ahead = MIN(MAX(OPEN_IMAGES_LIMIT / threads, 1), MAX_AHEAD),
        .files = calloc(plan->shards.count + 1, sizeof(struct direct_file)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .turn_passed = PTHREAD_COND_INITIALIZER,
        .turns = calloc(plan->shards.count + 1, sizeof(size_t)),
    };
    bool ok = (writer.turns && writer.files) || error_no_memory(error);
    struct progress *progress = builders->options->progress;
    size_t tasks = howmany(largest, writer.run_images) * plan->shards.count;
    progress_begin(progress, "packing", plan->order.count, "image");
    ok = ok && workers_run(threads, tasks, write_run, &writer, error);
    progress_end(progress);
    progress_begin(progress, "syncing", plan->shards.count, "shard");
    ok = ok && workers_run(threads, plan->shards.count, sync_shard, &writer, error);
    progress_end(progress);
    for (size_t i = 0; writer.files && i < plan->shards.count; i++)
        buffer_free(&writer.files[i].rest);
    free(writer.files);
    free(writer.turns);
    return ok;
}
