#include "analysis/account/part_words.h"
#include "base/clock.h"
#include "render/table.h"
#include "status/blame.h"
#include "tools/top/view.h"

static const char *const SPAN_KEYS[STATUS_SPANS] = {"last_minute", "whole_run"};

#define KNOWN(key, type, value) cell_write_json(json, key, KNOWN_CELL(type, value))

static void write_unless_empty(struct json *json, const char *key, const char *text)
{
    json_string(json, key, *text ? text : NULL);
}

static void write_loop(struct json *json, int64_t length_ns, int64_t steps, int64_t wait_ns)
{
    KNOWN("loop_seconds", DURATION, length_ns);
    KNOWN("steps", COUNT, steps);
    json_double(json, "steps_per_second", status_rate(steps, length_ns));
    KNOWN("input_wait_seconds", DURATION, wait_ns);
}

static void write_parts(struct json *json, const struct job_status *job, enum status_span span)
{
    if (job->figures[span].wait_ns < 0) {
        json_null(json, "wait_parts");
        return;
    }
    json_begin_array(json, "wait_parts");
    for (size_t i = 0; i < job->parts.count; i++) {
        const struct part_status *part = &job->parts.items[i];
        if (part->ns[span] <= 0)
            continue;
        json_begin_row(json, NULL);
        json_string(json, "kind",
                    (uint64_t)part->record.kind < PART_KINDS ? PART_KIND_NAMES[part->record.kind]
                                                             : NULL);
        write_unless_empty(json, "function", part->record.function);
        write_unless_empty(json, "site", part->record.site);
        json_seconds(json, "seconds", (int64_t)MIN(part->ns[span], 0x1p62));
        json_string(json, "description", part->record.description);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_span(struct json *json, const struct job_status *job, enum status_span span)
{
    const struct status_figures *figures = &job->figures[span];
    json_begin_object(json, SPAN_KEYS[span]);
    write_loop(json, figures->length_ns, figures->steps, figures->wait_ns);
    KNOWN("input_cost_seconds", DURATION, job_status_cost_ns(job, span));
    write_parts(json, job, span);
    KNOWN("seconds", DURATION, figures->bytes_ns);
    KNOWN("bytes_read", BYTES, figures->bytes_read);
    KNOWN("storage_bytes_read", BYTES, figures->storage_bytes);
    KNOWN("cached_bytes_read", BYTES, figures->cached_bytes);
    KNOWN("network_bytes_received", BYTES, figures->network_bytes);
    json_end_object(json);
}

static void write_trainer(struct json *json, const struct job_status *job,
                          const struct trainer_status *trainer)
{
    const struct status_trainer_record *row = &trainer->record;
    json_begin_object(json, NULL);
    KNOWN("rank", ID, row->rank);
    json_string(json, "host", trainer->recorder->status.host);
    KNOWN("pid", ID, row->pid);
    KNOWN("seconds_since_batch", DURATION, row->since_batch_ns);
    write_unless_empty(json, "doing", row->doing);
    write_unless_empty(json, "site", row->site);
    for (enum status_span span = 0; span < STATUS_SPANS; span++) {
        json_begin_row(json, SPAN_KEYS[span]);
        write_loop(json, row->length_ns[span], row->steps[span], row->wait_ns[span]);
        json_end_object(json);
    }
    json_begin_array(json, "workers");
    for (size_t i = 0; i < trainer->worker_count; i++) {
        const struct status_worker_record *worker = &job->workers.items[trainer->first_worker + i];
        json_begin_row(json, NULL);
        KNOWN("worker", ID, worker->number);
        KNOWN("pid", ID, worker->pid);
        KNOWN("tid", ID, worker->tid);
        KNOWN("batches", COUNT, worker->batches);
        write_unless_empty(json, "doing", worker->doing);
        write_unless_empty(json, "site", worker->site);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_stall(struct json *json, const struct job_status *job)
{
    struct blame blame;
    blame_find(&blame, job);
    if (!blame.culprit) {
        json_null(json, "stall");
        return;
    }
    json_begin_object(json, "stall");
    KNOWN("seconds", DURATION, blame.witness->record.since_batch_ns);
    KNOWN("rank", ID, blame.culprit->record.rank);
    json_string(json, "description", blame.description);
    write_unless_empty(json, "site", blame.culprit->record.stall_site);
    json_end_object(json);
}

static void write_findings(struct json *json, const struct job_status *job)
{
    json_string(json, "verdict", job->has_diagnosis ? job->verdict.verdict : NULL);
    json_string(json, "headline", job->has_diagnosis ? job->verdict.headline : NULL);
    KNOWN("diagnosed_unix_seconds", DURATION,
          job->has_diagnosis ? job->verdict.unix_ns : NOT_KNOWN);
    json_begin_array(json, "findings");
    for (size_t i = 0; i < job->findings.count; i++) {
        const struct status_finding_record *finding = &job->findings.items[i];
        json_begin_object(json, NULL);
        json_string(json, "id", finding->id);
        json_string(json, "severity", finding->severity);
        json_string(json, "title", finding->title);
        KNOWN("seconds_lost", DURATION, finding->lost_ns);
        json_string(json, "evidence", finding->evidence);
        json_string(json, "fix", finding->fix);
        json_end_object(json);
    }
    json_end_array(json);
}

void top_write_json(FILE *out, const struct job_status *job)
{
    struct json *json = &(struct json){.out = out};
    json_begin_object(json, NULL);
    json_string(json, "state", job->running > 0 ? "running" : job->silent > 0 ? "silent" : "ended");
    KNOWN("updated_unix_seconds", DURATION, job->updated_unix_ns);
    KNOWN("job_seconds", DURATION, job->age_ns);
    for (enum status_span span = 0; span < STATUS_SPANS; span++)
        write_span(json, job, span);
    write_stall(json, job);
    write_findings(json, job);
    json_begin_array(json, "ranks");
    for (size_t i = 0; i < job->trainers.count; i++)
        write_trainer(json, job, &job->trainers.items[i]);
    json_end_array(json);
    json_end_object(json);
}
