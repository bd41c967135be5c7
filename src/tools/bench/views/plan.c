#include "base/units.h"
#include "render/text.h"
#include "tools/bench/pipeline/formats.h"
#include "tools/bench/views/text.h"

#include <stdarg.h>

/* One sentence a line, with the topic beside the first. */
static PRINTF_LIKE(3, 4) void say(FILE *out, const char *topic, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(out, "%-12s", topic);
    vfprintf(out, format, arguments);
    fputc('\n', out);
    va_end(arguments);
}

void bench_write_data(FILE *out, const struct plan *plan)
{
    const struct fileset *fileset = plan->fileset;
    fprintf(out, "%s in ",
            units_plural(fileset_count(fileset), format_row(fileset->format)->noun).text);
    text_write(out, plan->settings.data_dir);
    fprintf(out, ", %s%s in all", fileset->bytes_estimated ? "about " : "",
            units_bytes(fileset->bytes).text);
}

static void explain_data(FILE *out, const struct plan *plan)
{
    if (plan->settings.training.model == &TEST_MODEL) {
        say(out, "Data", "The model's own: the numbers -1 to 14, in order. No file is read.");
        return;
    }
    if (plan->settings.fake_input == FAKE_INPUT_ZEROS_AND_ONES) {
        say(out, "Data",
            "Fake: half a batch of %ux%u images of 0, then half of 1. No file is read.",
            plan->image_size, plan->image_size);
        return;
    }
    if (!plan->fileset) {
        say(out, "Data", "Synthetic, because there is no --data_dir. No file is read.");
        say(out, "", "One batch of %ux%u noise images is made once and reused at every step.",
            plan->image_size, plan->image_size);
        return;
    }
    fprintf(out, "%-12sReal%s: ", "Data",
            plan->sharding == SHARD_BY_FILE ? ", rank 0's share" : "");
    bench_write_data(out, plan);
    fputs(".\n", out);
    if (plan->sample_bytes > 0)
        say(out, "", "A sample takes about %s.", units_bytes(plan->sample_bytes).text);
}

static void explain_run(FILE *out, const struct plan *plan)
{
    const struct bench_settings *settings = &plan->settings;
    struct units length = units_plural((uint64_t)settings->batches, "step");
    if (settings->epochs > 0)
        snprintf(length.text, sizeof length.text, "%.15g epoch%s", settings->epochs,
                 settings->epochs == 1 ? "" : "s");
    say(out, "Run", "%s, then %s timed.",
        units_plural((uint64_t)settings->warmup_batches, "warm-up step").text, length.text);
    say(out, "", "A step takes %s: a batch of %s on %s.",
        units_plural(plan->step_samples, "sample").text,
        units_count((uint64_t)settings->batch_size).text,
        units_plural((uint64_t)settings->devices, "device").text);
    if (settings->training.model)
        say(out, "Consumer", "The model %s, of %s, is %s on the CPU.",
            settings->training.model->name, units_plural(plan->variable_count, "variable").text,
            plan->trains     ? "trained"
            : settings->eval ? "evaluated"
                             : "run forward only");
    else if (settings->step_seconds > 0)
        say(out, "Consumer",
            "An emulated accelerator sleeps %s a step, and so wants %.1f samples/s.",
            units_seconds(settings->step_seconds).text,
            (double)plan->step_samples / settings->step_seconds);
    else
        say(out, "Consumer", "None: batches are taken as fast as they come.");
}

static void explain_ranks(FILE *out, const struct plan *plan)
{
    static const char *const ROUTES[] = {
        [ROUTE_ALL_REDUCE] = "is summed over the workers",
        [ROUTE_IN_TURN] = "goes from each worker to all the others",
        [ROUTE_SERVERS] = "goes to the servers, and the variables come back",
    };
    const struct rank_place *place = &plan->place;
    say(out, "Ranks", "%s and %s. What follows is for each worker.",
        units_plural(place->workers, "worker").text,
        units_plural(place->servers, "parameter server").text);
    if (plan->sharding == SHARD_BY_FILE)
        say(out, "", "It reads one in %u of the %s.", place->workers,
            units_plural(plan->all_files, "file").text);
    else if (plan->sharding == SHARD_BY_RECORD)
        say(out, "", "It reads every file, and keeps one record in %u.", place->workers);
    else if (plan->fileset)
        say(out, "", "It reads all the data.");
    if (plan->route == ROUTE_NONE)
        say(out, "", "No gradient is exchanged.");
    else
        say(out, "", "At each step a gradient of %s %s.",
            units_bytes(plan->variable_count * sizeof(float)).text, ROUTES[plan->route]);
    if (place->workers > 1)
        say(out, "", "It %s for the other workers after each step.",
            plan->lockstep ? "waits" : "does not wait");
}

