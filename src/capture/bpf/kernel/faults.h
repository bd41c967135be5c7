/* Page faults on mapped files.
 *
 * The kernel has a tracepoint where a fault looks for its page, and one where it has mapped a run
 * of pages, but none at a fault's end. One that has to wait for storage is tried again afterwards,
 * and so passes one of the two again: that is its end. */
#ifndef FEEDSCOPE_CAPTURE_BPF_KERNEL_FAULTS_H
#define FEEDSCOPE_CAPTURE_BPF_KERNEL_FAULTS_H

#include "capture/bpf/kernel/files.h"

enum { SECTOR_BITS = 9 };

INLINE uint64_t fetched_bytes(struct task_struct *task)
{
    return bpf_core_field_exists(task->ioac.read_bytes) ? task->ioac.read_bytes : 0;
}

/* Sends the fault that is open as one on those pages. The recorder knows their size. */
VERIFIED_ONCE int end_fault(struct thread *thread, uint64_t first, uint64_t last, uint64_t end_ns)
{
    if (!thread)
        return 0;
    uint64_t fetched = fetched_bytes(bpf_get_current_task_btf()) - thread->fault.fetched;
    struct ebpf_message message = {
        .kind = MESSAGE_FAULT,
        .call = CALL_FAULT,
        .start_ns = thread->fault.start_ns,
        .end_ns = end_ns,
        .key = thread->fault.key,
        .offset = (int64_t)first,
        .bytes_asked = last - first + 1,
        .storage_sectors = (uint32_t)(fetched >> SECTOR_BITS),
    };
    thread->fault.start_ns = 0;
    thread->fetched += fetched; /* a call that faults is not charged as well */
    send_event(thread, &message, sizeof message);
    return 0;
}

INLINE void settle_fault(struct thread *thread)
{
    if (thread->fault.start_ns)
        end_fault(thread, thread->fault.page, thread->fault.page, thread->fault.start_ns);
}

INLINE void see_fault(uint64_t mapping, uint64_t first, uint64_t last, bool is_mapped)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread *thread = traced_thread(task);
    /* What mmap itself brings in is charged to that call. */
    if (!thread || thread->shape == SHAPE_MAP)
        return;
    uint64_t key = inode_key((uint64_t)FIELD(address_space, mapping, host));
    uint64_t now_ns = bpf_ktime_get_ns();
    struct fault *fault = &thread->fault;
    bool is_retry =
        fault->start_ns && fault->key == key && fault->page >= first && fault->page <= last;
    if (!is_retry) {
        settle_fault(thread);
        *fault = (struct fault){now_ns, key, first, fetched_bytes(task)};
    }
    if (is_retry || is_mapped)
        end_fault(thread, first, last, now_ns);
}

SEC("tp_btf/mm_filemap_fault")
int on_fault(const uint64_t *context)
{
    see_fault(context[0], context[1], context[1], false);
    return 0;
}

SEC("tp_btf/mm_filemap_map_pages")
int on_pages_mapped(const uint64_t *context)
{
    see_fault(context[0], context[1], context[2], true);
    return 0;
}

#endif
