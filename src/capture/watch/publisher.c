#include "capture/watch/publisher.h"

#include "base/clock.h"
#include "base/file.h"
#include "capture/watch/refresher.h"
#include "status/blame.h"
#include "status/prometheus.h"
#include "status/tensorboard.h"
#include "trace/side_files.h"

#include <pthread.h>
#include <stdio.h>

#define DASHBOARD_INTERVAL_NS (5 * NS_PER_SECOND)
/* The others' statuses are read more rarely in a large job, to spare the file server. */
#define PAUSE_PER_FILE_NS (20 * NS_PER_MS)
/* Ranks notice a stall at slightly different times. */
#define SETTLING_NS (2 * NS_PER_SECOND)

enum stall_stage { NO_STALL, STALL_TOLD, STALL_TAKEN };

struct publisher {
    const struct watch_options *options;
    const char *trace;
    int64_t rank;
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock; /* for the next five */
    pthread_cond_t bell;
    struct publication waiting;
    bool is_waiting, must_stop;
    enum stall_stage stage;
    struct told_stall stall;

    struct publication current;
    char made_path[PATH_JOINED_MAX];
    struct job_status job;
    int64_t next_read_ns, next_dashboards_ns, stalled_since_ns;
    struct tensorboard_file tensorboard;
    struct refresher refresher;
    bool has_warned;
};

struct publisher *publisher_new(const struct watch_options *options, const char *trace,
                                int64_t rank)
{
    struct publisher *publisher = calloc(1, sizeof *publisher);
    if (!publisher)
        return NULL;
    publisher->options = options;
    publisher->trace = trace;
    publisher->rank = rank;
    pthread_mutex_init(&publisher->lock, NULL);
    pthread_cond_init(&publisher->bell, NULL);
    return publisher;
}

static bool is_own(const struct recorder_status *recorder, const char *path)
{
    return strcmp(path_name(recorder->path), path_name(path)) == 0;
}

/* One recorder speaks for the job. Under a launcher that starts one on each host, none has a rank.
 */
static bool leads(const struct job_status *job, const char *path)
{
    for (size_t i = 0; i < job->recorders.count; i++) {
        const struct recorder_status *recorder = &job->recorders.items[i];
        if (is_own(recorder, path))
            return true;
        if (recorder->status.rank <= 0 && !recorder->status.has_ended && !recorder->is_silent)
            return false;
    }
    return false;
}

static void write_dashboards(struct publisher *publisher, bool is_running)
{
    const struct watch_options *options = publisher->options;
    struct error error;
    bool ok = !options->prometheus || prometheus_write(options->prometheus, publisher->trace,
                                                       &publisher->job, is_running, &error);
    ok &= !options->tensorboard || tensorboard_append(&publisher->tensorboard, options->tensorboard,
                                                      &publisher->job, &error);
    if (!ok && !publisher->has_warned && options->warn)
        options->warn(error.message);
    publisher->has_warned |= !ok;
}

static void tell_stall(struct publisher *publisher)
{
    const struct publication *current = &publisher->current;
    struct blame blame;
    blame_find(&blame, &publisher->job);
    if (!blame.culprit || !is_own(blame.witness->recorder, current->path) ||
        (publisher->job.files > 1 && current->age_ns - publisher->stalled_since_ns < SETTLING_NS))
        return;
    const struct status_trainer_record *witness = &blame.witness->record;
    struct told_stall stall = {witness->pid, blame.cause, witness->state == TRAINER_IS_STARVED};
    snprintf(stall.description, sizeof stall.description, "%s", blame.description);
    snprintf(stall.site, sizeof stall.site, "%s", blame.culprit->record.stall_site);
    pthread_mutex_lock(&publisher->lock);
    publisher->stall = stall;
    publisher->stage = STALL_TOLD;
    pthread_mutex_unlock(&publisher->lock);
    publisher->refresher.wanted_ns = current->age_ns + SETTLING_NS;
    publisher->next_dashboards_ns = 0;
    if (publisher->options->tell_stall)
        publisher->options->tell_stall(blame.notice);
}

static void write_side_files(struct publisher *publisher)
{
    const struct publication *current = &publisher->current;
    /* A file that is made in a folder which the job is removing would make its `rm` fail. */
    bool is_new = strcmp(publisher->made_path, current->path) != 0;
    bool is_there = side_file_write(current->path, SIDE_STATUS, &current->status,
                                    is_new && current->is_sheltered);
    memcpy(publisher->made_path, current->path, sizeof current->path);
    char name[PATH_JOINED_MAX];
    struct error ignored;
    side_file_name(current->path, SIDE_TAIL, name);
    if (is_there && current->tail.size > 0 && !current->tail.failed)
        file_replace(name, current->tail.bytes, current->tail.size, &ignored);
}

