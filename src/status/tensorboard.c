#include "status/tensorboard.h"

#include "analysis/account/part_words.h"
#include "base/clock.h"
#include "base/file.h"
#include "formats/tfrecord.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <tensorboard_event.pb-c.h>
#include <unistd.h>

enum { MOST_SCALARS = 8 + PART_KINDS };

struct scalars {
    size_t count;
    Tensorboard__Scalar values[MOST_SCALARS], *pointers[MOST_SCALARS];
    char tags[MOST_SCALARS][64];
};

static void add(struct scalars *scalars, const char *tag, const char *detail, double value)
{
    if (isnan(value))
        return;
    size_t at = scalars->count++;
    snprintf(scalars->tags[at], sizeof scalars->tags[at], "feedscope/%s%s", tag, detail);
    tensorboard__scalar__init(&scalars->values[at]);
    scalars->values[at].tag = scalars->tags[at];
    scalars->values[at].value = (float)value;
    scalars->pointers[at] = &scalars->values[at];
}

static double share_of_loop(const struct status_figures *figures, int64_t ns)
{
    return status_rate(ns, figures->length_ns) / 1e9;
}

static void gather(struct scalars *scalars, const struct job_status *job)
{
    const struct status_figures *minute = &job->figures[SPAN_MINUTE];
    add(scalars, "steps_per_second", "", status_rate(minute->steps, minute->length_ns));
    add(scalars, "wait_share", "", share_of_loop(minute, minute->wait_ns));
    add(scalars, "cost_share", "", share_of_loop(minute, job_status_cost_ns(job, SPAN_MINUTE)));
    for (size_t kind = 0; minute->wait_ns >= 0 && kind < PART_KINDS; kind++)
        add(scalars, "wait_share/", PART_KIND_NAMES[kind],
            share_of_loop(minute, minute->kind_ns[kind]));
    const char *rate = "bytes_per_second/";
    add(scalars, rate, "dataset", status_rate(minute->bytes_read, minute->bytes_ns));
    add(scalars, rate, "storage", status_rate(minute->storage_bytes, minute->bytes_ns));
    add(scalars, rate, "cache", status_rate(minute->cached_bytes, minute->bytes_ns));
    add(scalars, rate, "network", status_rate(minute->network_bytes, minute->bytes_ns));
}

static void put_event(struct buffer *out, const Tensorboard__Event *event)
{
    size_t start = tfrecord_begin(out);
    uint8_t *bytes = buffer_grow(out, tensorboard__event__get_packed_size(event));
    if (bytes)
        tensorboard__event__pack(event, bytes);
    tfrecord_end(out, start);
}

static void put_events(struct buffer *out, const struct job_status *job, bool is_first)
{
    Tensorboard__Event event = TENSORBOARD__EVENT__INIT;
    event.unix_seconds = seconds_from_ns(job->updated_unix_ns);
    event.file_version = (char[]){"brain.Event:2"};
    if (is_first)
        put_event(out, &event);
    struct scalars own = {0};
    gather(&own, job);
    Tensorboard__Scalars scalars = TENSORBOARD__SCALARS__INIT;
    scalars.n_values = own.count;
    scalars.values = own.pointers;
    event.file_version = NULL;
    event.step = job->figures[SPAN_RUN].steps;
    event.scalars = &scalars;
    put_event(out, &event);
}

bool tensorboard_append(struct tensorboard_file *file, const char *directory,
                        const struct job_status *job, struct error *error)
{
    if (job->figures[SPAN_RUN].steps <= file->last_step)
        return true;
    file->last_step = job->figures[SPAN_RUN].steps;
    if (!file->path[0])
        snprintf(file->path, sizeof file->path,
                 "%s/events.out.tfevents.%" PRId64 ".%.64s.%d.feedscope", directory,
                 job->updated_unix_ns / NS_PER_SECOND, job->recorders.items[0].status.host,
                 getpid());
    file_make_parents(file->path);
    int descriptor = open(file->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return error_system(error, errno, "cannot write %s", file->path);
    struct buffer events = {0};
    put_events(&events, job, lseek(descriptor, 0, SEEK_END) == 0);
    int failure = events.failed                                           ? ENOMEM
                  : file_write_all(descriptor, events.bytes, events.size) ? 0
                                                                          : errno;
    buffer_free(&events);
    failure = close(descriptor) != 0 && !failure ? errno : failure;
    return !failure || error_system(error, failure, "cannot write %s", file->path);
}
