/* A rank's bytes over time. A record's name says through which layer. */
#include "import/darshan/job.h"

#include <inttypes.h>

static const struct {
    const char *name;
    enum layer layer;
} HEATMAPS[] = {
    {"heatmap:POSIX", LAYER_POSIX}, {"heatmap:STDIO", LAYER_STDIO}, {"heatmap:MPIIO", LAYER_MPIIO}};

static bool add_series(struct darshan_job *job, const struct darshan_record *record,
                       struct activity_series series)
{
    struct catalog *catalog = job->catalog;
    const struct darshan_subject *subject = darshan_subject_of(&job->subjects, catalog, record->id);
    for (size_t i = 0; subject && series.bin_count > 0 && i < COUNT_OF(HEATMAPS); i++) {
        if (strcmp(subject->name, HEATMAPS[i].name) != 0)
            continue;
        if (!ARRAY_EXTEND(&catalog->activity, catalog->activity.count + 1))
            return false;
        series.layer = HEATMAPS[i].layer;
        catalog->activity.items[catalog->activity.count - 1] = series;
        catalog->activity_bins.count += series.bin_count;
    }
    return subject != NULL;
}

bool darshan_read_heatmap(struct darshan_job *job, struct darshan_record *record,
                          struct darshan_words *words, struct error *error)
{
    struct catalog *catalog = job->catalog;
    double width = darshan_real_from(darshan_u64(words));
    int64_t count = darshan_i64(words);
    darshan_items(words, 2, 8); /* where the bins were in the job's memory */
    struct darshan_words writes = darshan_items(words, count, 8);
    struct darshan_words reads = darshan_items(words, count, 8);
    if (words->bytes.failed)
        return true;
    struct activity_series series = {.thread = record->thread,
                                     .start_ns = job->start_ns,
                                     .bin_ns = darshan_ns_from(width),
                                     .first_bin = catalog->activity_bins.count,
                                     .bin_count = (size_t)count};
    if (series.bin_ns <= 0 || darshan_ns_from(width * (double)count) == NOT_KNOWN)
        return error_set(error, "a record is damaged: it has %" PRId64 " bins of %g seconds", count,
                         width);
    if (!ARRAY_RESERVE(&catalog->activity_bins, series.first_bin + series.bin_count))
        return error_no_memory(error);
    struct activity_bin sum = {0};
    for (size_t i = 0; i < series.bin_count; i++) {
        int64_t read = darshan_i64(&reads), written = darshan_i64(&writes);
        struct activity_bin bin = {(uint64_t)MAX(read, 0), (uint64_t)MAX(written, 0)};
        catalog->activity_bins.items[series.first_bin + i] = bin;
        sum.bytes_read += bin.bytes_read;
        sum.bytes_written += bin.bytes_written;
    }
    record->values[HEATMAP_F_BIN_WIDTH_SECONDS].real = width;
    record->values[HEATMAP_BINS].integer = count;
    record->values[HEATMAP_BYTES_READ].integer = (int64_t)sum.bytes_read;
    record->values[HEATMAP_BYTES_WRITTEN].integer = (int64_t)sum.bytes_written;
    return (add_series(job, record, series) && darshan_job_add_row(job, record, NO_FILE)) ||
           error_no_memory(error);
}
