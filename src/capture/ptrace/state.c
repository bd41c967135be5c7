#include "capture/ptrace/state.h"

#include <sys/socket.h>
#include <unistd.h>

enum { FULL_RING_PAUSE_US = 500 };

void keeper_look_for_recorder(struct keeper *keeper)
{
    keeper->is_alone = keeper->ring->is_closed || getppid() != keeper->recorder;
}

void keeper_send(struct keeper *keeper, const struct keeper_report *report, const void *texts)
{
    for (bool has_rung = false; !keeper->is_alone && !report_ring_put(keeper->ring, report, texts);
         has_rung = true) {
        if (!has_rung)
            send(keeper->channel, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
        usleep(FULL_RING_PAUSE_US);
        keeper_look_for_recorder(keeper);
    }
}

void keeper_send_text(struct keeper *keeper, struct keeper_report report, const char *text)
{
    report.text_bytes = (uint32_t)strlen(text) + 1;
    keeper_send(keeper, &report, text);
}

void keeper_send_gap(struct keeper *keeper, enum gap_cause cause, uint64_t count,
                     const char *subject)
{
    keeper_send_text(keeper, (struct keeper_report){REPORT_GAP, .gap = {cause, count}}, subject);
}

void keeper_note_unreadable(struct keeper *keeper, struct traced_process *process)
{
    if (!process->is_unreadable)
        keeper_send_gap(keeper, GAP_UNREADABLE, 1, process->identity.name);
    process->is_unreadable = true;
}

struct keeper_report keeper_report_of(const struct keeper *keeper, const struct tracee *tracee,
                                      enum report_kind kind, int64_t result)
{
    int64_t now_ns = keeper_now_ns(keeper);
    return (struct keeper_report){
        .kind = kind,
        .pid = tracee->process->identity.pid,
        .tid = tracee->tid,
        .operation = {.start_ns = tracee->kind ? tracee->start_ns : now_ns,
                      .end_ns = now_ns,
                      .offset = NO_OFFSET,
                      .result = result,
                      .call = tracee->kind ? tracee->kind->call : 0},
    };
}
