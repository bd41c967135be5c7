#include "capture/preload/drain.h"

#include "base/path.h"
#include "capture/intake/contents.h"

#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BATCH = 256, MOST_TEXTS = 4, PATIENT_ROUNDS = 3 };

struct block_state {
    bool is_known;
    bool is_orphaned;
    struct block_owner owner;
    uint32_t thread;
    uint32_t consumed;
    /* How many rounds an event has waited for its file's notice with no new notice arriving. */
    unsigned idle_rounds;
    uint64_t notices_when_stalled;
};

/* An event with its texts, copied to memory that the job cannot change. */
struct event_with_texts {
    struct event event;
    const char *texts[MOST_TEXTS];
    char bytes[MOST_TEXTS * PATH_MAX + MOST_TEXTS];
};

bool drain_start(struct drain *drain)
{
    drain->blocks = calloc(drain->pool.block_count, sizeof *drain->blocks);
    drain->order = calloc(drain->pool.block_count, sizeof *drain->order);
    drain->last_file = NO_FILE;
    return drain->blocks && drain->order;
}

static bool meet_owner(struct drain *drain, struct block_state *state, const struct block *block)
{
    struct block_owner *owner = &state->owner;
    *owner = block->owner;
    owner->name[sizeof owner->name - 1] = '\0';
    uint64_t *process = map_insert(&drain->processes, owner->token);
    uint64_t *thread =
        map_insert(&drain->threads, (uint64_t)owner->token << 32 | (uint32_t)owner->tid);
    if (!process || !thread)
        return false;
    if (!*process) {
        struct member *member =
            process_table_member(&drain->process_table, owner->pid, owner->is_foreign);
        if (member)
            member->token = MAX(member->token, owner->token);
        struct process_record record = {0,           owner->pid,        owner->parent_pid,
                                        owner->rank, owner->rank_count, owner->name};
        *process = intake_add_process(drain->intake, record) + 1;
    }
    if (!*thread)
        *thread = intake_add_thread(drain->intake, (uint32_t)*process - 1, owner->tid) + 1;
    state->thread = (uint32_t)*thread - 1;
    drain->met_blocks++;
    return state->is_known = true;
}

static bool has_ended(struct drain *drain, const struct block_owner *owner)
{
    if (owner->is_foreign)
        return false;
    if (syscall(SYS_tgkill, owner->pid, owner->tid, 0) != 0 && errno != EPERM)
        return true;
    const struct member *member = process_table_member(&drain->process_table, owner->pid, false);
    return member && member->token > owner->token; /* it has run another program since */
}

static int compare_blocks(const void *left, const void *right, void *context)
{
    const struct block_state *blocks = context;
    uint64_t left_sequence = blocks[*(const uint32_t *)left].owner.sequence;
    uint64_t right_sequence = blocks[*(const uint32_t *)right].owner.sequence;
    return (left_sequence > right_sequence) - (left_sequence < right_sequence);
}

/* Oldest first, which keeps each thread's events in order. A thread may claim and fill a block
 * behind the scan and another ahead of it, so blocks claimed during the scan are left for later. */
static size_t list_blocks(struct drain *drain)
{
    struct pool *pool = drain->pool.shared;
    uint64_t end_sequence = atomic_load(&pool->last_sequence);
    size_t count = 0;
    for (uint32_t word = 0; word * 64 < drain->pool.offered_count; word++) {
        for (uint64_t bits = atomic_load(&pool->claimed[word]); bits; bits &= bits - 1) {
            uint32_t index = word * 64 + (uint32_t)__builtin_ctzll(bits);
            if (index >= drain->pool.offered_count)
                break;
            struct block_state *state = &drain->blocks[index];
            const struct block *block = &pool->blocks[index];
            if (state->is_known ||
                (atomic_load(&block->published) > 0 && block->owner.sequence < end_sequence &&
                 meet_owner(drain, state, block)))
                drain->order[count++] = index;
        }
    }
    qsort_r(drain->order, count, sizeof *drain->order, compare_blocks, drain->blocks);
    return count;
}

