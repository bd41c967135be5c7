/* Page faults on mapped files.
 *
 * The kernel has a tracepoint where a fault looks for its page, and one where it has mapped a run
 * of pages, but none at a fault's end. One that has to wait for storage is tried again afterwards,
 * and so passes one of the two again: that is its end.
 *
 * Before Linux 6.12 there is only the tracepoint where a page enters the cache. It shows the faults
 * that fetch something, and not how long they take. */
#ifndef FEEDSCOPE_CAPTURE_BPF_KERNEL_FAULTS_H
#define FEEDSCOPE_CAPTURE_BPF_KERNEL_FAULTS_H

#include "capture/bpf/kernel/files.h"

enum { SECTOR_BITS = 9 };

INLINE uint64_t fetched_bytes(struct task_struct *task)
{
    return bpf_core_field_exists(task->ioac.read_bytes) ? task->ioac.read_bytes : 0;
}

/* Sends the fault that is open. The recorder knows the size of a page. */
VERIFIED_ONCE int end_fault(struct thread *thread, uint64_t end_ns)
{
    if (!thread)
        return 0;
    struct fault *fault = &thread->fault;
    uint64_t fetched = fetched_bytes(bpf_get_current_task_btf()) - fault->fetched;
    struct ebpf_message message = {
        .kind = MESSAGE_FAULT,
        .call = CALL_FAULT,
        .start_ns = fault->start_ns,
        .end_ns = end_ns,
        .key = fault->key,
        .offset = (int64_t)fault->first_page,
        .bytes_asked = fault->last_page - fault->first_page + 1,
        .storage_sectors = (uint32_t)(fetched >> SECTOR_BITS),
    };
    fault->start_ns = 0;
    thread->fetched += fetched; /* a call that faults is not charged as well */
    if (shared.mapped[ebpf_slot_of(message.key)])
        send_event(thread, &message, sizeof message);
    return 0;
}

INLINE void settle_fault(struct thread *thread)
{
    if (thread->fault.start_ns)
        end_fault(thread, thread->fault.start_ns);
}

/* Opens a fault, unless the one that is open goes on: then this is true. The kernel counts a fault
 * when it is over. */
INLINE bool continue_fault(struct thread *thread, struct task_struct *task, uint64_t mapping,
                           uint64_t first, uint64_t last)
{
    struct fault *fault = &thread->fault;
    uint64_t key = inode_key(FOLLOW(address_space, mapping, host));
    uint64_t finished = task->min_flt + task->maj_flt;
    if (fault->start_ns && fault->key == key && fault->finished == finished) {
        fault->first_page = LESSER(fault->first_page, first);
        fault->last_page = last > fault->last_page ? last : fault->last_page;
        return true;
    }
    settle_fault(thread);
    *fault = (struct fault){bpf_ktime_get_ns(), key, first, last, fetched_bytes(task), finished};
    return false;
}

/* What mmap itself brings in is charged to that call. */
SEC("tp_btf/mm_filemap_fault")
int on_fault(const uint64_t *context)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread *thread = traced_thread(task);
    if (thread && thread->shape != SHAPE_MAP &&
        continue_fault(thread, task, context[0], context[1], context[1]))
        end_fault(thread, bpf_ktime_get_ns());
    return 0;
}

SEC("tp_btf/mm_filemap_map_pages")
int on_pages_mapped(const uint64_t *context)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread *thread = traced_thread(task);
    if (!thread || thread->shape == SHAPE_MAP)
        return 0;
    bool has_waited = continue_fault(thread, task, context[0], context[1], context[2]);
    return end_fault(thread, has_waited ? bpf_ktime_get_ns() : thread->fault.start_ns);
}

SEC("tp_btf/mm_filemap_add_to_page_cache")
int on_page_cached(const uint64_t *context)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread *thread = traced_thread(task);
    if (thread && thread->shape == SHAPE_NONE && !thread->issuing) {
        uint64_t page = FIELD(folio, context[0], index);
        continue_fault(thread, task, FOLLOW(folio, context[0], mapping), page, page);
    }
    return 0;
}

#endif
