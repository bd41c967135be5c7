#include "capture/preload/injected/lifecycle.h"

#include "capture/preload/injected/counts.h"
#include "capture/preload/injected/emit.h"
#include "capture/preload/injected/fetches.h"
#include "capture/preload/injected/wrapper.h"
#include "system/kernel.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

static void emit_kin(enum call call, uint64_t start_ticks, uint64_t end_ticks, long pid, int status)
{
    if (start_ticks && tracing())
        emit_with_bytes((struct event){.call = (uint8_t)call,
                                       .start_ticks = start_ticks,
                                       .end_ticks = end_ticks,
                                       .offset = NO_OFFSET,
                                       .result = pid,
                                       .detail = (uint32_t)status},
                        "", 1);
}

void lifecycle_note_fork(uint64_t start_ticks, uint64_t end_ticks, long child)
{
    if (child > 0)
        emit_kin(CALL_FORK, start_ticks, end_ticks, child, 0);
}

void lifecycle_note_exec(void)
{
    struct lane *lane = lane_take(PATH_MAX);
    if (!lane) {
        count_dropped_event();
        return;
    }
    char *text = (char *)(lane_event(lane) + 1);
    long length = KERNEL(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", text, PATH_MAX - 1);
    length = length < 0 ? 0 : length;
    text[length++] = '\0';
    uint64_t now = ticks_now();
    *lane_event(lane) = (struct event){.call = CALL_EXEC,
                                       .start_ticks = now,
                                       .end_ticks = now,
                                       .offset = NO_OFFSET,
                                       .text_bytes = (uint16_t)length};
    lane_publish(lane, (size_t)length);
}

void lifecycle_note_exit(int code, void *unused)
{
    (void)unused;
    if (tracing())
        fetches_tell_counts();
    uint64_t now = ticks_if_tracing();
    emit_kin(CALL_EXIT, now, now, 0, W_EXITCODE(code & 0xff, 0));
}

static void early_exit(int code)
{
    KERNEL(SYS_exit_group, code);
}

#define EXIT(name) \
    EARLY_WRAPPER(early_exit, void, name, (int code)) \
    { \
        lifecycle_note_exit(code, NULL); \
        REAL(name)(code); \
    }

/* The child of _Fork, which runs no handlers, shares every open file's position too. */
#define FORK(name) \
    WRAPPER(pid_t, name, (void)) \
    { \
        uint64_t start_ticks = ticks_if_tracing(); \
        process_share_positions(); \
        pid_t child = REAL(name)(); \
        lifecycle_note_fork(start_ticks, ticks_now(), child); \
        return child; \
    }

/* The other calls are wait4 with fewer arguments, in libc too. Only it gives the child's memory. */
WRAPPER(pid_t, wait4, (pid_t pid, int *status, int options, struct rusage *usage))
{
    int own_status = 0;
    struct rusage own_usage = {0};
    status = status ? status : &own_status;
    usage = usage ? usage : &own_usage;
    struct counts_before before = counts_before_wait(options);
    uint64_t start_ticks = ticks_if_tracing();
    pid_t child = REAL(wait4)(pid, status, options, usage);
    if (child > 0 && (WIFEXITED(*status) || WIFSIGNALED(*status))) {
        emit_kin(CALL_WAIT, start_ticks, ticks_now(), child, *status);
        counts_note_end(&before, child, usage->ru_maxrss);
    }
    return child;
}

#define WAIT(name, parameters, arguments) \
    WRAPPER(pid_t, name, parameters) \
    { \
        return wrap_wait4 arguments; \
    }

// clang-format off
EXIT(_exit)
EXIT(_Exit)
FORK(fork)
FORK(_Fork)
WAIT(wait, (int *status), (-1, status, 0, NULL))
WAIT(waitpid, (pid_t pid, int *status, int options), (pid, status, options, NULL))
WAIT(wait3, (int *status, int options, struct rusage *usage), (-1, status, options, usage))
// clang-format on

WRAPPER(int, waitid, (int kind, id_t id, siginfo_t *child, int options))
{
    siginfo_t own_child = {0};
    child = child ? child : &own_child;
    struct counts_before before = counts_before_wait(options);
    uint64_t start_ticks = ticks_if_tracing();
    int result = REAL(waitid)(kind, id, child, options);
    if (result != 0 || options & WNOWAIT || child->si_pid <= 0)
        return result;
    int code = child->si_code;
    if (code != CLD_EXITED && code != CLD_KILLED && code != CLD_DUMPED)
        return result;
    emit_kin(CALL_WAIT, start_ticks, ticks_now(), child->si_pid,
             code == CLD_EXITED ? W_EXITCODE(child->si_status, 0)
                                : child->si_status | (code == CLD_DUMPED ? WCOREFLAG : 0));
    counts_note_end(&before, child->si_pid, 0);
    return result;
}