static void copy_texts(struct event_with_texts *copy, const struct event *slot, size_t size)
{
    size = MIN(size, sizeof copy->bytes - MOST_TEXTS);
    memcpy(copy->bytes, slot + 1, size);
    memset(copy->bytes + size, 0, MOST_TEXTS);
    copy->texts[0] = copy->bytes;
    for (size_t i = 1; i < MOST_TEXTS; i++)
        copy->texts[i] = copy->texts[i - 1] + strlen(copy->texts[i - 1]) + 1;
}

static void take_file_notice(struct drain *drain, const struct event_with_texts *notice)
{
    const struct event *event = &notice->event;
    struct open_file opened = {notice->texts[2],  notice->texts[0],
                               notice->texts[1],  event->call == NOTICE_DIRECTORY,
                               event->size_bytes, event->device};
    uint32_t file = intake_open_file(drain->intake, &opened);
    uint64_t *slot = map_insert(&drain->files, event->key);
    if (slot)
        *slot = file;
    drain->file_notices++;
    _Atomic uint64_t *unwanted = &drain->pool.shared->unwanted[pool_unwanted_index(event->key)];
    if (file != NO_FILE && !intake_takes(drain->intake, file)) {
        atomic_store_explicit(unwanted, event->key, memory_order_relaxed);
        return;
    }
    if (atomic_load_explicit(unwanted, memory_order_relaxed) == event->key)
        atomic_store_explicit(unwanted, 0, memory_order_relaxed);
    if (slot && file != NO_FILE && event->flags & KEY_IS_LASTING)
        pool_add_known(&drain->pool, event->key);
}

void drain_note_io_uring(struct drain *drain)
{
    if (!drain->saw_io_uring)
        intake_add_gap(drain->intake, GAP_ASYNC_IO, 0, "io_uring");
    drain->saw_io_uring = true;
}

static void take_program_notice(struct drain *drain, const struct block_owner *owner,
                                const struct event_with_texts *notice)
{
    const struct event *event = &notice->event;
    int32_t pid = event->call == NOTICE_STARTING ? (int32_t)event->result : owner->pid;
    struct member *member = process_table_member(&drain->process_table, pid, owner->is_foreign);
    if (!member)
        return;
    if (event->call == NOTICE_ATTACHED) {
        member->attached_ticks = MAX(member->attached_ticks, event->start_ticks);
    } else if (event->call == NOTICE_START_FAILED) {
        process_table_note_failed_start(member);
    } else if (event->call == NOTICE_STARTING) {
        char path[PATH_JOINED_MAX];
        path_join(notice->texts[0], notice->texts[1], path);
        process_table_note_start(&drain->process_table, member, event->start_ticks,
                                 notice->texts[0][0] ? path : notice->texts[1]);
    }
}

static void take_counts_notice(struct drain *drain, const struct block_owner *owner,
                               const struct event_with_texts *notice, size_t size)
{
    const struct event *event = &notice->event;
    struct member *member =
        process_table_member(&drain->process_table, (int32_t)event->result, owner->is_foreign);
    if (!member || size != sizeof(struct process_counts))
        return;
    struct timed_counts *slot =
        event->call == NOTICE_COUNTS_AT_EXEC ? &member->at_exec : &member->at_end;
    if (event->start_ticks >= slot->ticks) {
        slot->ticks = event->start_ticks;
        memcpy(&slot->counts, notice->bytes, size);
    }
}

static uint32_t socket_of(struct drain *drain, const struct event_with_texts *copy, size_t size)
{
    struct socket_ends ends;
    if (size != sizeof ends)
        return NO_FILE;
    memcpy(&ends, copy->bytes, sizeof ends);
    return intake_socket(drain->intake, &ends);
}

static uint32_t process_of(struct drain *drain, const struct block_owner *owner,
                           const struct event_with_texts *copy)
{
    if (copy->event.call == CALL_EXEC)
        return intake_program(drain->intake, copy->texts[0][0] ? copy->texts[0] : owner->name);
    return intake_process(drain->intake,
                          copy->event.call == CALL_EXIT ? owner->pid : copy->event.result);
}

