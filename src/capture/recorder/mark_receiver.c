#include "capture/recorder/mark_receiver.h"

#include "base/clock.h"
#include "base/units.h"
#include "capture/intake/preloading.h"
#include "capture/recorder/http_requests.h"
#include "capture/recorder/unended_waits.h"
#include "marks/channel.h"
#include "system/install.h"
#include "system/process.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* Allocating all the cells takes milliseconds, which a job that sends no record is spared. */
enum { FIRST_CELL_WORDS = 32 };

struct mark_receiver_entry {
    uint64_t sequence;
    uint32_t slot; /* or a record's first cell */
    bool is_record;
};

static void warn_of(struct mark_receiver *receiver, const char *consequence,
                    const struct error *error)
{
    char text[sizeof error->message + 64];
    snprintf(text, sizeof text, "%s: %s", consequence, error->message);
    intake_add_setting(receiver->intake, "warning", text);
}

static bool find_probe(struct mark_receiver *receiver, struct error *error)
{
    if (!install_find("", receiver->parts, error) ||
        !install_find("python/feedscope", receiver->package, error) ||
        !preloading_find("libfeedscope-probe.so", &receiver->memory, receiver->loader,
                         &receiver->loader_descriptor, error)) {
        receiver->package[0] = '\0';
        return false;
    }
    receiver->intake->own_directory = receiver->parts;
    return true;
}

static size_t channel_bytes(uint32_t cell_words)
{
    return sizeof(struct channel) + (size_t)cell_words * 64 * sizeof(struct channel_cell);
}

/* Where there is little room, as under `ulimit -f`, fewer cells are better than no marks. */
static bool create_channel(struct mark_receiver *receiver, struct error *error)
{
    for (uint32_t words = CHANNEL_CELL_WORDS; words * 64 >= CHANNEL_MOST_RECORD_CELLS; words /= 2) {
        receiver->most_cell_words = words;
        receiver->cell_words = MIN(words, FIRST_CELL_WORDS);
        if (shared_memory_create(&receiver->memory, channel_bytes(words),
                                 channel_bytes(receiver->cell_words), error))
            return true;
    }
    return false;
}

static void add_cells(struct mark_receiver *receiver)
{
    if (receiver->cell_words == receiver->most_cell_words)
        return;
    if (!shared_memory_allocate_all(&receiver->memory))
        receiver->most_cell_words = receiver->cell_words;
    struct channel *channel = receiver->memory.start;
    channel->cell_words = receiver->cell_words = receiver->most_cell_words;
}

void mark_receiver_open(struct mark_receiver *receiver, struct intake *intake, int64_t origin_ns,
                        bool loads_probe)
{
    *receiver =
        (struct mark_receiver){.intake = intake, .origin_ns = origin_ns, .loader_descriptor = -1};
    struct error error;
    receiver->entries = calloc(CHANNEL_SLOTS + CHANNEL_CELLS, sizeof *receiver->entries);
    if (!(receiver->entries || error_no_memory(&error)) || !create_channel(receiver, &error)) {
        warn_of(receiver, "steps and waits were not recorded", &error);
        return;
    }
    struct channel *channel = receiver->memory.start;
    receiver->pid_namespace = process_own_pid_namespace();
    channel->version = CHANNEL_VERSION;
    channel->cell_words = receiver->cell_words;
    bool has_library = install_find("../libfeedscope-marks.so.0", receiver->library, &error);
    if (!has_library)
        receiver->library[0] = '\0';
    if (loads_probe && !(has_library && find_probe(receiver, &error)))
        warn_of(receiver, "the probe was not loaded", &error);
}

void mark_receiver_set_options(struct mark_receiver *receiver, uint32_t options)
{
    struct channel *channel = receiver->memory.start;
    if (channel)
        channel->probe_options = options;
}

bool mark_receiver_enter(const struct mark_receiver *receiver, bool preloads)
{
    /* An empty value stops the job from inheriting an outer recorder's address. */
    const char *address = receiver->memory.start ? receiver->memory.address : "";
    return setenv(CHANNEL_VARIABLE, address, true) == 0 &&
           setenv(CHANNEL_LIBRARY_VARIABLE, receiver->library, true) == 0 &&
           setenv(PROBE_VARIABLE, receiver->package, true) == 0 &&
           (!preloads || !receiver->package[0] || preloading_enter(receiver->loader));
}

