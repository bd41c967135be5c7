#include "analysis/epochs/summed_calls.h"

bool summed_calls_have_epochs(const struct assignment *assignment)
{
    return assignment->basis == EPOCHS_MARKED && assignment->selection->filter.rules.count == 0 &&
           assignment->loop->lead_setup->properties.reads_across_passes != 1;
}

static void add_to_epoch(struct summed_calls *calls, const struct call_sum_record *sum,
                         const struct operation *first)
{
    int64_t index = assignment_place(calls->assignment, first, (struct offset_range){0});
    struct epoch *epochs = calls->epochs->list.items;
    if (index == FOR_EVALUATION && calls->epochs->list.count > 0)
        epochs[calls->latest_epoch].evaluation_bytes_read += sum->counters.bytes_read;
    if (index < 0)
        return;
    calls->latest_epoch = MAX(calls->latest_epoch, (size_t)index);
    epochs[index].bytes_read += sum->counters.bytes_read;
    epochs[index].storage_bytes_read =
        add_capped(epochs[index].storage_bytes_read, (int64_t)sum->counters.storage_bytes_read);
    epochs[index].faulted_bytes += sum->counters.faulted_bytes;
    if (sum->layer == LAYER_OBJECT) {
        calls->epochs->has_objects = true;
        epochs[index].requests += sum->counters.reads;
        epochs[index].downloaded_bytes += sum->counters.bytes_read;
    }
    epochs[index].lacks_storage |= sum->storage_is_unknown != 0;
}

bool summed_calls_add(struct summed_calls *calls, int64_t until_ns)
{
    const struct selection *selection = calls->assignment->selection;
    __auto_type sums = &selection->catalog->call_sums;
    for (; calls->next < sums->count && sums->items[calls->next].record.start_ns <= until_ns;
         calls->next++) {
        const struct call_sum_record *sum = &sums->items[calls->next].record;
        if (!selection_takes_sum(selection, sum))
            continue;
        /* One call stands for all. */
        const struct operation call = {sum->start_ns,
                                       sum->end_ns,
                                       NO_OFFSET,
                                       .result = (int64_t)sum->counters.bytes_written,
                                       .thread = (uint32_t)sum->thread,
                                       .file = (uint32_t)sum->file,
                                       .op = sum->is_save ? OP_WRITE : OP_READ};
        if (sum->is_save && !checkpoint_stalls_add(calls->saves, &call))
            return false;
        if (sum->category == CATEGORY_DATASET && summed_calls_have_epochs(calls->assignment))
            add_to_epoch(calls, sum, &call);
    }
    return true;
}
