#include "tools/bench/pipeline/plan.h"

#include "base/units.h"
#include "tools/bench/pipeline/formats.h"
#include "tools/bench/pipeline/seeds.h"
#include "tools/bench/train/model.h"

#include <math.h>

const char *const BUFFER_NAMES[] = {"reads", "queues", "cache", "shuffle", "batches", "model"};
const char *const SHARDING_NAMES[] = {"auto", "file", "record", "none", NULL};

#define AS_UPDATE_NAME(constant, name, in_turn) name,
#define AS_UPDATE_IN_TURN(constant, name, in_turn) in_turn,
const char *const VARIABLE_UPDATE_NAMES[] = {EVERY_VARIABLE_UPDATE(AS_UPDATE_NAME) NULL};

static const struct {
    uint32_t image_size, classes;
    uint64_t train_samples, validation_samples;
} DATA_SETS[] = {
    [DATA_IMAGENET] = {224, 1000, 1281167, 50000},
    [DATA_CIFAR10] = {32, 10, 50000, 10000},
};

enum { OLDER_READER_THREADS = 64, TRIVIAL_IMAGENET_SIZE = 227 };

/* Small enough to be summed in the processor's cache, and for the last to add little to a step. */
#define BUCKET_BYTES (4 * MIB)

bool variable_update_is_in_turn(enum variable_update mode)
{
    static const bool IN_TURN[] = {EVERY_VARIABLE_UPDATE(AS_UPDATE_IN_TURN)};
    return IN_TURN[mode];
}

bool plan_needs_count(const struct bench_settings *settings)
{
    return settings->data_dir && settings->epochs > 0 &&
           (settings->epochs < 1 || (settings->use_datasets && settings->repeat_one_sample));
}

uint64_t plan_sample_limit(const struct plan *plan, uint64_t epoch_samples)
{
    const struct bench_settings *settings = &plan->settings;
    uint64_t warmup = (uint64_t)settings->warmup_batches * plan->step_samples;
    if (settings->epochs == 0)
        return warmup + (uint64_t)settings->batches * plan->step_samples;
    /* In floating point, 0.07 * 100 is slightly above 7. */
    return warmup + (uint64_t)fmax(ceil(settings->epochs * (double)epoch_samples - 1e-6), 1);
}

static void plan_reading(struct plan *plan)
{
    const struct bench_settings *settings = &plan->settings;
    uint32_t files = fileset_count(plan->fileset);
    bool datasets = settings->use_datasets;
    plan->repeat_one_sample = datasets && settings->repeat_one_sample;
    plan->cache = datasets && settings->use_cache && !plan->repeat_one_sample;
    plan->sloppy = datasets && settings->sloppy;
    plan->cycle_length =
        MIN(datasets ? (uint32_t)settings->cycle_length : OLDER_READER_THREADS, files);
    plan->readers =
        MIN(plan->cycle_length + (datasets ? (uint32_t)settings->files_ahead : 0), files);
    if (plan->repeat_one_sample)
        plan->readers = plan->cycle_length = 1;
    plan->queue_bytes = MAX(2 * settings->read_bytes, MIB);

    bool shuffles = !settings->eval && !plan->repeat_one_sample;
    plan->shuffle_samples = shuffles ? (size_t)MAX(settings->shuffle_samples, 1) : 1;
    plan->shuffle_start_samples =
        datasets ? plan->shuffle_samples : (plan->shuffle_samples + 1) / 2;
    if (!datasets)
        plan->batch_slots = 2;
    else if (settings->use_prefetch)
        plan->batch_slots += (size_t)settings->prefetch_batches;
}

static uint32_t model_image_size(const struct bench_settings *settings)
{
    const struct emulated_model *emulated = settings->emulated;
    if (emulated && emulated->image_size > 0 && emulated->data_name == settings->data_name)
        return emulated->image_size;
    if (settings->training.model && settings->data_name == DATA_IMAGENET)
        return TRIVIAL_IMAGENET_SIZE;
    return DATA_SETS[settings->data_name].image_size;
}

static void plan_images(struct plan *plan)
{
    const struct bench_settings *settings = &plan->settings;
    const struct model *model = settings->training.model;
    const struct fileset *fileset = plan->fileset;
    if (model == &TEST_MODEL) {
        plan->image_floats = plan->image_size = 1;
        return;
    }
    if (fileset &&
        (settings->preprocessor == PREPROCESSOR_NONE || format_holds_arrays(fileset->format)))
        return;
    plan->image_size =
        settings->image_size ? (uint32_t)settings->image_size : model_image_size(settings);
    plan->image_floats = (size_t)plan->image_size * plan->image_size * 3;
}

