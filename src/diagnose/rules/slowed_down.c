/* A change that began in some epoch and lasted to the end, which the run's totals would blur. */
#include "diagnose/claims.h"

#include <math.h>

#define LEAST_EPOCHS_BEFORE 2.0
#define LEAST_EPOCHS_AFTER 2.0
/* How much each share must rise. */
#define STORAGE_RISE 0.4
#define WAIT_RISE 0.15
/* Of the epochs on each side, the share that must be nearer to their own side's mean. */
#define AGREEING_SHARE 0.9

/* NaN if it is not known. */
typedef double epoch_share(const struct epoch *epoch);

static double storage_share(const struct epoch *epoch)
{
    return epoch_has_totals(epoch) && epoch->storage_bytes_read >= 0 && epoch->bytes_read >= MIB
               ? fmin((double)epoch->storage_bytes_read / (double)epoch->bytes_read, 1)
               : NAN;
}

static double wait_share(const struct epoch *epoch)
{
    return epoch->wait_ns >= 0 && epoch->end_ns > epoch->start_ns
               ? (double)epoch->wait_ns / (double)(epoch->end_ns - epoch->start_ns)
               : NAN;
}

/* A run's first epoch starts with empty caches. */
static double later_share(const struct epoch *epoch, epoch_share *share_of)
{
    return epoch->index_in_run > 0 && epoch->is_whole ? share_of(epoch) : NAN;
}

struct side {
    double count, sum;
};

static double mean_of(struct side side)
{
    return side.sum / side.count;
}

struct change {
    size_t epoch; /* the first after it, or 0 if there is none */
    struct side before, after;
};

static bool is_clear(const struct epochs *epochs, epoch_share *share_of, struct change change)
{
    double middle = (mean_of(change.before) + mean_of(change.after)) / 2, low = 0, high = 0;
    for (size_t i = 0; i < epochs->list.count; i++) {
        double share = later_share(&epochs->list.items[i], share_of);
        low += i < change.epoch && share < middle;
        high += i >= change.epoch && share > middle;
    }
    return low >= AGREEING_SHARE * change.before.count &&
           high >= AGREEING_SHARE * change.after.count;
}

/* The one step up that explains most of the variance. */
static struct change find_rise(const struct epochs *epochs, epoch_share *share_of,
                               double least_rise)
{
    struct side all = {0}, before = {0};
    for (size_t i = 0; i < epochs->list.count; i++) {
        double share = later_share(&epochs->list.items[i], share_of);
        all = isnan(share) ? all : (struct side){all.count + 1, all.sum + share};
    }
    struct change best = {0};
    double most = 0;
    for (size_t i = 0; i < epochs->list.count; i++) {
        double share = later_share(&epochs->list.items[i], share_of);
        if (isnan(share))
            continue;
        struct side after = {all.count - before.count, all.sum - before.sum};
        double rise = before.count > 0 ? mean_of(after) - mean_of(before) : 0;
        if (rise > 0 && rise * rise * before.count * after.count > most) {
            most = rise * rise * before.count * after.count;
            best = (struct change){i, before, after};
        }
        before = (struct side){before.count + 1, before.sum + share};
    }
    bool counts = best.before.count >= LEAST_EPOCHS_BEFORE &&
                  best.after.count >= LEAST_EPOCHS_AFTER &&
                  mean_of(best.after) - mean_of(best.before) >= least_rise &&
                  is_clear(epochs, share_of, best);
    return counts ? best : (struct change){0};
}

/* The shares of the time that was waited before that epoch and from it on, and the time from it on.
 */
static double compare_waits(const struct epochs *epochs, size_t first, double shares[2])
{
    double wait_ns[2] = {0}, length_ns[2] = {0};
    for (size_t i = 0; i < epochs->list.count; i++) {
        const struct epoch *epoch = &epochs->list.items[i];
        if (isnan(later_share(epoch, wait_share)))
            continue;
        wait_ns[i >= first] += (double)epoch->wait_ns;
        length_ns[i >= first] += (double)(epoch->end_ns - epoch->start_ns);
    }
    for (size_t side = 0; side < 2; side++)
        shares[side] = wait_ns[side] / fmax(length_ns[side], 1);
    return length_ns[0] > 0 ? length_ns[1] : 0;
}

bool rule_slowed_down(const struct facts *facts, struct finding *finding)
{
    const struct epochs *epochs = facts->epochs;
    struct change storage = find_rise(epochs, storage_share, STORAGE_RISE);
    size_t first = storage.epoch ?: find_rise(epochs, wait_share, WAIT_RISE).epoch;
    if (first == 0)
        return false;
    double shares[2], after_ns = compare_waits(epochs, first, shares);
    /* At the earlier share, the same work would have taken less time. */
    double added_ns = after_ns * fmax(1 - (1 - shares[1]) / fmax(1 - shares[0], 0.01), 0);
    if (!storage.epoch && added_ns < WAIT_WARNING_NS)
        return false;
    char start[160];
    snprintf(start, sizeof start, "From epoch %zu, which began after %s,", first + 1,
             TIME(epochs->list.items[first].start_ns));
    if (storage.epoch) {
        finding_claim(facts, finding, KIND(STORAGE), added_ns);
        EVIDENCE(finding, "%s reads come from storage again: %s of their bytes, against %s before.",
                 start, SHARE(mean_of(storage.after), 1), SHARE(mean_of(storage.before), 1));
        if (after_ns > 0)
            MORE_EVIDENCE(finding, "Waiting for data went from %s to %s of the time.",
                          SHARE(shares[0], 1), SHARE(shares[1], 1));
        finding_fix_at(finding, "",
                       "Something took the page cache's room at that time. Look for memory that "
                       "grows in this job, and for another job on the host.");
        return true;
    }
    /* The findings below this one say what the wait was, so it claims none. */
    EVIDENCE(finding, "%s waiting for data takes %s of the time, against %s before. That added %s.",
             start, SHARE(shares[1], 1), SHARE(shares[0], 1), TIME(added_ns));
    finding_fix_at(finding, "",
                   "Look for what changed then, in the job or on its hosts. feedscope epochs has "
                   "each epoch's figures.");
    return true;
}
