#include "query/views/diagnosis_records.h"

#include "base/clock.h"

void diagnosis_records_put(struct buffer *out, const struct explanation *explanation)
{
    const struct diagnosis *diagnosis = &explanation->diagnosis;
    const struct loop *loop = &explanation->summary.loop;
    const struct status_verdict_record verdict = {
        clock_read_ns(CLOCK_REALTIME),
        loop->wait_ns,
        explanation->cost.ns,
        explanation->cost.is_upper_bound,
        VERDICT_NAMES[diagnosis->verdict],
        diagnosis->headline,
    };
    record_encode(&(struct record){RECORD_STATUS_VERDICT, .status_verdict = verdict}, out);
    for (size_t i = 0; i < diagnosis->findings.count; i++) {
        const struct finding *found = &diagnosis->findings.items[i];
        const struct status_finding_record finding = {
            found->lost_ns, found->id,       SEVERITY_NAMES[found->severity],
            found->title,   found->evidence, found->fix};
        record_encode(&(struct record){RECORD_STATUS_FINDING, .status_finding = finding}, out);
    }
}
