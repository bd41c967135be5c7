#include "analysis/epochs/bursts.h"

#include "base/clock.h"

#define LEAST_PAUSE_NS NS_PER_SECOND
/* A pause is this many times as long as the bursts on either side of it. */
#define PAUSE_OVER_BURST 10
/* Less than this may be a header or an index that is read again. */
#define LEAST_REVISITED_SHARE 0.05
/* A much smaller burst is a look at a few samples, and no part of an epoch. */
#define LEAST_SIZE_RATIO 0.25

bool bursts_add(struct bursts *bursts, const struct operation *read, struct offset_range visited,
                int64_t rank)
{
    if (bursts->is_ruled_out || visited.first == visited.end)
        return true;
    size_t count = bursts->list.count;
    if (count == 0)
        bursts->rank = rank;
    bool is_new =
        count == 0 || read->start_ns - bursts->list.items[count - 1].end_ns >= LEAST_PAUSE_NS;
    count += is_new;
    if (!ARRAY_EXTEND(&bursts->list, count) || !ARRAY_EXTEND(&bursts->last_bursts, visited.end))
        return false;
    struct burst *burst = &bursts->list.items[count - 1];
    if (is_new)
        burst->start_ns = burst->end_ns = read->start_ns;
    burst->end_ns = MAX(burst->end_ns, read->end_ns);
    /* A rank that starts late makes a burst too. */
    bursts->is_ruled_out |= rank != bursts->rank;
    for (size_t sampled = visited.first; sampled < visited.end; sampled++) {
        uint32_t *last = &bursts->last_bursts.items[sampled];
        bursts->is_ruled_out |= *last == count;
        burst->visits++;
        burst->revisits += count > 1 && *last == count - 1;
        *last = (uint32_t)count;
    }
    return true;
}

static bool begins_epoch(const struct burst *before, const struct burst *burst)
{
    int64_t longer_ns = MAX(before->end_ns - before->start_ns, burst->end_ns - burst->start_ns);
    double smaller = (double)MIN(before->visits, burst->visits);
    double larger = (double)MAX(before->visits, burst->visits);
    return (burst->start_ns - before->end_ns) / PAUSE_OVER_BURST >= longer_ns &&
           (double)burst->revisits >= LEAST_REVISITED_SHARE * (double)burst->visits &&
           smaller >= LEAST_SIZE_RATIO * larger;
}

bool bursts_are_epochs(const struct bursts *bursts)
{
    bool are_epochs = !bursts->is_ruled_out && bursts->list.count > 1;
    for (size_t i = 1; are_epochs && i < bursts->list.count; i++)
        are_epochs = begins_epoch(&bursts->list.items[i - 1], &bursts->list.items[i]);
    return are_epochs;
}

void bursts_free(struct bursts *bursts)
{
    ARRAY_FREE(&bursts->list);
    ARRAY_FREE(&bursts->last_bursts);
    *bursts = (struct bursts){0};
}
