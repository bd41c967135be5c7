#include "capture/watch/status_maker.h"

#include "analysis/account/part_words.h"
#include "base/clock.h"

#include <stdio.h>

#define POINT_INTERVAL_NS (60 * NS_PER_SECOND / MINUTE_POINTS)

enum { PAUSE_PER_LOOP_COST = 500, PAUSE_PER_ACCOUNTS_COST = 1000, MOST_PARTS = 6 };
enum { STEPS, WAIT };
enum { READ, MEASURED, FETCHED, RECEIVED };

_Static_assert(PART_KINDS == COUNT_OF((struct status_figures){0}.kind_ns),
               "a status has each kind");

struct trainer_figures {
    int64_t pid, rank;
    bool is_current; /* it is in the latest run */
    struct process_figures figures;
    struct minute_history history;
};

/* Gives how far the totals have come in the last minute, or since `start_ns`. */
static struct minute_point last_minute(struct minute_history *history, struct minute_point now,
                                       int64_t start_ns)
{
    if (history->count == 0)
        history->points[history->count++] = (struct minute_point){start_ns};
    if (now.time_ns - history->points[(history->count - 1) % MINUTE_POINTS].time_ns >=
        POINT_INTERVAL_NS)
        history->points[history->count++ % MINUTE_POINTS] = now;
    const struct minute_point *then =
        &history->points[history->count < MINUTE_POINTS ? 0 : history->count % MINUTE_POINTS];
    now.time_ns -= then->time_ns;
    for (size_t i = 0; i < COUNT_OF(now.totals); i++)
        now.totals[i] = now.totals[i] < 0 || then->totals[i] < 0
                            ? NOT_KNOWN
                            : MAX(now.totals[i] - then->totals[i], 0);
    return now;
}

static void take_trainers(struct status_maker *maker, const struct loop *loop)
{
    for (size_t i = 0; i < maker->trainers.count; i++)
        maker->trainers.items[i].is_current = false;
    for (size_t i = 0; i < loop->loaders.count; i++) {
        const struct loop_loader *loader = &loop->loaders.items[i];
        if (!loader->is_training || loader->run + 1 != loop->runs.count)
            continue;
        size_t at = 0;
        while (at < maker->trainers.count && maker->trainers.items[at].pid != loader->pid)
            at++;
        if (!ARRAY_EXTEND(&maker->trainers, at + 1))
            return;
        struct trainer_figures *trainer = &maker->trainers.items[at];
        *trainer = (struct trainer_figures){loader->pid, loader->rank, true, loader->process,
                                            trainer->history};
    }
    for (size_t i = maker->trainers.count; i-- > 0;)
        if (!maker->trainers.items[i].is_current)
            maker->trainers.items[i] = maker->trainers.items[--maker->trainers.count];
}

static void take_figures(struct status_maker *maker, int64_t now_ns)
{
    struct job_sums *sums = maker->job->sums;
    int64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    struct loop loop;
    bool ok = loop_builder_snapshot(sums->loop, &sums->catalog, &loop);
    if (ok)
        take_trainers(maker, &loop);
    int64_t between_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    maker->next_loop_ns = now_ns + PAUSE_PER_LOOP_COST * (between_ns - before_ns);
    if (ok && now_ns >= maker->next_accounts_ns) {
        for (enum status_span span = 0; span < STATUS_SPANS; span++) {
            account_free(&maker->accounts[span]);
            if (!wait_sums_account(&sums->waits, &loop, span, now_ns, &maker->accounts[span]))
                maker->accounts[span].parts.count = 0;
        }
        maker->next_accounts_ns =
            now_ns +
            PAUSE_PER_ACCOUNTS_COST * (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - between_ns);
    }
    loop_free(&loop);
}

static int64_t open_wait_ns(const struct job_process *process, int64_t now_ns)
{
    bool waits = process && process->wait_tid && process->wait_tid == process->loop_tid;
    return waits ? MAX(now_ns - process->wait_since_ns, 0) : 0;
}

static void fill_figures(struct status_trainer_record *row, struct trainer_figures *trainer,
                         const struct job_process *process, int64_t now_ns)
{
    const struct process_figures *figures = &trainer->figures;
    int64_t open_ns = open_wait_ns(process, now_ns);
    bool has_ended = !process || process->ending.time_ns;
    int64_t end_ns =
        has_ended && figures->span_ns >= 0 ? figures->start_ns + figures->span_ns : now_ns;
    row->steps[SPAN_RUN] = figures->steps;
    bool is_in_loop = !has_ended && (open_ns > 0 || process->open_passes > 0);
    row->length_ns[SPAN_RUN] =
        is_in_loop && figures->span_ns >= 0 ? now_ns - figures->start_ns : figures->span_ns;
    row->wait_ns[SPAN_RUN] = figures->wait_ns < 0 ? NOT_KNOWN : figures->wait_ns + open_ns;
    struct minute_point minute = last_minute(
        &trainer->history, (struct minute_point){end_ns, {figures->steps, row->wait_ns[SPAN_RUN]}},
        figures->start_ns);
    row->length_ns[SPAN_MINUTE] = MAX(minute.time_ns, 0);
    row->steps[SPAN_MINUTE] = minute.totals[STEPS];
    row->wait_ns[SPAN_MINUTE] = MIN(minute.totals[WAIT], row->length_ns[SPAN_MINUTE]);
}

