#include "analysis/sums/job_sums.h"

#define LATEST_NS (INT64_C(1) << 60)

/* With more entries than this, a summary might not fit in a chunk. */
enum { MOST_ENTRIES = 32768 };

static void check_size(struct job_sums *sums)
{
    size_t entries = sums->samples.stacks.count + sums->samples.metrics.count;
    for (size_t i = 0; i < sums->waits.window.count; i++)
        entries += sums->waits.window.items[i].times.count;
    sums->summariser.is_large = entries + sums->calls.sums.count > MOST_ENTRIES;
}

static bool add_record(void *context, uint32_t recording, const struct record *record,
                       struct error *error)
{
    (void)error;
    struct job_sums *sums = context;
    bool ok = call_sums_note(&sums->calls, record) &&
              loop_builder_add(sums->loop, recording, record) &&
              batch_sums_add(&sums->batches, record, sums->window) &&
              wait_sums_add(&sums->waits, record) &&
              (!sums->window || sample_sums_add(&sums->samples, record));
    if (ok && sums->saw_record)
        sums->saw_record(sums->context, record);
    return ok;
}

/* The sums take each record as a reader would give it: bounded, and with settings as records. */
static void take_record(struct summariser *self, const struct record *record, struct buffer *window)
{
    struct job_sums *sums = (struct job_sums *)self;
    struct error ignored;
    struct record bounded;
    if (self->failed)
        return;
    if (record->kind == RECORD_BATCH) {
        bounded = *record;
        struct batch_record *batch = &bounded.batch;
        batch->end_ns = MIN(MAX(batch->end_ns, batch->origin.time_ns), LATEST_NS);
        batch->wait_ns = MIN(MAX(batch->wait_ns, NOT_KNOWN), batch->end_ns - batch->origin.time_ns);
        record = &bounded;
    }
    sums->window = window;
    self->failed = !(record->kind == RECORD_MARK && record->mark.kind == MARK_SETTING
                         ? upgrade_mark(&sums->upgrade, 0, record, &ignored)
                         : add_record(sums, 0, record, &ignored));
    if (window && (record->kind == RECORD_SAMPLE || sums->samples.stacks.count > MOST_ENTRIES))
        check_size(sums);
}

static void take_operations(struct summariser *self, const struct operation *operations,
                            size_t count, struct buffer *window)
{
    struct job_sums *sums = (struct job_sums *)self;
    self->failed = self->failed || !call_sums_add(&sums->calls, operations, count, window);
    if (sums->saw_operations && !self->failed)
        sums->saw_operations(sums->context, operations, count);
}

static void sum_up(struct summariser *self, struct buffer *window, int64_t now_ns, bool closes)
{
    struct job_sums *sums = (struct job_sums *)self;
    if (self->failed)
        return;
    /* A reader goes by what the batches' records say of a process, and not by the samples. */
    if (window)
        sample_sums_write(&sums->samples, window);
    batch_sums_write(&sums->batches, window, closes);
    self->failed = !call_sums_write(&sums->calls, window, closes) ||
                   !wait_sums_write(&sums->waits, window, now_ns, closes);
    if (closes) {
        sample_sums_free(&sums->samples);
        self->is_large = false;
    }
}

struct job_sums *job_sums_new(struct path_finder paths)
{
    struct job_sums *sums = calloc(1, sizeof *sums);
    if (!sums)
        return NULL;
    sums->summariser = (struct summariser){take_record, take_operations, sum_up};
    sums->upgrade = (struct mark_upgrade){add_record, sums};
    sums->calls.paths = paths;
    sums->batches.loop = sums->loop = loop_builder_new();
    sums->waits.ledger.catalog = &sums->catalog;
    if (sums->loop && ARRAY_EXTEND(&sums->catalog.recordings, 1) &&
        ARRAY_EXTEND(&sums->waits.ledger.recordings, 1))
        return sums;
    job_sums_free(sums);
    return NULL;
}

void job_sums_free(struct job_sums *sums)
{
    if (!sums)
        return;
    call_sums_free(&sums->calls);
    batch_sums_free(&sums->batches);
    sample_sums_free(&sums->samples);
    wait_sums_free(&sums->waits);
    loop_builder_free(sums->loop);
    mark_upgrade_free(&sums->upgrade);
    catalog_free(&sums->catalog);
    free(sums);
}