static void clear_bit(_Atomic uint64_t *words, uint32_t index)
{
    words[index / 64] &= ~(UINT64_C(1) << index % 64);
}

static struct record record_of(const struct mark_record *mark, uint32_t order_count)
{
    struct record_origin origin = {mark->start_ns, mark->pid, mark->tid, mark->rank};
    if (mark->kind == MARK_STEP)
        return (struct record){RECORD_BATCH,
                               .batch = {origin, mark->loader, mark->end_ns, mark->value}};
    if (mark->kind == MARK_ORDER)
        return (struct record){RECORD_ORDER,
                               .order = {origin, mark->loader, mark->value, order_count}};
    if (mark->kind == MARK_UPDATE || mark->kind == MARK_TENTATIVE_UPDATE)
        return (struct record){RECORD_UPDATE, .update = {origin, mark->loader, mark->value,
                                                         mark->kind == MARK_TENTATIVE_UPDATE}};
    return (struct record){RECORD_MARK, .mark = *mark};
}

static void add_mark(struct mark_receiver *receiver, const struct channel_slot *slot,
                     const char *name, const char *text, int64_t now_ns)
{
    int64_t start_ns = MIN(MAX(slot->start_ns, receiver->origin_ns), now_ns);
    int64_t end_ns = MIN(MAX(slot->end_ns, start_ns), now_ns);
    struct mark_record mark = {
        .kind = slot->kind,
        .start_ns = start_ns - receiver->origin_ns,
        .end_ns = end_ns - receiver->origin_ns,
        .pid = slot->pid,
        .tid = slot->tid,
        .rank = slot->rank,
        .loader = slot->loader,
        .value = slot->value,
        .name = name,
        .text = text,
    };
    struct record record = record_of(&mark, slot->order_count);
    intake_add_timed_record(receiver->intake, &record);
}

/* The job can write anything into the channel, so what is used is a copy, and is bounded. */
static void take_mark(struct mark_receiver *receiver, uint32_t index, int64_t now_ns)
{
    struct channel *channel = receiver->memory.start;
    struct channel_slot slot = channel->slots[index];
    struct channel_setting setting;
    setting.name[0] = setting.text[0] = '\0';
    if (index < CHANNEL_SETTING_SLOTS) {
        setting = channel->settings[index];
        setting.name[sizeof setting.name - 1] = setting.text[sizeof setting.text - 1] = '\0';
    }
    add_mark(receiver, &slot, setting.name, setting.text, now_ns);
    clear_bit(channel->ready, index);
    clear_bit(channel->claimed, index);
}

static struct channel_record header_in(const struct channel *channel, uint32_t cell)
{
    struct channel_record header;
    memcpy(&header, channel->cells[cell].bytes, sizeof header);
    return header;
}

/* A record that is not a job record, or that lacks its kind's fields, is counted as dropped. */
static void take_record(struct mark_receiver *receiver, uint32_t cell, int64_t now_ns)
{
    struct channel *channel = receiver->memory.start;
    add_cells(receiver);
    struct channel_record header = header_in(channel, cell);
    uint8_t bytes[CHANNEL_MOST_RECORD_CELLS * CHANNEL_CELL_BYTES];
    size_t wanted = MIN(MAX(header.size_bytes, sizeof header), sizeof bytes), copied = 0;
    clear_bit(channel->ready_cells, cell);
    for (; copied < wanted && cell / 64 < receiver->cell_words; copied += CHANNEL_CELL_BYTES) {
        memcpy(bytes + copied, channel->cells[cell].bytes, CHANNEL_CELL_BYTES);
        uint32_t next = channel->cells[cell].next;
        clear_bit(channel->claimed_cells, cell);
        cell = next;
    }
    struct record record;
    if (copied < wanted || header.size_bytes != wanted ||
        !record_from_job(&record, (uint64_t)header.kind, header.number_count,
                         cursor_over(bytes + sizeof header, wanted - sizeof header))) {
        channel->dropped++;
        return;
    }
    int64_t time_ns = MIN(MAX(header.time_ns, receiver->origin_ns), now_ns);
    record.origin =
        (struct record_origin){time_ns - receiver->origin_ns, header.pid, header.tid, header.rank};
    if (record.kind == RECORD_HTTP_REQUEST)
        http_request_add(receiver->intake, &record.http_request);
    else
        intake_add_timed_record(receiver->intake, &record);
}