static void explain_reading(FILE *out, const struct plan *plan)
{
    const struct bench_settings *settings = &plan->settings;
    uint64_t file_bytes = plan->fileset->bytes / fileset_count(plan->fileset);
    say(out, "Reading", "%s open at once, each with a thread of its own%s.",
        units_plural(plan->readers, "file").text,
        settings->use_datasets ? "" : " (the older reader)");
    if (plan->readers > plan->cycle_length)
        say(out, "", "%u give samples, and %u are opened ahead of their turn.", plan->cycle_length,
            plan->readers - plan->cycle_length);
    if (plan->cycle_length > 1)
        say(out, "", "They give a sample each in turn%s.",
            plan->sloppy ? "; one that is not ready is skipped, so the order varies"
                         : ", so a slow file holds up the rest");
    const struct file_format *format = format_row(plan->fileset->format);
    if (format->read_by_library)
        say(out, "", "%s's library chooses the size of its reads.", format->title);
    else
        say(out, "", "Up to %s of %s in flight, one for each open file.",
            units_plural(plan->readers, "chunk").text, units_bytes(settings->read_bytes).text);
    if (plan->fileset->format == FORMAT_PARQUET)
        say(out, "",
            "Each thread has a Python process, whose CPU time and memory are not counted.");
    if (file_bytes <= settings->read_bytes && !format->read_by_library)
        say(out, "", "A file takes %s on average, so most need one shorter read.",
            units_bytes(file_bytes).text);
    else
        say(out, "", "A reader pauses once %s of its samples are waiting.",
            units_bytes(plan->queue_bytes).text);

    if (settings->direct_io)
        say(out, "Page cache", "Bypassed with O_DIRECT: every read goes to storage.");
    else if (settings->always_cold)
        say(out, "Page cache", "Each file is evicted as it is opened: every epoch is cold.");
    else if (settings->cold)
        say(out, "Page cache", "The files are evicted before the run: the first epoch is cold.");
    else
        say(out, "Page cache", "Left as it is: what was read recently does not come from storage.");
}

static void explain_order(FILE *out, const struct plan *plan)
{
    if (plan->repeat_one_sample) {
        say(out, "Cache", "The first sample is read once and repeated for ever.");
        return;
    }
    if (plan->cache)
        say(out, "Cache",
            "Keeps every raw sample, so later epochs read no file, but decode again.");
    else
        say(out, "Cache", "Off: every epoch reads the files again.");
    if (plan->settings.eval) {
        say(out, "Shuffling", "None: evaluation keeps the files and their samples in order.");
        return;
    }
    say(out, "Shuffling", "The files are shuffled %s, from the seed %lld.",
        plan->cache ? "once" : "for each epoch", (long long)plan->settings.seed);
    if (plan->shuffle_samples == 1)
        say(out, "", "There is no shuffle buffer.");
    else if (plan->settings.use_datasets)
        say(out, "",
            "Samples pass through a buffer of up to %s, which fills before the first step.",
            units_count(plan->shuffle_samples).text);
    else
        say(out, "", "A pool of up to %s samples yields at half full, and drains between epochs.",
            units_count(plan->shuffle_samples).text);
}

static void explain_preprocessing(FILE *out, const struct plan *plan)
{
    const struct bench_settings *settings = &plan->settings;
    struct units threads = units_plural(plan->threads, "thread");
    if (plan->threads == 0) {
        say(out, "Decoding", "None: batches hold the raw samples%s.",
            plan->fileset->format == FORMAT_TFRECORD ? ", with their CRCs checked" : "");
    } else if (plan->fileset->format == FORMAT_HDF5) {
        say(out, "Decoding", "None: batches hold the rows as libhdf5 gives them.");
    } else if (format_holds_arrays(plan->fileset->format)) {
        say(out, "Decoding", "Arrays are unpacked and checked on %s.", threads.text);
    } else {
        const char *colours = settings->distortions && !settings->eval ? ", colour distortion" : "";
        if (settings->resize_method == RESIZE_CROP)
            say(out, "Decoding", "On %s: the middle %ux%u pixels as floats%s.", threads.text,
                plan->image_size, plan->image_size, colours);
        else
            say(out, "Decoding", "On %s: %s, %s resize to %ux%u floats%s.", threads.text,
                settings->eval ? "centre crop" : "random crop, flip",
                RESIZE_METHOD_NAMES[settings->resize_method], plan->image_size, plan->image_size,
                colours);
    }
    if (plan->batch_slots > 1)
        say(out, "Prefetch", "%s prepared while the consumer has the last.",
            units_plural(plan->batch_slots - 1, "step").text);
    else
        say(out, "Prefetch", "Off: a batch is started only when the consumer asks for it.");
}

static void explain_memory(FILE *out, const struct plan *plan)
{
    static const char *const WHAT[BUFFER_KIND_COUNT] = {
        [BUFFER_READS] = "chunks in flight",
        [BUFFER_QUEUES] = "readers' queues",
        [BUFFER_CACHE] = "cache",
        [BUFFER_SHUFFLE] = "shuffle buffer",
        [BUFFER_BATCHES] = "batches",
        [BUFFER_MODEL] = "model and gradients",
    };
    say(out, "Memory", "About %s, of the %s allowed:", units_bytes(plan->memory_bytes).text,
        units_bytes(plan->memory_limit_bytes).text);
    for (int kind = 0; kind < BUFFER_KIND_COUNT; kind++)
        if (plan->buffer_bytes[kind] > 0)
            say(out, "", "%10s  %s", units_bytes(plan->buffer_bytes[kind]).text, WHAT[kind]);
}

void bench_write_plan(FILE *out, const struct plan *plan)
{
    if (place_ranks(&plan->place) > 1)
        explain_ranks(out, plan);
    explain_data(out, plan);
    if (plan->fileset) {
        explain_reading(out, plan);
        explain_order(out, plan);
        explain_preprocessing(out, plan);
    }
    explain_run(out, plan);
    explain_memory(out, plan);
}