/* This worker's share. */
static uint64_t synthetic_epoch_samples(const struct plan *plan)
{
    const struct bench_settings *settings = &plan->settings;
    if (settings->training.model == &TEST_MODEL)
        return TEST_MODEL_INPUTS;
    uint64_t all = settings->eval ? DATA_SETS[settings->data_name].validation_samples
                                  : DATA_SETS[settings->data_name].train_samples;
    return all / plan->place.workers + (plan->place.rank < all % plan->place.workers);
}

static void plan_exchange(struct plan *plan)
{
    const struct bench_settings *settings = &plan->settings;
    const struct training_settings *training = &settings->training;
    enum variable_update mode = settings->variable_update;
    plan->trains = training->model && settings_make_gradients(settings);
    plan->saves = training->train_dir && settings_make_gradients(settings);
    plan->variable_count = training->model ? training->model->variable_count(plan)
                                           : howmany(settings->gradient_bytes, sizeof(float));
    plan->replicas = plan->trains && mode == UPDATE_INDEPENDENT ? (size_t)settings->devices : 1;
    if (!settings_make_gradients(settings) || plan->variable_count == 0 ||
        mode == UPDATE_INDEPENDENT || place_ranks(&plan->place) == 1)
        plan->route = ROUTE_NONE;
    else if (plan->place.servers > 0)
        plan->route = ROUTE_SERVERS;
    else if (plan->trains && training->optimizer != OPTIMIZER_SGD &&
             variable_update_is_in_turn(mode))
        plan->route = ROUTE_IN_TURN;
    else
        plan->route = ROUTE_ALL_REDUCE;
    if (plan->route == ROUTE_ALL_REDUCE || plan->route == ROUTE_SERVERS)
        plan->buckets = roundup(howmany(plan->variable_count * sizeof(float), BUCKET_BYTES),
                                MAX(plan->place.servers, 1));
    bool may_race = plan->route == ROUTE_NONE ||
                    (plan->route == ROUTE_SERVERS && mode == UPDATE_PARAMETER_SERVER);
    plan->lockstep = plan->place.workers > 1 && (settings->cross_replica_sync || !may_race);
}

static uint64_t estimate_model_bytes(const struct plan *plan)
{
    const struct training_settings *training = &plan->settings.training;
    uint64_t copies = plan->route == ROUTE_NONE ? plan->trains : 2, scratch = 0;
    uint64_t arrays = optimizer_arrays(training->optimizer);
    /* A checkpoint passes through memory. */
    if (training->model) {
        copies += (plan->replicas + (training->train_dir != NULL)) * arrays;
        scratch = plan->step_samples * training->model->scratch_floats(plan);
    } else if (training->train_dir && plan->place.rank == 0) {
        scratch = 2 * arrays * plan->settings.emulated->parameters;
    }
    return (copies * plan->variable_count + scratch) * sizeof(float);
}

static void estimate_samples(struct plan *plan)
{
    const struct fileset *fileset = plan->fileset;
    uint64_t *bytes = plan->buffer_bytes, sample = plan->sample_bytes;
    uint64_t file = fileset->bytes / fileset_count(fileset);
    uint64_t own_bytes = fileset->bytes / MAX(fileset->record_shares, 1);
    bool one_a_file = format_has_one_sample_a_file(fileset->format);
    if (!one_a_file || plan->settings.direct_io)
        bytes[BUFFER_READS] = plan->readers * MIN(plan->settings.read_bytes, file);
    if (plan->cache) {
        bytes[BUFFER_CACHE] = own_bytes;
        return; /* the other buffers point into it */
    }
    if (sample == 0 || plan->repeat_one_sample)
        return;
    uint64_t held = record_footprint(sample);
    uint64_t queued = plan->queue_bytes + MAX(plan->settings.read_bytes, sample);
    /* A sample that spans reads is put together before it is queued. */
    bytes[BUFFER_QUEUES] = plan->readers * (MIN(queued, file) + (one_a_file ? 0 : sample));
    if (plan->shuffle_samples > 1)
        bytes[BUFFER_SHUFFLE] = MIN(plan->shuffle_samples, own_bytes / sample + 1) * held;
    /* Each thread that unpacks arrays holds a copy of one. */
    uint64_t copies = fileset->format == FORMAT_NPZ ? plan->threads : 0;
    bytes[BUFFER_BATCHES] += (plan->batch_slots * plan->step_samples + copies) * held;
}