static int compare_entries(const void *left, const void *right)
{
    const struct mark_receiver_entry *a = left;
    const struct mark_receiver_entry *b = right;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static void collect(struct mark_receiver *receiver, bool job_has_ended)
{
    struct channel *channel = receiver->memory.start;
    if (!channel)
        return;
    /* These are found first, so that the last marks of their processes are stored before them. */
    struct channel_slot ends[CHANNEL_WAITS];
    size_t end_count = unended_waits_take(channel, receiver->pid_namespace, job_has_ended, ends);
    /* Newer marks are left for the next call: the scan may have missed an earlier mark of the same
     * thread. */
    uint64_t end_sequence = channel->next_sequence;
    size_t count = 0;
    for (uint32_t word = 0; word < CHANNEL_WORDS; word++) {
        for (uint64_t bits = channel->ready[word]; bits; bits &= bits - 1) {
            uint32_t slot = word * 64 + (uint32_t)__builtin_ctzll(bits);
            uint64_t sequence = channel->slots[slot].sequence;
            if (sequence < end_sequence)
                receiver->entries[count++] = (struct mark_receiver_entry){sequence, slot};
        }
    }
    for (uint32_t word = 0; word < receiver->cell_words; word++) {
        for (uint64_t bits = channel->ready_cells[word]; bits; bits &= bits - 1) {
            uint32_t cell = word * 64 + (uint32_t)__builtin_ctzll(bits);
            uint64_t sequence = header_in(channel, cell).sequence;
            if (sequence < end_sequence)
                receiver->entries[count++] = (struct mark_receiver_entry){sequence, cell, true};
        }
    }
    qsort(receiver->entries, count, sizeof *receiver->entries, compare_entries);
    int64_t now_ns = clock_monotonic_ns();
    for (size_t i = 0; i < count; i++) {
        const struct mark_receiver_entry *entry = &receiver->entries[i];
        (entry->is_record ? take_record : take_mark)(receiver, entry->slot, now_ns);
    }
    for (size_t i = 0; i < end_count; i++)
        add_mark(receiver, &ends[i], "", "", now_ns);
    channel->first_free_word = 0;
    uint64_t dropped = atomic_exchange(&channel->dropped, 0);
    if (dropped > 0)
        intake_add_gap(receiver->intake, GAP_MARKS_DROPPED, dropped, "");
}

void mark_receiver_collect(struct mark_receiver *receiver)
{
    collect(receiver, false);
}

static void report_unprobed(struct mark_receiver *receiver)
{
    int64_t pid = 0;
    size_t count = pythons_count_unprobed(&receiver->intake->pythons, &pid);
    if (count == 0)
        return;
    char text[512];
    snprintf(text, sizeof text,
             "%s (%spid %" PRId64 ") ran without the probe, which measures steps and waits: it "
             "needs CPython 3.9 or later, linked to glibc dynamically and started without -S",
             units_plural(count, "Python process").text, count > 1 ? "first " : "", pid);
    intake_add_setting(receiver->intake, "warning", text);
}

void mark_receiver_finish(struct mark_receiver *receiver)
{
    struct channel *channel = receiver->memory.start;
    if (channel)
        channel->closed = true;
    collect(receiver, true);
    if (receiver->package[0])
        report_unprobed(receiver);
}

void mark_receiver_close(struct mark_receiver *receiver)
{
    if (receiver->loader_descriptor >= 0)
        close(receiver->loader_descriptor);
    shared_memory_destroy(&receiver->memory);
    free(receiver->entries);
}
