/* Usage: refusing CALL COMMAND...
 * Runs the command with that system call failing with EPERM, as in a container. */
#include <errno.h>
#include <seccomp.h>
#include <unistd.h>

int main(int count, char **words)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (count < 3 ||
        seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), seccomp_syscall_resolve_name(words[1]),
                         0) ||
        seccomp_load(filter))
        return 2;
    execv(words[2], words + 2);
    return 127;
}
