/* Every file of every epoch has a sequence number from 0, its ticket. Tickets go in order to
 * reading threads (lanes) as those become free, and enter the cycle in the same order. Timing
 * decides only how early a file is opened. */
#include "tools/bench/pipeline/interleave.h"

#include "base/random.h"
#include "tools/bench/pipeline/formats.h"
#include "tools/bench/pipeline/seeds.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

#define NO_TICKET UINT64_MAX

/* A reading thread and the file that it has been given. */
struct lane {
    struct interleave *owner;
    struct stage_thread thread;
    pthread_cond_t wake;

    /* Under the owner's lock. */
    uint64_t ticket; /* NO_TICKET when the lane is free */
    uint32_t file;
    struct record_queue ready;
    bool finished; /* nothing more will join `ready` */
    bool failed;   /* and then `error` says why */
    bool wants_room;

    /* The thread's own. */
    struct input input;
    struct record_queue pending;
    struct error error;
};

/* A place in the cycle. */
struct slot {
    uint64_t ticket;
    struct lane *lane; /* which has moved on if its ticket is another */
};

struct interleave {
    const struct plan *plan;
    struct record_pool *pool;
    uint32_t file_count;

    pthread_mutex_t lock;
    pthread_cond_t arrived;
    bool cancelled;
    const struct lane *awaited; /* NULL if any lane will do */
    struct lane *lanes;
    epoch_list epochs;

    /* Handing tickets to lanes. */
    uint32_t *order; /* of the files, in the epoch of the ticket last issued */
    bool *is_open;
    uint64_t order_epoch;
    uint64_t issued;
    uint64_t allowed_epochs;
    struct lane **free_lanes;
    uint32_t free_count;

    /* Taking turns. */
    struct slot *cycle;
    uint32_t cycle_count, turn;
    uint64_t entered; /* tickets that have entered the cycle */
    uint64_t epoch;
};