static void take_content_notice(struct drain *drain, const struct event_with_texts *copy,
                                size_t size)
{
    struct content_notice notice;
    if (size < sizeof notice.sketch || size > sizeof notice ||
        drain->intake->content < CONTENT_SIMILAR)
        return;
    memcpy(&notice, copy->bytes, size);
    intake_add_content(drain->intake, copy->event.fingerprint, &notice.sketch, notice.start,
                       size - sizeof notice.sketch);
}

/* Takes a notice, or finds the files of an operation that has paths. True for an operation. */
static __attribute__((noinline)) bool take_texts(struct drain *drain,
                                                 const struct block_owner *owner,
                                                 const struct event *slot, size_t text_bytes,
                                                 struct operation *operation)
{
    struct event_with_texts copy;
    copy.event = *slot;
    copy_texts(&copy, slot, text_bytes);
    uint8_t layer = CALL_KINDS[copy.event.call].layer;
    if (!layer_has_files(layer)) {
        operation->file = layer == LAYER_SOCKET ? socket_of(drain, &copy, text_bytes)
                                                : process_of(drain, owner, &copy);
        return true;
    }
    if (copy.event.call < NOTICE_FILE) {
        operation->file = intake_named_file(drain->intake, copy.texts[0], copy.texts[1]);
        if (copy.event.call == CALL_RENAME)
            operation->target = intake_named_file(drain->intake, copy.texts[2], copy.texts[3]);
        return true;
    }
    if (copy.event.call == NOTICE_FILE || copy.event.call == NOTICE_DIRECTORY)
        take_file_notice(drain, &copy);
    else if (copy.event.call == NOTICE_CONTENT)
        take_content_notice(drain, &copy, text_bytes);
    else if (copy.event.call == NOTICE_COUNTS_AT_EXEC || copy.event.call == NOTICE_COUNTS_AT_END)
        take_counts_notice(drain, owner, &copy, text_bytes);
    else if (copy.event.call == NOTICE_IO_URING)
        drain_note_io_uring(drain);
    else if (copy.event.call == NOTICE_WATCHED_RING)
        map_insert(&drain->process_table.watched_rings, (uint64_t)copy.event.result);
    else if (copy.event.call == NOTICE_LINUX_AIO)
        intake_add_gap(drain->intake, GAP_ASYNC_IO, 0, "Linux AIO");
    else
        take_program_notice(drain, owner, &copy);
    return false;
}

/* False if the file's notice is in a block that has not been read yet. If it never comes, the job
 * overwrote the pool, and the event is dropped. */
static inline bool find_file(struct drain *drain, struct block_state *state, uint64_t key,
                             uint32_t *file)
{
    if (key != drain->last_key) {
        const uint64_t *found = map_find(&drain->files, key);
        if (!found) {
            bool idle = state->notices_when_stalled == drain->file_notices;
            state->idle_rounds = idle ? state->idle_rounds + 1 : 1;
            state->notices_when_stalled = drain->file_notices;
            *file = NO_FILE;
            return state->idle_rounds > PATIENT_ROUNDS;
        }
        drain->last_key = key;
        drain->last_file = (uint32_t)*found;
    }
    state->idle_rounds = 0;
    *file = drain->last_file;
    return true;
}

static inline void convert(const struct tick_clock *clock, const struct event *event,
                           struct operation *operation)
{
    operation->call = event->call;
    operation->op = CALL_KINDS[operation->call].op;
    operation->layer = CALL_KINDS[operation->call].layer;
    operation->flags = event->flags & OPERATION_FINGERPRINTED;
    operation->start_ns = tick_clock_ns(clock, event->start_ticks);
    operation->end_ns = MAX(tick_clock_ns(clock, event->end_ticks), operation->start_ns);
    operation->offset = event->offset;
    operation->bytes_asked = event->bytes_asked;
    operation->result = event->result;
    operation->fingerprint = event->fingerprint;
    operation->detail = operation_transfers(operation) ? 0 : (uint32_t)event->detail;
    operation->storage_bytes = (uint64_t)event->storage_sectors * 512;
}

