/* The programs that run in the kernel: here, the two around each system call. They are one unit of
 * compilation because linking eBPF objects would need bpftool. */
#include "capture/bpf/kernel/io_uring.h"
#include "capture/bpf/kernel/machine.h"
#include "capture/bpf/kernel/metadata.h"
#include "capture/bpf/kernel/processes.h"
#include "capture/bpf/kernel/transfers.h"

/* The kernel lends the helpers that read memory only to programs that may be used under the GPL. */
const char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* A call that ends with one of these is about to be restarted. */
enum { FIRST_RESTART_CODE = 512, LAST_RESTART_CODE = 516 };

#define SHAPE(name) (UINT64_C(1) << SHAPE_##name)
#define IS_ONE_OF(shape, shapes) ((shapes) >> (shape) & 1)
#define BUFFER_SHAPES (SHAPE(BUFFER) | SHAPE(PIECES) | SHAPE(MESSAGE) | SHAPE(MESSAGES))
#define DESCRIPTOR_SHAPES \
    (BUFFER_SHAPES | SHAPE(COPY) | SHAPE(CLOSE) | SHAPE(SEEK) | SHAPE(ON_DESCRIPTOR) | \
     SHAPE(LIST) | SHAPE(MAP) | SHAPE(ADVISE) | SHAPE(CONNECT) | SHAPE(SHUTDOWN))
#define FETCHING_SHAPES (BUFFER_SHAPES | SHAPE(COPY) | SHAPE(MAP) | SHAPE(ADVISE))
#define DETAILED_SHAPES (SHAPE(SEEK) | SHAPE(MAP) | SHAPE(ADVISE) | SHAPE(SHUTDOWN))

/* A descriptor is looked at before the call: afterwards its number may be another file's. */
SEC("tp_btf/sys_enter")
int on_call(const uint64_t *context)
{
    struct task_struct *task = bpf_get_current_task_btf();
    uint64_t number = context[1];
    bool is_foreign = is_32_bit_call(task) || number >> 30 == 1; /* or x32 */
    if (!is_foreign && (number >= SYSCALL_NUMBER_LIMIT || !settings.calls[number].shape))
        return 0;
    struct thread *thread = traced_thread(task);
    if (!thread)
        return 0;
    if (is_foreign)
        return tell_undecoded(thread, UNDECODED_32_BIT);
    settle_fault(thread);
    if (thread->shape != SHAPE_NONE) /* the kernel skipped the hook at the last call's end */
        count(&shared.lost_events, 1);
    thread->shape = SHAPE_NONE;
    thread->number = (uint16_t)number;
    thread->hook = HOOK_ENTER;
    keep_arguments(thread->arguments, (void *)context[0]);
    const volatile struct syscall_kind *row = row_of(thread);
    uint32_t shape = row->shape & 63;
    if (shape == SHAPE_LINUX_AIO || shape == SHAPE_IO_URING)
        return tell_undecoded(thread,
                              shape == SHAPE_IO_URING ? UNDECODED_IO_URING : UNDECODED_LINUX_AIO);
    if (shape == SHAPE_MAP && ARGUMENT(thread, second_flags) & MAP_NO_FILE)
        return 0;
    if (IS_ONE_OF(shape, DESCRIPTOR_SHAPES))
        aim_at_file(thread, &thread->target, file_of(thread->arguments[row->descriptor & 7]));
    if (IS_ONE_OF(shape, BUFFER_SHAPES))
        begin_transfer(thread, row);
    else if (shape == SHAPE_COPY)
        begin_copy(thread);
    else if (shape == SHAPE_CLOSE && thread->target.kind == TARGET_SOCKET &&
             !read_socket(thread, thread->target.file))
        return 0;
    thread->shape = (uint8_t)shape;
    thread->fetched = fetched_bytes(task);
    thread->call = (struct ebpf_message){
        .call = row->call, .start_ns = bpf_ktime_get_ns(), .offset = NO_OFFSET};
    return 0;
}

VERIFIED_ONCE int end_other_call(struct thread *thread, uint32_t shape)
{
    if (!thread)
        return 0;
    struct ebpf_message *call = &thread->call;
    if (IS_ONE_OF(shape & 63, DETAILED_SHAPES))
        call->detail = (uint32_t)ARGUMENT(thread, flags);
    if (shape == SHAPE_COPY) {
        end_copy(thread);
    } else if (shape == SHAPE_OPEN || shape == SHAPE_OPEN_HOW) {
        end_open(thread, shape);
    } else if (shape == SHAPE_ON_PATH) {
        end_on_path(thread);
    } else if (shape == SHAPE_RENAME) {
        end_path_call(thread);
    } else if (shape == SHAPE_LIST) {
        end_listing(thread);
    } else if (shape == SHAPE_MAP || shape == SHAPE_ADVISE) {
        end_range(thread, shape);
    } else if (shape == SHAPE_WAIT || shape == SHAPE_WAIT_INFO) {
        end_wait(thread, shape);
    } else if (shape == SHAPE_CONNECT || shape == SHAPE_ACCEPT || shape == SHAPE_SHUTDOWN ||
               (shape == SHAPE_CLOSE && thread->target.kind == TARGET_SOCKET)) {
        end_on_socket(thread, shape);
    } else {
        if (shape == SHAPE_SEEK && call->result >= 0) {
            call->offset = call->result;
            call->result = 0;
        }
        send_on_target(thread);
    }
    return 0;
}

SEC("tp_btf/sys_exit")
int on_return(const uint64_t *context)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread *thread = traced_thread(task);
    if (!thread)
        return 0;
    if (thread->issuing)
        settle_request(thread);
    uint32_t shape = thread->shape & 63;
    if (shape == SHAPE_NONE)
        return 0;
    thread->call.end_ns = bpf_ktime_get_ns();
    thread->shape = SHAPE_NONE;
    thread->hook = HOOK_EXIT;
    int64_t result = thread->call.result = (int64_t)context[1];
    if (result >= -LAST_RESTART_CODE && result <= -FIRST_RESTART_CODE)
        return 0;
    settle_fault(thread);
    if (IS_ONE_OF(shape, FETCHING_SHAPES))
        thread->call.storage_sectors =
            (uint32_t)((fetched_bytes(task) - thread->fetched) >> SECTOR_BITS);
    if (IS_ONE_OF(shape, BUFFER_SHAPES))
        end_transfer(thread, shape);
    else
        end_other_call(thread, shape);
    return 0;
}
