#include "base/clock.h"
#include "base/path.h"
#include "base/units.h"
#include "render/text.h"
#include "status/blame.h"
#include "tools/top/view.h"

#include <inttypes.h>
#include <math.h>

enum { FIGURE_COLUMNS = 13, LEAST_COLUMNS = 60, MOST_LABEL_COLUMNS = 72, LEAST_SITE_COLUMNS = 12 };
enum { MOST_PARTS = 6 };

#define LEAST_SHARE 0.01
#define TIME(ns) units_seconds(seconds_from_ns(ns)).text

struct page {
    FILE *out;
    const struct job_status *job;
    size_t columns;
};

static const struct units UNKNOWN = {"unknown"};

static struct units share_text(double part, double all)
{
    return part >= 0 && all > 0 ? units_share(part, all) : UNKNOWN;
}

static struct units steps_text(int64_t steps, int64_t ns)
{
    double rate = status_rate(steps, ns);
    struct units text = UNKNOWN;
    if (!isnan(rate))
        snprintf(text.text, sizeof text.text, "%.*f", rate >= 100 ? 0 : rate >= 10 ? 1 : 2, rate);
    return text;
}

static struct units bytes_text(int64_t bytes, int64_t ns)
{
    double rate = status_rate(bytes, ns);
    struct units text = UNKNOWN;
    if (!isnan(rate))
        snprintf(text.text, sizeof text.text, "%.40s/s",
                 units_bytes((uint64_t)fmin(rate, 1e18)).text);
    return text;
}

/* Gives the columns that it took. The start of a long site is the first thing to go. */
static size_t write_at_site(FILE *out, const char *text, const char *site, size_t room)
{
    const size_t around = strlen(" ()");
    size_t width = text_width(text);
    site = path_name(site);
    size_t site_width =
        MIN(text_width(site), MAX(room - MIN(width + around, room), LEAST_SITE_COLUMNS));
    if (!*site || room < site_width + around + LEAST_SITE_COLUMNS) {
        text_write_head(out, text, room);
        return MIN(width, room);
    }
    width = MIN(width, room - site_width - around);
    text_write_head(out, text, width);
    fputs(" (", out);
    text_write_tail(out, site, site_width);
    fputc(')', out);
    return width + around + site_width;
}

static void write_row_at(const struct page *page, const char *label, const char *site,
                         struct units minute, struct units run)
{
    size_t room = MIN(page->columns - (size_t)2 * FIGURE_COLUMNS, MOST_LABEL_COLUMNS);
    size_t width = write_at_site(page->out, label, site, room);
    fprintf(page->out, "%*s%*s%*s\n", (int)(room - width), "", FIGURE_COLUMNS, minute.text,
            FIGURE_COLUMNS, run.text);
}

static void write_row(const struct page *page, const char *label, struct units minute,
                      struct units run)
{
    write_row_at(page, label, "", minute, run);
}

static void write_heading(const struct page *page, const char *trace)
{
    const struct job_status *job = page->job;
    char state[256], who[160] = "";
    int64_t since_ns = MAX(clock_read_ns(CLOCK_REALTIME) - job->updated_unix_ns, 0);
    if (job->trainers.count > 1)
        snprintf(who, sizeof who, ", %s on %s", units_plural(job->trainers.count, "rank").text,
                 units_plural(job->hosts, "host").text);
    if (job->running > 0)
        snprintf(state, sizeof state, ": running for %s%s", TIME(job->age_ns), who);
    else if (job->silent > 0)
        snprintf(state, sizeof state, ": killed or stopped %.20s ago, after %.20s%s",
                 TIME(since_ns), TIME(job->age_ns), who);
    else
        snprintf(state, sizeof state, ": ended after %s%s", TIME(job->age_ns), who);
    const size_t least = 8;
    text_write_tail(page->out, trace, page->columns - MIN(strlen(state), page->columns - least));
    text_write_head(page->out, state, page->columns - least);
    fputc('\n', page->out);
    struct blame blame;
    blame_find(&blame, job);
    if (blame.culprit)
        text_write_wrapped(page->out, blame.notice, 0, page->columns);
}

static void write_parts(const struct page *page)
{
    const struct job_status *job = page->job;
    double waits_ns[STATUS_SPANS], rest_ns[STATUS_SPANS] = {0};
    for (enum status_span span = 0; span < STATUS_SPANS; span++)
        waits_ns[span] = fmax((double)job->figures[span].wait_ns, 1);
    for (size_t i = 0, shown = 0; i < job->parts.count; i++) {
        const struct part_status *part = &job->parts.items[i];
        if (part->record.kind < 0 || shown == MOST_PARTS ||
            fmax(part->ns[SPAN_MINUTE] / waits_ns[SPAN_MINUTE],
                 part->ns[SPAN_RUN] / waits_ns[SPAN_RUN]) < 2 * LEAST_SHARE) {
            rest_ns[SPAN_MINUTE] += part->ns[SPAN_MINUTE];
            rest_ns[SPAN_RUN] += part->ns[SPAN_RUN];
            continue;
        }
        char label[512];
        if (shown++ == 0)
            fputs("Parts of the wait\n", page->out);
        snprintf(label, sizeof label, "  %s", part->record.description);
        write_row_at(page, label, part->record.site,
                     share_text(part->ns[SPAN_MINUTE], waits_ns[SPAN_MINUTE]),
                     share_text(part->ns[SPAN_RUN], waits_ns[SPAN_RUN]));
    }
    if (fmax(rest_ns[SPAN_MINUTE] / waits_ns[SPAN_MINUTE],
             rest_ns[SPAN_RUN] / waits_ns[SPAN_RUN]) >= LEAST_SHARE)
        write_row(page, "  smaller parts", share_text(rest_ns[SPAN_MINUTE], waits_ns[SPAN_MINUTE]),
                  share_text(rest_ns[SPAN_RUN], waits_ns[SPAN_RUN]));
}

