#include "capture/ptrace/lineage.h"

#include "capture/ptrace/inspect.h"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

static void *find(struct map *map, pid_t id)
{
    const uint64_t *address = map_find(map, (uint64_t)id);
    return address ? (void *)*address : NULL;
}

/* Zeroed, and kept in the map. */
static void *create(struct map *map, pid_t id, size_t size)
{
    uint64_t *address = map_insert(map, (uint64_t)id);
    if (address && !(*address = (uintptr_t)calloc(1, size)))
        map_remove(map, (uint64_t)id);
    return find(map, id);
}

static void announce(struct keeper *keeper, const struct traced_process *process)
{
    struct keeper_report report = {REPORT_PROCESS, .pid = process->identity.pid,
                                   .process = {process->identity.parent_pid,
                                               process->placement.rank,
                                               process->placement.rank_count}};
    keeper_send_text(keeper, report, process->identity.name);
}

static struct traced_process *meet_process(struct keeper *keeper, struct relative identity)
{
    struct traced_process *process = create(&keeper->processes, identity.pid, sizeof *process);
    if (!process)
        return NULL;
    const struct traced_process *parent = find(&keeper->processes, identity.parent_pid);
    family_describe(identity.pid, &identity); /* a thread may have another name */
    process->identity = identity;
    process->is_job = identity.pid != keeper->command;
    process->shares_oddly = parent && parent->shares_oddly;
    /* A program that sets its title writes over its environment. */
    process->placement = family_placement(identity.pid);
    if (process->placement.rank < 0 && parent)
        process->placement = parent->placement;
    map_remove(&keeper->statuses, (uint64_t)identity.pid);
    if (process->is_job)
        announce(keeper, process);
    return process;
}

struct tracee *lineage_meet(struct keeper *keeper, pid_t tid)
{
    struct tracee *tracee = find(&keeper->tracees, tid);
    struct relative identity;
    if (tracee || !family_describe(tid, &identity))
        return tracee;
    struct traced_process *process =
        find(&keeper->processes, identity.pid) ?: meet_process(keeper, identity);
    tracee = process ? create(&keeper->tracees, tid, sizeof *tracee) : NULL;
    if (tracee) {
        *tracee = (struct tracee){tid, process, .sectors_at_fetched = -1};
        process->thread_count++;
    }
    return tracee;
}

static void forget(struct keeper *keeper, struct tracee *tracee)
{
    struct traced_process *process = tracee->process;
    map_remove(&keeper->tracees, (uint64_t)tracee->tid);
    free(tracee);
    if (--process->thread_count > 0)
        return;
    map_remove(&keeper->processes, (uint64_t)process->identity.pid);
    ARRAY_FREE(&process->descriptors);
    free(process);
}

static void report_kin(struct keeper *keeper, const struct tracee *tracee, enum call call,
                       pid_t other, int status)
{
    struct keeper_report report =
        keeper_report_of(keeper, tracee, REPORT_ON_PROCESS, call == CALL_EXIT ? 0 : other);
    report.other_pid = other;
    report.operation.call = (uint8_t)call;
    report.operation.detail = (uint32_t)status;
    keeper_send(keeper, &report, NULL);
}

static uint64_t sharing_flags(const struct tracee *tracee)
{
    uint64_t flags = TRACEE_ARGUMENT(tracee, flags);
    if (tracee->kind->data)
        inspect_memory(tracee, TRACEE_ARGUMENT(tracee, data), &flags, sizeof flags);
    return flags;
}

bool lineage_begin_sharing(struct keeper *keeper, struct tracee *tracee)
{
    (void)keeper;
    uint64_t flags = sharing_flags(tracee);
    if (!(flags & CLONE_FILES) != !(flags & CLONE_THREAD))
        tracee->process->shares_oddly = true;
    return false;
}

void lineage_note_fork(struct keeper *keeper, struct tracee *parent, int event, pid_t child)
{
    bool is_thread = event == PTRACE_EVENT_CLONE;
    if (parent->kind && parent->kind->shape == SHAPE_CLONE)
        is_thread = sharing_flags(parent) & CLONE_THREAD;
    else
        parent->kind = NULL;
    if (!is_thread)
        report_kin(keeper, parent, CALL_FORK, child, 0);
}

/* A thread that executes a program takes the first thread's id, and neither is reported as ended.
 */
void lineage_note_exec(struct keeper *keeper, struct tracee *tracee, pid_t former_tid)
{
    struct tracee *former = find(&keeper->tracees, former_tid);
    if (former && former != tracee)
        forget(keeper, former);
    struct traced_process *process = tracee->process;
    *tracee = (struct tracee){tracee->tid, process, .has_run = true, .sectors_at_fetched = -1};
    family_describe(tracee->tid, &process->identity);
    process->placement = family_placement(tracee->tid);
    keeper->command = 0;
    process->is_job = true;
    process->is_unreadable = process->shares_oddly = false;
    ARRAY_FREE(&process->descriptors);
    announce(keeper, process);

    char program[PATH_MAX];
    inspect_link(inspect_path(tracee, "exe").text, program);
    struct keeper_report report = keeper_report_of(keeper, tracee, REPORT_ON_PROGRAM, 0);
    report.operation.call = CALL_EXEC;
    keeper_send_text(keeper, report, program);
}

/* The first thread is reported last, with the process's status. */
void lineage_note_end(struct keeper *keeper, pid_t tid, int status)
{
    struct tracee *tracee = find(&keeper->tracees, tid);
    if (!tracee)
        return;
    if (tid == tracee->process->identity.pid && tracee->process->is_job) {
        tracee->kind = NULL;
        report_kin(keeper, tracee, CALL_EXIT, tid, status);
        uint64_t *kept = map_insert(&keeper->statuses, (uint64_t)tid);
        if (kept)
            *kept = (uint64_t)status;
    }
    forget(keeper, tracee);
}

static int status_in(const siginfo_t *child)
{
    if (child->si_code == CLD_EXITED)
        return W_EXITCODE(child->si_status, 0);
    if (child->si_code == CLD_KILLED || child->si_code == CLD_DUMPED)
        return child->si_status | (child->si_code == CLD_DUMPED ? WCOREFLAG : 0);
    return W_STOPCODE(SIGSTOP);
}

/* A parent need not ask for the status. But a tracer hears of an end before the parent does. */
void lineage_end_wait(struct keeper *keeper, struct tracee *tracee, int64_t result)
{
    uint64_t address = TRACEE_ARGUMENT(tracee, data);
    const uint64_t *kept = map_find(&keeper->statuses, (uint64_t)result);
    int status = kept ? (int)*kept : W_STOPCODE(SIGSTOP);
    pid_t child = (pid_t)result;
    siginfo_t information;
    if (tracee->kind->shape == SHAPE_WAIT) {
        if (child > 0 && address)
            inspect_memory(tracee, address, &status, sizeof status);
    } else if (result == 0 && !(TRACEE_ARGUMENT(tracee, flags) & WNOWAIT) &&
               inspect_memory(tracee, address, &information, sizeof information)) {
        child = information.si_pid;
        status = status_in(&information);
    }
    if (child <= 0 || !(WIFEXITED(status) || WIFSIGNALED(status)))
        return;
    map_remove(&keeper->statuses, (uint64_t)child);
    report_kin(keeper, tracee, CALL_WAIT, child, status);
}
