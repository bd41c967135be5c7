#include "tools/bench/pipeline/data_facts.h"

#include "base/path.h"
#include "base/units.h"
#include "system/machine.h"
#include "tools/bench/pipeline/formats.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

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

static bool count_sample(void *count, uint64_t offset, uint64_t size_bytes)
{
    (void)offset;
    (void)size_bytes;
    ++*(uint64_t *)count;
    return true;
}

static bool count_by_index(const struct file_format *format, const char *path, uint64_t *records)
{
    int descriptor = format->index ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (descriptor < 0)
        return false;
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_RANDOM);
    uint64_t file_bytes = (uint64_t)lseek(descriptor, 0, SEEK_END);
    bool ok =
        format->index(&(struct indexing){path, descriptor, file_bytes, count_sample, records});
    close(descriptor);
    return ok;
}

/* False for a file that is compressed, damaged or unreadable: reading it in full tells which. */
static bool count_by_headers(const struct fileset *fileset, uint32_t file, uint64_t *count)
{
    const struct file_format *format = format_row(fileset->format);
    struct library_reading found = {fileset_path(fileset, file), fileset->split};
    struct error ignored;
    if (!(format->read_by_library ? format->read_by_library(&found, &ignored)
                                  : count_by_index(format, found.path, &found.samples)))
        return false;
    uint64_t records = found.samples - MIN(found.samples, fileset_first_kept_record(fileset, file));
    *count += howmany(records, fileset->record_shares);
    return true;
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
        ok = (!sizes_matter && count_by_headers(fileset, file, &tally->samples)) ||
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
        facts->sample_bytes = fileset->bytes / MAX(facts->epoch_samples, 1);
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

static bool take_share(const struct bench_settings *settings, struct fileset *fileset,
                       struct data_facts *facts, struct error *error)
{
    const struct rank_place *place = &facts->place;
    facts->all_files = fileset_count(fileset);
    if (place->workers == 1 || settings->sharding == SHARD_NONE)
        return true;
    for (uint32_t file = 0; file < facts->all_files; file++) {
        const char *name = path_name(fileset_path(fileset, file));
        facts->names_hash = XXH3_64bits_withSeed(name, strlen(name), facts->names_hash);
    }
    bool are_few = facts->all_files < place->workers;
    bool hold_many = !format_has_one_sample_a_file(fileset->format);
    if (hold_many &&
        (settings->sharding == SHARD_AUTO ? are_few : settings->sharding == SHARD_BY_RECORD)) {
        facts->sharding = SHARD_BY_RECORD;
        fileset->record_share = place->rank;
        fileset->record_shares = place->workers;
        return true;
    }
    if (are_few)
        return error_set(error, "%s has %s for %u workers; use %s", settings->data_dir,
                         units_plural(facts->all_files, "file").text, place->workers,
                         hold_many ? "--shard_by=record" : "fewer");
    facts->sharding = SHARD_BY_FILE;
    return fileset_keep_share(fileset, place->rank, place->workers, error);
}

bool data_facts_collect(const struct bench_settings *settings, const struct rank_place *place,
                        bool wants_size, struct fileset *fileset, struct data_facts *facts,
                        struct error *error)
{
    bool reads = settings->data_dir && place_is_worker(place);
    /* A launcher may have bound each rank to cores of its own, or left them all to share. */
    uint32_t host_cores = (uint32_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
    *fileset = (struct fileset){0};
    *facts = (struct data_facts){
        .fileset = reads ? fileset : NULL,
        .place = *place,
        .sharding = SHARD_NONE,
        .available_bytes = machine_available_bytes() / place->host_ranks,
        .cores = MIN(machine_cores(), howmany(host_cores, MAX(place->host_workers, 1))),
    };
    enum split split = settings->eval ? SPLIT_VALIDATION : SPLIT_TRAIN;
    return !reads || (fileset_list(settings->data_dir, split, fileset, error) &&
                      take_share(settings, fileset, facts, error) &&
                      learn_of_samples(settings, wants_size, facts, error));
}