static void put_workers(struct job_threads *job, int64_t pid, struct buffer *out)
{
    for (size_t i = 0; i < job->threads.count; i++) {
        const struct watched_thread *thread = &job->threads.items[i];
        if (!job_threads_works_for(job, thread, pid))
            continue;
        struct thread_view view = thread_view_of(job, thread);
        bool is_idle = thread_is_idle(&view);
        record_encode(
            &(struct record){RECORD_STATUS_WORKER,
                             .status_worker = {thread->pid, thread->tid, thread->worker_number,
                                               thread->batches, is_idle ? "idle" : view.doing,
                                               is_idle ? "" : view.site}},
            out);
    }
}

/* `row` has the process's figures. */
static void put_trainer(struct status_maker *maker, struct status_trainer_record row,
                        int64_t now_ns, struct buffer *out)
{
    const struct job_process *process = job_threads_process(maker->job, row.pid);
    const struct process_health *health = health_of(maker->health, row.pid);
    bool has_ended = !process || process->ending.time_ns;
    struct thread_view view = thread_view_of(
        maker->job, has_ended ? NULL : job_threads_find(maker->job, process->loop_tid));
    bool is_on_loader = open_wait_ns(process, now_ns) > 0 && !view.is_in_own_code;
    row.since_batch_ns = process ? MAX(now_ns - process->last_step_ns, 0) : NOT_KNOWN;
    row.doing = has_ended                                              ? "ended"
                : is_on_loader                                         ? "waiting for a batch"
                : health && health->words.cause == STALL_IN_COLLECTIVE ? "in a collective"
                                                                       : view.doing;
    row.site = is_on_loader ? "" : view.site;
    row.state = has_ended ? TRAINER_HAS_ENDED : health ? health->state : TRAINER_GOES_ON;
    row.cause = health ? health->words.cause : 0;
    row.stall = health ? health->words.description : "";
    row.stall_site = health ? health->words.site : "";
    record_encode(&(struct record){RECORD_STATUS_TRAINER, .status_trainer = row}, out);
    put_workers(maker->job, row.pid, out);
}

static void add_mean(int64_t *mean, int64_t value, size_t count)
{
    *mean = *mean < 0 || value < 0 ? NOT_KNOWN : *mean + value / (int64_t)count;
}

/* The waits that have not ended. Samples are shared among the parts only when a wait is over. */
struct open_waits_part {
    int64_t ns, longest_ns; /* the first is a mean over the trainers */
    enum part_kind kind;
    struct thread_view view; /* of the thread that has been in one place all through the longest */
};

static void add_open_wait(struct open_waits_part *open, struct status_maker *maker,
                          const struct job_process *process, int64_t now_ns)
{
    int64_t ns = open_wait_ns(process, now_ns);
    if (ns < NS_PER_SECOND)
        return;
    open->ns += ns / (int64_t)maker->trainers.count;
    if (ns <= open->longest_ns)
        return;
    const struct watched_thread *thread = stall_find_thread(maker->job, process);
    bool is_still = thread && now_ns - thread->unchanged_since_ns >= ns - ns / 10;
    open->longest_ns = ns;
    open->view = thread_view_of(maker->job, is_still ? thread : NULL);
    open->kind = is_still ? part_kind_of_activity(thread->activity) : PART_UNEXPLAINED;
}

static void put_trainers(struct status_maker *maker, struct status_record *status,
                         struct open_waits_part *open, struct buffer *out)
{
    size_t count = maker->trainers.count;
    for (size_t i = 0; i < count; i++) {
        struct trainer_figures *trainer = &maker->trainers.items[i];
        const struct job_process *process = job_threads_process(maker->job, trainer->pid);
        struct status_trainer_record row = {trainer->pid, trainer->rank};
        fill_figures(&row, trainer, process, status->age_ns);
        add_open_wait(open, maker, process, status->age_ns);
        for (enum status_span span = 0; span < STATUS_SPANS; span++) {
            struct status_figures *figures = &status->figures[span];
            figures->steps = MAX(figures->steps, row.steps[span]);
            add_mean(&figures->length_ns, row.length_ns[span], count);
            add_mean(&figures->wait_ns, row.wait_ns[span], count);
        }
        put_trainer(maker, row, status->age_ns, out);
    }
    /* One that waits for its very first batch has no figures yet. */
    for (size_t i = 0; i < maker->health->list.count; i++) {
        const struct job_process *process =
            job_threads_process(maker->job, maker->health->list.items[i].pid);
        bool is_listed = !process || process->ending.time_ns;
        for (size_t j = 0; !is_listed && j < count; j++)
            is_listed = maker->trainers.items[j].pid == process->pid;
        if (!is_listed)
            put_trainer(maker,
                        (struct status_trainer_record){process->pid,
                                                       process->rank,
                                                       {NOT_KNOWN, NOT_KNOWN},
                                                       {NOT_KNOWN, NOT_KNOWN},
                                                       {NOT_KNOWN, NOT_KNOWN}},
                        status->age_ns, out);
    }
}

