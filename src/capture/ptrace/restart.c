#include "capture/ptrace/restart.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

#ifdef __x86_64__

/* The kernel's ERESTARTNOHAND: it restarts the call, unless a signal handler runs first. */
enum { RESTART_UNLESS_HANDLED = 514, SEGMENT_OF_64_BIT_CODE = 0x33, EPOLL_PWAIT2 = 441 };

enum waiting { WAITS_OTHERWISE, WAITS_FOR_A_TIME, WAITS_FOR_EVER };

static enum waiting waiting_of(const struct user_regs_struct *registers)
{
    bool has_timeout = true;
    switch (registers->orig_rax) {
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        has_timeout = (int)registers->r10 >= 0;
        break;
    case EPOLL_PWAIT2:
    case SYS_semtimedop:
        has_timeout = registers->r10 != 0;
        break;
    case SYS_rt_sigtimedwait:
        has_timeout = registers->rdx != 0;
        break;
    case SYS_io_getevents:
        has_timeout = registers->r8 != 0;
        break;
    case SYS_semop:
        has_timeout = false;
        break;
    /* These fail so on a socket with a timeout. */
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_accept:
    case SYS_accept4:
        break;
    default:
        return WAITS_OTHERWISE;
    }
    return has_timeout ? WAITS_FOR_A_TIME : WAITS_FOR_EVER;
}

static void restart(pid_t tid, bool with_timeout)
{
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, tid, 0, &registers) != 0 || (long)registers.rax != -EINTR ||
        registers.cs != SEGMENT_OF_64_BIT_CODE)
        return;
    enum waiting waiting = waiting_of(&registers);
    if (waiting == WAITS_FOR_EVER || (waiting == WAITS_FOR_A_TIME && with_timeout))
        ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.rax),
               -(long)RESTART_UNLESS_HANDLED);
}

#else

static void restart(pid_t tid, bool with_timeout)
{
    (void)tid;
    (void)with_timeout;
}

#endif

void restart_after_seizing(pid_t tid)
{
    restart(tid, true);
}

void restart_after_signal(pid_t tid)
{
    restart(tid, false);
}
