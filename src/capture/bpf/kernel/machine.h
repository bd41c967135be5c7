/* What differs between x86-64 and aarch64, apart from the numbers of the calls. */
#ifndef FEEDSCOPE_CAPTURE_BPF_KERNEL_MACHINE_H
#define FEEDSCOPE_CAPTURE_BPF_KERNEL_MACHINE_H

#include "capture/bpf/kernel/state.h"

#ifdef __TARGET_ARCH_arm64
INLINE bool is_32_bit_call(struct task_struct *task)
{
    return task->thread_info.flags >> 22 & 1; /* TIF_32BIT */
}

INLINE void keep_arguments(uint64_t *arguments, const struct pt_regs *registers)
{
    arguments[1] = registers->orig_x0;
    arguments[2] = registers->regs[1];
    arguments[3] = registers->regs[2];
    arguments[4] = registers->regs[3];
    arguments[5] = registers->regs[4];
    arguments[6] = registers->regs[5];
}
#else
INLINE bool is_32_bit_call(struct task_struct *task)
{
    return task->thread_info.status & 2; /* TS_COMPAT, which `int 0x80` sets in any program */
}

INLINE void keep_arguments(uint64_t *arguments, const struct pt_regs *registers)
{
    arguments[1] = registers->di;
    arguments[2] = registers->si;
    arguments[3] = registers->dx;
    arguments[4] = registers->r10;
    arguments[5] = registers->r8;
    arguments[6] = registers->r9;
}
#endif

#endif