static void estimate_memory(struct plan *plan, uint64_t available_bytes)
{
    uint64_t image_bytes =
        plan->batch_slots * plan->step_samples * plan->image_floats * sizeof(float);
    plan->buffer_bytes[BUFFER_BATCHES] = image_bytes;
    plan->buffer_bytes[BUFFER_MODEL] = estimate_model_bytes(plan);
    if (plan->fileset)
        estimate_samples(plan);
    for (int kind = 0; kind < BUFFER_KIND_COUNT; kind++)
        plan->memory_bytes += plan->buffer_bytes[kind];

    /* A tenth is left for the kernel and for what is not counted here, such as decoders. */
    uint64_t limit = plan->settings.memory_limit_bytes;
    plan->memory_limit_bytes = MIN(limit ? limit : UINT64_MAX, available_bytes / 10 * 9);
    uint64_t fixed =
        image_bytes + plan->buffer_bytes[BUFFER_READS] + plan->buffer_bytes[BUFFER_MODEL];
    plan->sample_limit_bytes = plan->memory_limit_bytes - MIN(fixed, plan->memory_limit_bytes);
}

void plan_resolve(const struct bench_settings *settings, const struct data_facts *facts,
                  struct plan *plan)
{
    const struct fileset *fileset = facts->fileset;
    *plan = (struct plan){
        .settings = *settings,
        .fileset = fileset,
        .sample_bytes = facts->sample_bytes,
        .epoch_samples = facts->epoch_samples,
        .place = facts->place,
        .sharding = facts->sharding,
        .all_files = facts->all_files,
        .classes = settings->classes ? (uint32_t)settings->classes
                                     : DATA_SETS[settings->data_name].classes,
        .step_samples = (size_t)(settings->batch_size * settings->devices),
        .batch_slots = 1,
    };
    plan_resume(plan, 0);
    plan_images(plan);
    plan_exchange(plan);
    if (fileset) {
        plan_reading(plan);
        if (settings->preprocessor != PREPROCESSOR_NONE)
            plan->threads = settings->threads ? (uint32_t)settings->threads : facts->cores;
        plan->host_data_bytes =
            fileset->bytes * (plan->sharding == SHARD_BY_FILE ? plan->place.host_workers : 1);
    } else {
        plan->epoch_samples = synthetic_epoch_samples(plan);
    }
    estimate_memory(plan, facts->available_bytes);
}

void plan_resume(struct plan *plan, uint64_t first_step)
{
    plan->first_step = first_step;
    plan->data_seed = plan->settings.seed;
    uint64_t stream = first_step * plan->place.workers + plan->place.rank;
    if (stream > 0)
        plan->data_seed = (int64_t)seeded_for(plan->settings.seed, SEED_WORKER, stream).state;
}

bool plan_check_memory(const struct plan *plan, struct error *error)
{
    static const struct {
        const char *holder, *remedy;
    } ADVICE[BUFFER_KIND_COUNT] = {
        [BUFFER_READS] = {"the reads in flight", "lower --read_size or the cycle length"},
        [BUFFER_QUEUES] = {"the readers' queues", "lower --read_size or the cycle length"},
        [BUFFER_CACHE] = {"the cache", "leave out --datasets_use_caching"},
        [BUFFER_SHUFFLE] = {"the shuffle buffer", "lower --shuffle_buffer_size"},
        [BUFFER_BATCHES] = {"the batches", "lower --batch_size or the prefetch"},
        [BUFFER_MODEL] = {"the model", "make it smaller, or start fewer ranks on a host"},
    };
    if (plan->memory_bytes <= plan->memory_limit_bytes)
        return true;
    int largest = 0;
    for (int kind = 0; kind < BUFFER_KIND_COUNT; kind++)
        if (plan->buffer_bytes[kind] > plan->buffer_bytes[largest])
            largest = kind;
    bool by_flag = plan->memory_limit_bytes == plan->settings.memory_limit_bytes;
    return error_set(error, "%s cannot fit in memory, at %s of the %s needed, where %s %s; %s",
                     ADVICE[largest].holder, units_bytes(plan->buffer_bytes[largest]).text,
                     units_bytes(plan->memory_bytes).text,
                     by_flag ? "--memory_limit allows" : "this machine can spare",
                     units_bytes(plan->memory_limit_bytes).text, ADVICE[largest].remedy);
}
