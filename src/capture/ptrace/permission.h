/* Whether the kernel lets us trace, and if not, what to tell the user. */
#ifndef FEEDSCOPE_CAPTURE_PTRACE_PERMISSION_H
#define FEEDSCOPE_CAPTURE_PTRACE_PERMISSION_H

#include "base/error.h"

#include <sys/types.h>

/* Tries all that the tracer needs on a child of its own. The process must have one thread. */
bool ptrace_is_permitted(struct error *error);

/* Says why seizing a process failed with this errno. Always false. */
bool ptrace_explain_refusal(pid_t pid, int code, struct error *error);

#endif