static void order_files(struct interleave *interleave, uint64_t epoch)
{
    const struct plan *plan = interleave->plan;
    struct random random = seeded_for(plan->data_seed, SEED_FILE_ORDER, epoch);
    uint32_t *order = interleave->order;
    for (uint32_t i = 0; i < interleave->file_count; i++) {
        uint32_t other = plan->settings.eval ? i : (uint32_t)random_below(&random, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    interleave->order_epoch = epoch;
}

/* Gives the next tickets to the free lanes. A file is never open twice, so that what storage
 * delivers is charged to the right epoch. That holds back only tickets of an epoch to come. */
static void issue_tickets(struct interleave *interleave)
{
    while (interleave->free_count > 0) {
        uint64_t epoch = interleave->issued / interleave->file_count;
        if (epoch >= interleave->allowed_epochs || !ARRAY_EXTEND(&interleave->epochs, epoch + 1))
            return;
        if (epoch != interleave->order_epoch)
            order_files(interleave, epoch);
        uint32_t file = interleave->order[interleave->issued % interleave->file_count];
        if (interleave->is_open[file])
            return;
        interleave->is_open[file] = true;
        struct lane *lane = interleave->free_lanes[--interleave->free_count];
        lane->ticket = interleave->issued++;
        lane->file = file;
        lane->finished = false;
        pthread_cond_signal(&lane->wake);
    }
}

static void release_if_spent(struct interleave *interleave, struct lane *lane)
{
    if (!lane->finished || lane->failed || lane->ready.first)
        return;
    lane->ticket = NO_TICKET;
    interleave->is_open[lane->file] = false;
    interleave->free_lanes[interleave->free_count++] = lane;
    issue_tickets(interleave);
}

static void announce(struct lane *lane)
{
    struct interleave *owner = lane->owner;
    record_queue_splice(&lane->ready, &lane->pending);
    if (!owner->awaited || owner->awaited == lane)
        pthread_cond_signal(&owner->arrived);
}

/* Passes on what has been read, and waits while the queue is full. False once cancelled. */
static bool pass_on(void *context)
{
    struct lane *lane = context;
    struct interleave *owner = lane->owner;
    pthread_mutex_lock(&owner->lock);
    if (lane->pending.first)
        announce(lane);
    lane->wants_room = lane->ready.bytes >= owner->plan->queue_bytes;
    while (lane->wants_room && !owner->cancelled)
        stage_wait(&lane->wake, &owner->lock, &lane->thread.time.blocked_ns);
    bool cancelled = owner->cancelled;
    pthread_mutex_unlock(&owner->lock);
    return !cancelled;
}

static bool accept_record(void *context, struct record *record, struct error *error)
{
    struct lane *lane = context;
    record_queue_push(&lane->pending, record);
    /* One request of a compressed file can unpack to many times the queue. */
    if (lane->pending.bytes >= lane->owner->plan->queue_bytes && !pass_on(lane))
        return error_system(error, ECANCELED, "cannot read it");
    return true;
}

static uint64_t bytes_fetched_by_thread(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return (uint64_t)usage.ru_inblock * 512;
}

static void read_files(void *argument)
{
    struct lane *lane = argument;
    struct interleave *owner = lane->owner;
    enum { MANY_SAMPLES = 1000 };
    struct record_sink sink = {owner->pool, accept_record, lane,
                               owner->plan->shuffle_samples >= MANY_SAMPLES};
    uint64_t fetched_before = bytes_fetched_by_thread();

    pthread_mutex_lock(&owner->lock);
    while (!owner->cancelled) {
        if (lane->ticket == NO_TICKET || lane->finished) {
            stage_wait(&lane->wake, &owner->lock, &lane->thread.time.blocked_ns);
            continue;
        }
        uint32_t file = lane->file;
        pthread_mutex_unlock(&owner->lock);
        bool ok = format_read_file(owner->plan->fileset, file, &lane->input, &sink, &lane->error);
        uint64_t fetched = bytes_fetched_by_thread() - fetched_before;
        fetched_before += fetched;
        fetched += lane->input.fetched_elsewhere;
        struct epoch counts = {
            .reads = lane->input.requests,
            .bytes_read = lane->input.bytes_read,
            .storage_bytes_read = fetched,
            .page_cache_bytes = lane->input.bytes_read - MIN(fetched, lane->input.bytes_read),
        };

        pthread_mutex_lock(&owner->lock);
        epoch_add(&owner->epochs.items[lane->ticket / owner->file_count], &counts);
        lane->finished = true;
        lane->failed = !ok;
        announce(lane);
        release_if_spent(owner, lane);
    }
    pthread_mutex_unlock(&owner->lock);
}

void interleave_allow(struct interleave *interleave, uint64_t epochs)
{
    pthread_mutex_lock(&interleave->lock);
    interleave->allowed_epochs = epochs;
    issue_tickets(interleave);
    pthread_mutex_unlock(&interleave->lock);
}

static bool epoch_has_more_files(const struct interleave *interleave)
{
    return interleave->entered < (interleave->epoch + 1) * interleave->file_count;
}

static bool enter_next_file(struct interleave *interleave, struct slot *slot, struct error *error)
{
    /* There are as many lanes as slots, or more, so only a lack of memory leaves it unissued. */
    if (interleave->entered == interleave->issued)
        return error_no_memory(error);
    /* No lane has the ticket of an empty file that is done already, and any lane will show that. */
    *slot = (struct slot){interleave->entered++, interleave->lanes};
    for (uint32_t i = 1; i < interleave->plan->readers; i++)
        if (interleave->lanes[i].ticket == slot->ticket)
            slot->lane = &interleave->lanes[i];
    return true;
}

static bool replace_spent_file(struct interleave *interleave, struct error *error)
{
    struct slot *slot = &interleave->cycle[interleave->turn];
    if (epoch_has_more_files(interleave))
        return enter_next_file(interleave, slot, error);
    interleave->cycle_count--;
    memmove(slot, slot + 1, (interleave->cycle_count - interleave->turn) * sizeof *slot);
    if (interleave->turn == interleave->cycle_count)
        interleave->turn = 0;
    return true;
}

static struct record *take_from(struct interleave *interleave, struct lane *lane)
{
    struct record *record = record_queue_pop(&lane->ready);
    /* Waking a reader at half empty, not at the first free byte, saves most of the switches. */
    if (lane->wants_room && lane->ready.bytes <= interleave->plan->queue_bytes / 2) {
        lane->wants_room = false;
        pthread_cond_signal(&lane->wake);
    }
    release_if_spent(interleave, lane);
    return record;
}

static bool take_locked(struct interleave *interleave, struct record **record, int64_t *starved_ns,
                        struct error *error)
{
    const struct plan *plan = interleave->plan;
    while (interleave->cycle_count < plan->cycle_length && epoch_has_more_files(interleave))
        if (!enter_next_file(interleave, &interleave->cycle[interleave->cycle_count++], error))
            return false;

    uint32_t passed_over = 0;
    for (*record = NULL; !*record && interleave->cycle_count > 0;) {
        struct slot *slot = &interleave->cycle[interleave->turn];
        struct lane *lane = slot->lane;
        if (interleave->cancelled)
            return error_system(error, ECANCELED, "cannot read on");
        if (lane->ticket != slot->ticket) {
            passed_over = 0;
            if (!replace_spent_file(interleave, error))
                return false;
        } else if (lane->ready.first) {
            *record = take_from(interleave, lane);
            interleave->turn = (interleave->turn + 1) % interleave->cycle_count;
        } else if (lane->failed) {
            *error = lane->error;
            return false;
        } else if (plan->sloppy && ++passed_over < interleave->cycle_count) {
            interleave->turn = (interleave->turn + 1) % interleave->cycle_count;
        } else {
            passed_over = 0;
            interleave->awaited = plan->sloppy ? NULL : lane;
            stage_wait(&interleave->arrived, &interleave->lock, starved_ns);
        }
    }
    interleave->epoch += !*record;
    return true;
}

bool interleave_take(struct interleave *interleave, struct record **record, int64_t *starved_ns,
                     struct error *error)
{
    pthread_mutex_lock(&interleave->lock);
    bool ok = take_locked(interleave, record, starved_ns, error);
    pthread_mutex_unlock(&interleave->lock);
    return ok;
}

void interleave_cancel(struct interleave *interleave)
{
    pthread_mutex_lock(&interleave->lock);
    interleave->cancelled = true;
    pthread_cond_signal(&interleave->arrived);
    for (uint32_t i = 0; i < interleave->plan->readers; i++)
        pthread_cond_signal(&interleave->lanes[i].wake);
    pthread_mutex_unlock(&interleave->lock);
}

static void free_tables(struct interleave *interleave)
{
    free(interleave->lanes);
    free((void *)interleave->free_lanes);
    free(interleave->cycle);
    free(interleave->order);
    free(interleave->is_open);
    free(interleave);
}

void interleave_finish(struct interleave *interleave, struct stage_time *time, epoch_list *epochs)
{
    interleave_cancel(interleave);
    /* Until the last reader has ended, it may still wake any lane. */
    for (uint32_t i = 0; i < interleave->plan->readers; i++)
        stage_thread_join(&interleave->lanes[i].thread, time);
    for (uint32_t i = 0; i < interleave->plan->readers; i++) {
        struct lane *lane = &interleave->lanes[i];
        record_queue_give_back(&lane->ready, interleave->pool);
        input_free(&lane->input);
        pthread_cond_destroy(&lane->wake);
    }
    *epochs = interleave->epochs;
    pthread_cond_destroy(&interleave->arrived);
    pthread_mutex_destroy(&interleave->lock);
    free_tables(interleave);
}

static struct interleave *create(const struct plan *plan, struct record_pool *pool)
{
    struct interleave *interleave = malloc(sizeof *interleave);
    if (!interleave)
        return NULL;
    uint32_t file_count = fileset_count(plan->fileset);
    *interleave = (struct interleave){
        .plan = plan,
        .pool = pool,
        .file_count = file_count,
        .lanes = calloc(plan->readers, sizeof *interleave->lanes),
        .free_lanes = calloc(plan->readers, sizeof *interleave->free_lanes),
        .cycle = calloc(plan->cycle_length, sizeof *interleave->cycle),
        .order = calloc(file_count, sizeof *interleave->order),
        .is_open = calloc(file_count, sizeof *interleave->is_open),
    };
    if (!interleave->lanes || !interleave->free_lanes || !interleave->cycle || !interleave->order ||
        !interleave->is_open) {
        free_tables(interleave);
        return NULL;
    }
    pthread_mutex_init(&interleave->lock, NULL);
    pthread_cond_init(&interleave->arrived, NULL);
    order_files(interleave, 0);
    for (uint32_t i = 0; i < plan->readers; i++) {
        struct lane *lane = &interleave->lanes[i];
        lane->owner = interleave;
        lane->ticket = NO_TICKET;
        lane->input = (struct input){.request_bytes = plan->settings.read_bytes,
                                     .direct = plan->settings.direct_io,
                                     .evict = plan->settings.always_cold,
                                     .before_request = pass_on,
                                     .context = lane};
        pthread_cond_init(&lane->wake, NULL);
        interleave->free_lanes[interleave->free_count++] = lane;
    }
    return interleave;
}

struct interleave *interleave_start(const struct plan *plan, struct record_pool *pool,
                                    struct error *error)
{
    struct interleave *interleave = create(plan, pool);
    if (!interleave) {
        error_no_memory(error);
        return NULL;
    }
    for (uint32_t i = 0; i < plan->readers; i++) {
        struct lane *lane = &interleave->lanes[i];
        if (!stage_thread_start(&lane->thread, STAGE_READ, read_files, lane, error)) {
            interleave_finish(interleave, &(struct stage_time){0}, &(epoch_list){0});
            return NULL;
        }
    }
    return interleave;
}