static struct units cost_text(const struct job_status *job, enum status_span span)
{
    struct units share = share_text((double)job_status_cost_ns(job, span),
                                    (double)job->figures[span].length_ns),
                 text;
    const char *bound = job_status_cost_ns(job, span) < 0              ? ""
                        : job->verdict.cost_is_upper_bound             ? "at most "
                        : job->verdict.cost_ns != job->verdict.wait_ns ? "about "
                                                                       : "";
    snprintf(text.text, sizeof text.text, "%s%.40s", bound, share.text);
    return text;
}

static void write_figures(const struct page *page)
{
    const struct job_status *job = page->job;
    const struct status_figures *minute = &job->figures[SPAN_MINUTE],
                                *run = &job->figures[SPAN_RUN];
    write_row(page, "", (struct units){"Last minute"}, (struct units){"Whole run"});
    write_row(page, "Steps a second", steps_text(minute->steps, minute->length_ns),
              steps_text(run->steps, run->length_ns));
    write_row(page, "Waiting for data",
              share_text((double)minute->wait_ns, (double)minute->length_ns),
              share_text((double)run->wait_ns, (double)run->length_ns));
    write_row(page, "What that costs", cost_text(job, SPAN_MINUTE), cost_text(job, SPAN_RUN));
    write_parts(page);
#define BYTES_ROW(label, field) \
    write_row(page, label, bytes_text(minute->field, minute->bytes_ns), \
              bytes_text(run->field, run->bytes_ns))
    if (run->storage_bytes < 0) {
        BYTES_ROW("Dataset, from storage or the page cache", bytes_read);
    } else {
        BYTES_ROW("Dataset, from storage", storage_bytes);
        BYTES_ROW("Dataset, from the page cache", cached_bytes);
    }
    BYTES_ROW("Received from the network", network_bytes);
}

static void write_findings(const struct page *page)
{
    const struct job_status *job = page->job;
    char line[512];
    size_t notes = 0;
    for (size_t i = 0; i < job->findings.count; i++) {
        const struct status_finding_record *finding = &job->findings.items[i];
        bool is_note = strcmp(finding->severity, "info") == 0;
        notes += is_note;
        if (is_note)
            continue;
        snprintf(line, sizeof line, "%.20s: %.200s (%.100s)", finding->severity, finding->title,
                 finding->id);
        text_write_head(page->out, line, page->columns);
        fputc('\n', page->out);
    }
    if (!job->has_diagnosis) {
        fputs("No findings yet.\n", page->out);
        return;
    }
    int64_t age_ns = clock_read_ns(CLOCK_REALTIME) - job->verdict.unix_ns;
    char when[96] = "";
    if (age_ns >= NS_PER_SECOND)
        snprintf(when, sizeof when, " %s ago", TIME(age_ns / NS_PER_SECOND * NS_PER_SECOND));
    snprintf(line, sizeof line, "%s and %s%s; feedscope diagnose has more.",
             units_plural(job->findings.count - notes, "warning").text,
             units_plural(notes, "note").text, when);
    text_write_head(page->out, line, page->columns);
    fputc('\n', page->out);
}

static struct units number_text(int64_t number)
{
    struct units text = {"-"};
    if (number >= 0)
        snprintf(text.text, sizeof text.text, "%" PRId64, MIN(number, 999999999));
    return text;
}

static void write_now(const struct page *page, int used, const char *doing, const char *site)
{
    write_at_site(page->out, *doing ? doing : "unknown", site,
                  page->columns - (size_t)MAX(used, 0));
    fputc('\n', page->out);
}

static void write_trainers(const struct page *page)
{
    const struct job_status *job = page->job;
    if (job->trainers.count == 0) {
        fputs("No loader or optimizer has taken a step.\n", page->out);
        return;
    }
    fputs("Rank Worker     Pid   Steps Wait  Now\n", page->out);
    for (size_t i = 0; i < job->trainers.count; i++) {
        const struct trainer_status *trainer = &job->trainers.items[i];
        const struct status_trainer_record *row = &trainer->record;
        bool is_lost = trainer->recorder->is_silent && job->running > 0;
        int used = fprintf(page->out, "%4s %6s %7s %7s %4s  ", number_text(row->rank).text, "",
                           number_text(row->pid).text, number_text(row->steps[SPAN_RUN]).text,
                           row->wait_ns[SPAN_MINUTE] >= 0 && row->length_ns[SPAN_MINUTE] > 0
                               ? units_share((double)row->wait_ns[SPAN_MINUTE],
                                             (double)row->length_ns[SPAN_MINUTE])
                                     .text
                               : "-");
        write_now(page, used, is_lost ? "its recorder has stopped reporting" : row->doing,
                  is_lost ? "" : row->site);
        for (size_t j = 0; !is_lost && j < trainer->worker_count; j++) {
            const struct status_worker_record *worker =
                &job->workers.items[trainer->first_worker + j];
            used = fprintf(page->out, "%4s %6s %7s %7s %4s  ", "", number_text(worker->number).text,
                           number_text(worker->pid).text, number_text(worker->batches).text, "");
            write_now(page, used, worker->doing, worker->site);
        }
    }
}

void top_write_text(FILE *out, const char *trace, const struct job_status *job, size_t columns)
{
    const struct page page = {out, job, MAX(columns, LEAST_COLUMNS)};
    write_heading(&page, trace);
    write_figures(&page);
    fputc('\n', out);
    write_findings(&page);
    fputc('\n', out);
    write_trainers(&page);
}
