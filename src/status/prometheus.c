#include "status/prometheus.h"

#include "analysis/account/part_words.h"
#include "base/clock.h"
#include "base/file.h"
#include "render/text.h"
#include "status/blame.h"

#include <inttypes.h>
#include <stdio.h>

struct page {
    FILE *out;
    const char *trace;
    const char *name; /* of the metric that is being written */
    bool failed;
};

static void begin(struct page *page, const char *name, const char *type, const char *help)
{
    page->name = name;
    fprintf(page->out, "# HELP feedscope_%s %s\n# TYPE feedscope_%s %s\n", name, help, name, type);
}

/* A label must be UTF-8, which text_write sees to. */
static void write_label(struct page *page, const char *key, const char *value)
{
    char *shown = NULL;
    size_t size = 0;
    FILE *plain = open_memstream(&shown, &size);
    if (plain)
        text_write(plain, value);
    page->failed |= !plain || fclose(plain) != 0;
    fprintf(page->out, "%s=\"", key);
    for (size_t i = 0; shown && i < size; i++)
        fprintf(page->out, "%s%c", shown[i] == '"' || shown[i] == '\\' ? "\\" : "", shown[i]);
    fputc('"', page->out);
    free(shown);
}

/* `labels` has keys and values in turn, and ends with NULL. */
static void write_value(struct page *page, double value, const char *const *labels)
{
    if (value < 0)
        return;
    fprintf(page->out, "feedscope_%s{", page->name);
    write_label(page, "trace", page->trace);
    for (; *labels; labels += 2) {
        fputc(',', page->out);
        write_label(page, labels[0], labels[1]);
    }
    fprintf(page->out, "} %.15g\n", value);
}

#define VALUE(value) write_value(page, (double)(value), (const char *const[]){NULL})
#define LABELLED(value, ...) \
    write_value(page, (double)(value), (const char *const[]){__VA_ARGS__, NULL})

static void write_trainers(struct page *page, const struct job_status *job, size_t offset,
                           double unit)
{
    for (size_t i = 0; i < job->trainers.count; i++) {
        const struct trainer_status *trainer = &job->trainers.items[i];
        char rank[24] = "", pid[24];
        int64_t value;
        memcpy(&value, (const char *)&trainer->record + offset, sizeof value);
        if (trainer->record.rank >= 0)
            snprintf(rank, sizeof rank, "%" PRId64, trainer->record.rank);
        snprintf(pid, sizeof pid, "%" PRId64, trainer->record.pid);
        LABELLED((double)value * unit, "rank", rank, "host", trainer->recorder->status.host, "pid",
                 pid);
    }
}

#define OF_TRAINER(field) offsetof(struct status_trainer_record, field)

static void write_metrics(struct page *page, const struct job_status *job, bool is_running)
{
    const struct status_figures *run = &job->figures[SPAN_RUN];
    struct blame blame;
    blame_find(&blame, job);
    begin(page, "running", "gauge", "1 while the job is being recorded.");
    VALUE(is_running);
    begin(page, "updated_timestamp_seconds", "gauge", "When these figures were taken.");
    VALUE(seconds_from_ns(job->updated_unix_ns));
    begin(page, "stalled", "gauge", "1 while a batch is overdue and nothing advances.");
    VALUE(blame.culprit != NULL);
    begin(page, "steps_total", "counter", "Training steps.");
    write_trainers(page, job, OF_TRAINER(steps[SPAN_RUN]), 1);
    begin(page, "loop_seconds_total", "counter", "Time in the training loop.");
    write_trainers(page, job, OF_TRAINER(length_ns[SPAN_RUN]), 1e-9);
    begin(page, "input_wait_seconds_total", "counter", "Time that the loop waited for data.");
    write_trainers(page, job, OF_TRAINER(wait_ns[SPAN_RUN]), 1e-9);
    begin(page, "since_batch_seconds", "gauge", "Time since the last batch or step.");
    write_trainers(page, job, OF_TRAINER(since_batch_ns), 1e-9);
    begin(page, "input_cost_seconds", "gauge", "What the loop would have gained with no wait.");
    VALUE(seconds_from_ns(job_status_cost_ns(job, SPAN_RUN)));
    begin(page, "wait_part_seconds", "gauge", "The wait by its kind, as a mean over the ranks.");
    for (size_t kind = 0; run->wait_ns >= 0 && kind < PART_KINDS; kind++)
        LABELLED(seconds_from_ns(run->kind_ns[kind]), "kind", PART_KIND_NAMES[kind]);
    begin(page, "dataset_read_bytes_total", "counter", "Bytes that calls read from the dataset.");
    VALUE(run->bytes_read);
    begin(page, "storage_read_bytes_total", "counter", "Bytes of the dataset sent by storage.");
    VALUE(run->storage_bytes);
    begin(page, "network_received_bytes_total", "counter", "Bytes received on sockets.");
    VALUE(run->network_bytes);
    begin(page, "finding", "gauge", "1 for each finding of the latest diagnosis.");
    for (size_t i = 0; i < job->findings.count; i++)
        LABELLED(1, "id", job->findings.items[i].id, "severity", job->findings.items[i].severity);
}

bool prometheus_write(const char *path, const char *trace, const struct job_status *job,
                      bool is_running, struct error *error)
{
    char *text = NULL;
    size_t size = 0;
    struct page page = {open_memstream(&text, &size), trace};
    if (!page.out)
        return error_no_memory(error);
    write_metrics(&page, job, is_running);
    bool ok = ((fclose(page.out) == 0 && !page.failed) || error_no_memory(error)) &&
              file_publish(path, text, size, error);
    free(text);
    return ok;
}
