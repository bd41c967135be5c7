#include "capture/stacks/stack_sampler.h"

#include "base/clock.h"
#include "base/path.h"
#include "capture/stacks/held_samples.h"
#include "capture/stacks/rounds.h"
#include "marks/channel.h"

#include <errno.h>
#include <string.h>

#define HOLD_NS (400 * NS_PER_MS)
enum { KNOWN_SENDERS = 1024 };

struct stack_sampler {
    struct intake_watcher watcher; /* first, so that it leads back here */
    struct intake *intake;
    struct channel *channel;
    struct rounds_settings settings;
    struct rounds *rounds;
    bool has_tried_rounds;
    uint32_t announcements;
    struct outbox outbox;
    struct buffer taken;
    struct held_samples held;
    struct input_waits input_waits;
    struct sender {
        int64_t pid, rank, told_ns;
    } senders[KNOWN_SENDERS];
};

static int64_t age_ns(const struct stack_sampler *sampler)
{
    return clock_monotonic_ns() - sampler->settings.origin_ns;
}

static void tell(struct stack_sampler *sampler, struct arrival arrival)
{
    if (!sampler->has_tried_rounds && !(sampler->rounds = rounds_start(&sampler->settings))) {
        struct error why_not;
        error_format(&why_not, errno, "the sampler could not start, so no threads were sampled");
        intake_add_fallback(sampler->intake, "stacks", why_not.message);
    }
    sampler->has_tried_rounds = true;
    if (sampler->rounds && arrival.pid > 1)
        rounds_tell(sampler->rounds, &arrival);
}

static void take_announcements(struct stack_sampler *sampler)
{
    struct python_announcements *all = &sampler->channel->pythons;
    uint32_t finished = all->finished;
    if (finished == sampler->announcements)
        return;
    sampler->announcements = finished;
    int64_t origin_ns = sampler->settings.origin_ns, now_ns = clock_monotonic_ns();
    /* Oldest first, so that a process that has run another Python since ends up with that one. */
    for (uint32_t i = 0, oldest = all->begun; i < PYTHON_ANNOUNCEMENTS; i++) {
        struct python_announcement *slot = &all->slots[(oldest + i) % PYTHON_ANNOUNCEMENTS];
        if (!slot->pid)
            continue;
        pid_t pid = (pid_t)atomic_exchange(&slot->pid, 0);
        int64_t time_ns = slot->time_ns;
        tell(sampler,
             (struct arrival){ANNOUNCED, pid, MIN(MAX(time_ns, origin_ns), now_ns) - origin_ns,
                              slot->notice, slot->is_forked != 0});
    }
}

static void take_records(struct stack_sampler *sampler)
{
    if (sampler->outbox.waiting_bytes == 0)
        return;
    outbox_take(&sampler->outbox, &sampler->taken);
    struct cursor in = cursor_over(sampler->taken.bytes, sampler->taken.size);
    for (struct record record; in.left > 0 && record_decode(&in, &record);) {
        input_waits_take(&sampler->input_waits, &record);
        if (record.kind == RECORD_STACK_SAMPLE)
            held_samples_add(&sampler->held, &record.stack_sample);
        else
            trace_writer_add_record(sampler->intake->writer, &record);
    }
}

static void watch_operations(struct intake_watcher *watcher, const struct operation *operations,
                             size_t count)
{
    struct stack_sampler *sampler = (struct stack_sampler *)watcher;
    take_records(sampler);
    if (sampler->held.samples.count > 0)
        held_samples_match(&sampler->held, operations, count);
}

/* A later process may have the same pid, so a sender is told of again now and then. */
static void note_sender(struct stack_sampler *sampler, int64_t pid, int64_t rank, int64_t time_ns)
{
    struct sender *known = &sampler->senders[(uint64_t)pid % KNOWN_SENDERS];
    if (known->pid == pid && known->rank == rank && time_ns - known->told_ns < 60 * NS_PER_SECOND)
        return;
    *known = (struct sender){pid, rank, time_ns};
    take_announcements(sampler);
    tell(sampler, (struct arrival){SENDS_MARKS, (pid_t)pid, age_ns(sampler), .rank = rank});
}

static void watch_record(struct intake_watcher *watcher, const struct record *record)
{
    struct stack_sampler *sampler = (struct stack_sampler *)watcher;
    if (record->kind == RECORD_THREAD) {
        held_samples_add_thread(&sampler->held, (uint32_t)record->thread.id, record->thread.tid);
    } else if (record->kind == RECORD_PROCESS) {
        if (!record->process.name || !text_starts_with(record->process.name, "python"))
            return;
        take_announcements(sampler);
        tell(sampler, (struct arrival){NAMED_PYTHON, (pid_t)record->process.pid, age_ns(sampler)});
    } else if (record->kind == RECORD_MARK) {
        note_sender(sampler, record->mark.pid, record->mark.rank, record->mark.end_ns);
    } else if (record_is_job_record(record->kind)) {
        input_waits_take(&sampler->input_waits, record);
        note_sender(sampler, record->origin.pid, record->origin.rank, record->origin.time_ns);
    }
}

struct stack_sampler *stack_sampler_start(struct intake *intake,
                                          const struct shared_memory *channel, int64_t origin_ns,
                                          pid_t root)
{
    struct stack_sampler *sampler = channel->start ? calloc(1, sizeof *sampler) : NULL;
    if (!sampler) {
        intake_add_fallback(intake, "stacks", "there was no memory to sample the job's threads");
        return NULL;
    }
    sampler->watcher = (struct intake_watcher){watch_record, watch_operations};
    sampler->intake = intake;
    sampler->held.inferred.known = &intake->known;
    sampler->channel = channel->start;
    sampler->settings = (struct rounds_settings){origin_ns, root, channel->address,
                                                 &sampler->channel->last_id, &sampler->outbox};
    pthread_mutex_init(&sampler->outbox.lock, NULL);
    intake->watcher = &sampler->watcher;
    return sampler;
}

void stack_sampler_collect(struct stack_sampler *sampler)
{
    if (!sampler)
        return;
    take_announcements(sampler);
    take_records(sampler);
    held_samples_release(&sampler->held, sampler->intake, &sampler->input_waits,
                         age_ns(sampler) - HOLD_NS);
}

void stack_sampler_stop(struct stack_sampler *sampler)
{
    if (!sampler)
        return;
    if (sampler->rounds)
        rounds_stop(sampler->rounds);
    sampler->rounds = NULL;
    sampler->has_tried_rounds = true;
}

void stack_sampler_finish(struct stack_sampler *sampler)
{
    if (!sampler)
        return;
    take_records(sampler);
    held_samples_release(&sampler->held, sampler->intake, &sampler->input_waits, INT64_MAX);
    sampler->intake->watcher = NULL;
    input_waits_free(&sampler->input_waits);
    held_samples_free(&sampler->held);
    outbox_free(&sampler->outbox);
    buffer_free(&sampler->taken);
    free(sampler);
}
