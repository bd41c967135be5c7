#include "analysis/loop/stall_log.h"

#include <string.h>

#define LONGEST_NS (INT64_C(1) << 56)

static bool keep(struct names *texts, const char **text)
{
    uint32_t id = names_intern(texts, *text, strlen(*text));
    *text = id == NAME_NONE ? NULL : names_text(texts, id);
    return *text != NULL;
}

static int64_t *sum_for(struct stall_log *log, const struct stall_record *stall)
{
    return stall->is_wait ? &log->wait_ns : &log->other_ns;
}

bool stall_log_add(struct stall_log *log, struct stall_record stall, struct names *texts)
{
    if (!keep(texts, &stall.description) || !keep(texts, &stall.site))
        return false;
    stall.length_ns = MIN(MAX(stall.length_ns, 0), LONGEST_NS);
    if (log->count > 0 && stall.origin.pid == log->latest.origin.pid &&
        stall.origin.time_ns == log->latest.origin.time_ns) {
        *sum_for(log, &log->latest) -= log->latest.length_ns;
    } else {
        log->worst_before = log->worst;
        log->count++;
    }
    *sum_for(log, &stall) = add_capped(*sum_for(log, &stall), stall.length_ns);
    log->latest = stall;
    const struct stall_record *before = &log->worst_before;
    bool is_worse = log->count == 1 ||
                    (!stall.has_ended != !before->has_ended ? !stall.has_ended
                                                            : stall.length_ns > before->length_ns);
    log->worst = is_worse ? stall : *before;
    return true;
}
