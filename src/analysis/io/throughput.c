#include "analysis/io/throughput.h"

bool throughput_begin(struct throughput *throughput, struct time_axis axis)
{
    *throughput = (struct throughput){axis};
    for (size_t i = 0; i < THROUGHPUT_SERIES_COUNT; i++)
        if (!(throughput->bytes[i] = calloc(axis.bins, sizeof *throughput->bytes[i])))
            return false;
    return true;
}

static void spread(struct throughput *throughput, enum throughput_series series,
                   const struct operation *operation, uint64_t bytes)
{
    if (bytes > 0)
        time_axis_spread(&throughput->axis, operation->start_ns, operation->end_ns, bytes,
                         throughput->bytes[series]);
}

void throughput_add(struct throughput *throughput, const struct focus *focus,
                    const struct operation *operations, size_t count)
{
    const struct catalog_file *files = focus->selection->catalog->files.items;
    for (const struct operation *operation = operations; operation < operations + count;
         operation++) {
        uint64_t bytes = operation_bytes_moved(operation);
        bool is_in_focus = focus_has(focus, operation->file);
        bool is_write = operation_gives_out(operation);
        spread(throughput,
               is_write      ? THROUGHPUT_WRITTEN
               : is_in_focus ? THROUGHPUT_READ
                             : THROUGHPUT_OTHER_READ,
               operation, bytes);
        if (is_in_focus && files[operation->file].flags & FILE_STORAGE_KNOWN) {
            spread(throughput, THROUGHPUT_MEASURED, operation, is_write ? 0 : bytes);
            spread(throughput, THROUGHPUT_FETCHED, operation, operation->storage_bytes);
        }
    }
}

void throughput_add_sums(struct throughput *throughput, const struct focus *focus)
{
    const struct catalog *catalog = focus->selection->catalog;
    for (size_t i = 0; i < catalog->call_sums.count; i++) {
        const struct call_sum_record *sum = &catalog->call_sums.items[i].record;
        if (!selection_takes_sum(focus->selection, sum))
            continue;
        const struct operation span = {sum->start_ns, sum->end_ns};
        bool is_in_focus = focus->category == ANY_VALUE || sum->category == focus->category;
        spread(throughput, is_in_focus ? THROUGHPUT_READ : THROUGHPUT_OTHER_READ, &span,
               sum->counters.bytes_read);
        spread(throughput, THROUGHPUT_WRITTEN, &span, sum->counters.bytes_written);
        if (is_in_focus && !sum->storage_is_unknown) {
            spread(throughput, THROUGHPUT_MEASURED, &span, sum->counters.bytes_read);
            spread(throughput, THROUGHPUT_FETCHED, &span, sum->counters.storage_bytes_read);
        }
    }
}

void throughput_free(struct throughput *throughput)
{
    for (size_t i = 0; i < THROUGHPUT_SERIES_COUNT; i++)
        free(throughput->bytes[i]);
}