static void publish(struct publisher *publisher, bool may_tell)
{
    const struct watch_options *options = publisher->options;
    const struct publication *current = &publisher->current;
    int64_t now_ns = current->age_ns;
    write_side_files(publisher);
    publisher->stalled_since_ns = current->has_stalled ? publisher->stalled_since_ns ?: now_ns : 0;
    /* Two ranks are enough to find the one that all the others wait for. */
    may_tell &= current->has_stuck || (current->has_stalled && publisher->rank <= 1);
    bool may_lead = publisher->rank <= 0;
    bool shows = may_lead && (options->prometheus || options->tensorboard);
    bool refreshes = may_lead && options->refresher && !current->is_sheltered &&
                     refresher_is_due(&publisher->refresher, now_ns);
    struct error ignored;
    if (!(may_tell || refreshes || (shows && now_ns >= publisher->next_dashboards_ns)) ||
        now_ns < publisher->next_read_ns ||
        !job_status_read(&publisher->job, publisher->trace, &ignored))
        return;
    publisher->next_read_ns = now_ns + PAUSE_PER_FILE_NS * (int64_t)publisher->job.files;
    if (may_tell)
        tell_stall(publisher);
    bool is_leader = leads(&publisher->job, current->path);
    if (refreshes)
        refresher_start(&publisher->refresher, options->refresher, is_leader ? current->path : NULL,
                        now_ns);
    if (shows && now_ns >= publisher->next_dashboards_ns) {
        publisher->next_dashboards_ns = now_ns + DASHBOARD_INTERVAL_NS;
        if (is_leader)
            write_dashboards(publisher, true);
    }
}

static void *run(void *context)
{
    struct publisher *publisher = context;
    pthread_setname_np(pthread_self(), "publisher");
    pthread_mutex_lock(&publisher->lock);
    while (!publisher->must_stop) {
        if (!publisher->is_waiting) {
            pthread_cond_wait(&publisher->bell, &publisher->lock);
            continue;
        }
        buffer_free(&publisher->current.status);
        publisher->current = publisher->waiting;
        publisher->waiting.status = publisher->waiting.tail = (struct buffer){0};
        publisher->is_waiting = false;
        bool may_tell = publisher->stage == NO_STALL;
        pthread_mutex_unlock(&publisher->lock);
        publish(publisher, may_tell);
        buffer_free(&publisher->current.tail);
        pthread_mutex_lock(&publisher->lock);
    }
    pthread_mutex_unlock(&publisher->lock);
    refresher_stop(&publisher->refresher);
    return NULL;
}

void publisher_send(struct publisher *publisher, struct publication *publication)
{
    pthread_mutex_lock(&publisher->lock);
    struct publication *waiting = &publisher->waiting;
    struct buffer *tail = publication->tail.size > 0 ? &publication->tail : &waiting->tail;
    struct buffer newest = *tail;
    *tail = (struct buffer){0};
    buffer_free(&waiting->status);
    buffer_free(&waiting->tail);
    buffer_free(&publication->tail);
    *waiting = *publication;
    waiting->tail = newest;
    publication->status = (struct buffer){0};
    publisher->is_waiting = true;
    pthread_cond_signal(&publisher->bell);
    pthread_mutex_unlock(&publisher->lock);
    if (!publisher->has_thread)
        publisher->has_thread = pthread_create(&publisher->thread, NULL, run, publisher) == 0;
}

bool publisher_take_stall(struct publisher *publisher, struct told_stall *stall)
{
    pthread_mutex_lock(&publisher->lock);
    bool is_new = publisher->stage == STALL_TOLD;
    if (is_new) {
        *stall = publisher->stall;
        publisher->stage = STALL_TAKEN;
    }
    pthread_mutex_unlock(&publisher->lock);
    return is_new;
}

void publisher_end_stall(struct publisher *publisher)
{
    pthread_mutex_lock(&publisher->lock);
    publisher->stage = NO_STALL;
    publisher->is_waiting = false; /* that status may still have the stall */
    pthread_mutex_unlock(&publisher->lock);
}

void publisher_stop(struct publisher *publisher)
{
    pthread_mutex_lock(&publisher->lock);
    publisher->must_stop = true;
    pthread_cond_signal(&publisher->bell);
    pthread_mutex_unlock(&publisher->lock);
    if (publisher->has_thread)
        pthread_join(publisher->thread, NULL);
    publisher->has_thread = false;
}

void publisher_free(struct publisher *publisher, const char *path, bool has_run)
{
    if (!publisher)
        return;
    const struct watch_options *options = publisher->options;
    struct error ignored;
    publisher_stop(publisher);
    if (has_run && publisher->rank <= 0 && (options->prometheus || options->tensorboard) &&
        job_status_read(&publisher->job, publisher->trace, &ignored) &&
        leads(&publisher->job, path))
        write_dashboards(publisher, false);
    job_status_free(&publisher->job);
    buffer_free(&publisher->current.status);
    buffer_free(&publisher->waiting.status);
    buffer_free(&publisher->waiting.tail);
    pthread_mutex_destroy(&publisher->lock);
    pthread_cond_destroy(&publisher->bell);
    free(publisher);
}