/* False if it stalled. */
static bool read_block(struct drain *drain, struct block_state *state, const struct block *block)
{
    uint32_t published = atomic_load_explicit(&block->published, memory_order_acquire);
    published = MIN(published, BLOCK_SLOTS);
    const struct tick_clock clock = drain->clock;
    struct operation batch[BATCH];
    size_t count = 0;
    uint32_t at = state->consumed;
    while (at < published) {
        const struct event *event = &block->slots[at];
        struct operation *operation = &batch[count];
        size_t text_bytes = MIN(event->text_bytes, (published - at - 1) * sizeof *event);
        operation->target = NO_FILE;
        bool is_operation = true;
        if (event->call == NOTICE_CONTENT && event->key) {
            /* Nothing of a file that the filter rejects may reach the trace. */
            if (!find_file(drain, state, event->key, &operation->file))
                break;
            is_operation = operation->file != NO_FILE &&
                           intake_takes(drain->intake, operation->file) &&
                           take_texts(drain, &state->owner, event, text_bytes, operation);
        } else if (event->call == NOTICE_THREAD_COUNTS) {
            /* The calls before it must be counted first. */
            intake_add_operations(drain->intake, batch, count);
            count = 0;
            intake_note_counts(drain->intake, state->thread, event->offset, event->result);
            is_operation = false;
        } else if (text_bytes > 0 || event->call >= NOTICE_FILE) {
            is_operation = take_texts(drain, &state->owner, event, text_bytes, operation);
        } else if (!find_file(drain, state, event->key, &operation->file)) {
            break;
        }
        at += event_slots(text_bytes);
        if (!is_operation)
            continue;
        operation->thread = state->thread;
        convert(&clock, event, operation);
        if (++count == BATCH) {
            intake_add_operations(drain->intake, batch, count);
            count = 0;
        }
    }
    if (count > 0)
        intake_add_operations(drain->intake, batch, count);
    state->consumed = at;
    return at >= published;
}

/* False if any block stalled. */
static bool read_blocks(struct drain *drain, bool sweep)
{
    enum { BLOCKS_PER_ANNOUNCEMENT = 64 };
    bool all_read = true;
    size_t freed = 0;
    size_t count = list_blocks(drain);
    for (size_t i = 0; i < count; i++) {
        uint32_t index = drain->order[i];
        struct block_state *state = &drain->blocks[index];
        const struct block *block = &drain->pool.shared->blocks[index];
        /* This comes before the reading, so that nothing can be published after it. */
        state->is_orphaned |=
            atomic_load(&block->sealed) || (sweep && has_ended(drain, &state->owner));
        if (!read_block(drain, state, block)) {
            all_read = false;
        } else if (state->is_orphaned) {
            *state = (struct block_state){0};
            pool_free_block(&drain->pool, index);
            if (++freed % BLOCKS_PER_ANNOUNCEMENT == 0)
                pool_announce_progress(&drain->pool);
        }
    }
    if (freed % BLOCKS_PER_ANNOUNCEMENT != 0)
        pool_announce_progress(&drain->pool);
    return all_read;
}

void drain_all(struct drain *drain, bool sweep)
{
    tick_clock_update(&drain->clock);
    while (!read_blocks(drain, sweep))
        sweep = false;
    uint64_t dropped = 0;
    for (size_t i = 0; i < POOL_STRIPES; i++)
        dropped += atomic_load(&drain->pool.shared->stripes[i].dropped_events);
    drain->intake->lost_events += dropped - drain->dropped_events;
    drain->dropped_events = dropped;
    intake_advance(drain->intake, drain->clock.anchor_ns);
}

void drain_free(struct drain *drain)
{
    pool_destroy(&drain->pool);
    process_table_free(&drain->process_table);
    free(drain->blocks);
    free(drain->order);
    map_free(&drain->files);
    map_free(&drain->processes);
    map_free(&drain->threads);
}
