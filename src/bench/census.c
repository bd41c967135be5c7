#include "bench/census.h"

#include "base/file.h"
#include "base/machine.h"
#include "base/units.h"
#include "bench/formats.h"
#include "dataset/tfrecord.h"

#include <fcntl.h>
#include <unistd.h>

struct tally {
    struct record_pool pool;
    uint64_t enough_bytes;
    uint64_t samples, bytes;
};

static bool tally_record(void *context, struct record *record, struct error *error)
{
    struct tally *tally = context;
    tally->samples++;
    tally->bytes += record->size;
    record_give_back(&tally->pool, record);
    return tally->bytes < tally->enough_bytes || error_set(error, "that is enough");
}

/* False for a file that is compressed, damaged or unreadable: reading it in full tells which. */
static bool count_by_headers(const char *path, uint64_t *count)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_RANDOM);
    uint64_t file_bytes = (uint64_t)lseek(descriptor, 0, SEEK_END), offset = 0, records = 0;
    uint8_t header[TFRECORD_HEADER_BYTES];
    while (offset < file_bytes &&
           file_read_at(descriptor, header, sizeof header, offset) == sizeof header &&
           tfrecord_header_is_intact(header)) {
        struct cursor cursor = cursor_over(header, sizeof header);
        uint64_t size = cursor_u64(&cursor);
        offset += MIN(size, file_bytes) + TFRECORD_FRAMING_BYTES;
        records++;
    }
    close(descriptor);
    *count += offset == file_bytes ? records : 0;
    return offset == file_bytes;
}

static bool take_tally(const struct fileset *fileset, bool sizes_matter, struct tally *tally,
                       struct error *error)
{
    struct input input = {.request_bytes = 256 * KIB};
    struct record_sink sink = {&tally->pool, tally_record, tally};
    record_pool_init(&tally->pool);
    tally->enough_bytes = sizes_matter ? 4 * MIB : UINT64_MAX;
    bool ok = true;
    for (uint32_t file = 0; ok && file < fileset_count(fileset); file++)
        ok = (!sizes_matter && fileset->format == FORMAT_TFRECORD &&
              count_by_headers(fileset_path(fileset, file), &tally->samples)) ||
             format_read_file(fileset, file, &input, &sink, error);
    input_free(&input);
    record_pool_free(&tally->pool);
    return ok || tally->bytes >= tally->enough_bytes;
}

static bool learn_of_samples(const struct bench_settings *settings, bool wants_size,
                             struct data_facts *facts, struct error *error)
{
    const struct fileset *fileset = facts->fileset;
    if (format_has_one_sample_a_file(fileset->format)) {
        facts->epoch_samples = fileset_count(fileset);
        facts->sample_bytes = fileset->bytes / facts->epoch_samples;
        return true;
    }
    struct tally first = {0}, all = {0};
    if ((wants_size && !take_tally(fileset, true, &first, error)) ||
        (plan_needs_count(settings) && !take_tally(fileset, false, &all, error)))
        return false;
    facts->sample_bytes = first.bytes / MAX(first.samples, 1);
    facts->epoch_samples = all.samples;
    return true;
}

bool census_take(const struct bench_settings *settings, bool wants_size, struct fileset *fileset,
                 struct data_facts *facts, struct error *error)
{
    *fileset = (struct fileset){0};
    *facts = (struct data_facts){.fileset = settings->data_dir ? fileset : NULL,
                                 .available_bytes = machine_available_bytes(),
                                 .cores = machine_cores()};
    enum split split = settings->eval ? SPLIT_VALIDATION : SPLIT_TRAIN;
    return !settings->data_dir || (fileset_list(settings->data_dir, split, fileset, error) &&
                                   learn_of_samples(settings, wants_size, facts, error));
}