static void put_part(struct status_figures *figures, struct status_part_record part,
                     struct buffer *out)
{
    if (part.kind >= 0)
        figures->kind_ns[part.kind] += part.ns;
    if (out && part.ns > 0)
        record_encode(&(struct record){RECORD_STATUS_PART, .status_part = part}, out);
}

/* Samples come a little late, so the parts of the waits so far stand for the very last ones too. A
 * wait that has gone on for long is not like those. */
static void put_parts(const struct account *account, enum status_span span,
                      const struct open_waits_part *open, struct status_figures *figures,
                      struct buffer *out)
{
    if (figures->wait_ns < 0)
        return;
    double all_ns = 0;
    for (size_t i = 0; i < account->parts.count; i++)
        all_ns += (double)account->parts.items[i].ns;
    int64_t open_ns = MIN(open->ns, figures->wait_ns);
    const char *doing = open->view.is_known ? open->view.doing : "in a wait that has not ended";
    put_part(figures,
             (struct status_part_record){span, open->kind, open_ns, "", open->view.site, doing},
             out);
    put_part(figures,
             (struct status_part_record){span, PART_UNEXPLAINED,
                                         all_ns > 0 ? 0 : figures->wait_ns - open_ns, "", "",
                                         "not split yet"},
             out);
    int64_t rest_ns = 0;
    for (size_t i = 0; i < account->parts.count; i++) {
        const struct wait_part *part = &account->parts.items[i];
        int64_t ns = (int64_t)((double)part->ns / all_ns * (double)(figures->wait_ns - open_ns));
        char label[256];
        snprintf(label, sizeof label, "%s%s", part->is_evaluation ? "evaluation: " : "",
                 part_label(part).text);
        put_part(
            figures,
            (struct status_part_record){span, part->kind, ns, part->function, part->site, label},
            i < MOST_PARTS ? out : NULL);
        rest_ns += i < MOST_PARTS ? 0 : ns;
    }
    put_part(figures,
             (struct status_part_record){span, NOT_KNOWN, rest_ns, "", "", "smaller parts"}, out);
}

static void fill_bytes(struct status_figures *figures, struct minute_point bytes)
{
    bool is_measured = bytes.totals[MEASURED] == bytes.totals[READ];
    figures->bytes_ns = bytes.time_ns;
    figures->bytes_read = bytes.totals[READ];
    figures->storage_bytes = is_measured ? bytes.totals[FETCHED] : NOT_KNOWN;
    figures->cached_bytes =
        is_measured ? MAX(bytes.totals[READ] - bytes.totals[FETCHED], 0) : NOT_KNOWN;
    figures->network_bytes = bytes.totals[RECEIVED];
}

void status_make(struct status_maker *maker, int64_t now_ns, bool has_ended, struct buffer *records)
{
    if (has_ended) {
        ledger_settle(&maker->job->sums->waits.ledger);
        maker->next_accounts_ns = maker->next_loop_ns = 0;
    }
    if (now_ns >= maker->next_loop_ns && !maker->job->sums->summariser.failed)
        take_figures(maker, now_ns);
    struct record head = {RECORD_STATUS,
                          .status = {clock_read_ns(CLOCK_REALTIME), now_ns, has_ended, maker->rank,
                                     (int64_t)maker->trainers.count, .host = maker->host}};
    struct status_figures *figures = head.status.figures;
    const struct byte_totals *totals = &maker->job->sums->calls.totals;
    const struct minute_point bytes = {now_ns,
                                       {(int64_t)totals->read, (int64_t)totals->measured,
                                        (int64_t)totals->fetched, (int64_t)totals->received}};
    fill_bytes(&figures[SPAN_RUN], bytes);
    fill_bytes(&figures[SPAN_MINUTE], last_minute(&maker->bytes, bytes, 0));
    figures[SPAN_MINUTE].steps = figures[SPAN_RUN].steps = NOT_KNOWN;
    struct buffer details = {0};
    struct open_waits_part open = {0};
    put_trainers(maker, &head.status, &open, &details);
    for (enum status_span span = 0; span < STATUS_SPANS; span++)
        put_parts(&maker->accounts[span], span, &open, &figures[span], &details);
    records->size = 0;
    record_encode(&head, records);
    buffer_put(records, details.bytes, details.failed ? 0 : details.size);
    buffer_free(&details);
}

void status_maker_free(struct status_maker *maker)
{
    ARRAY_FREE(&maker->trainers);
    for (enum status_span span = 0; span < STATUS_SPANS; span++)
        account_free(&maker->accounts[span]);
}
