/* Reads, writes and syncs through io_uring. A request is noted when it is submitted, and sent
 * by the thread that completes it, which may be one of the kernel's workers. */
#ifndef FEEDSCOPE_CAPTURE_BPF_KERNEL_IO_URING_H
#define FEEDSCOPE_CAPTURE_BPF_KERNEL_IO_URING_H

#include "capture/bpf/kernel/faults.h"
#include "capture/bpf/kernel/machine.h"
#include "capture/bpf/kernel/transfers.h"

/* The IORING_OP_* numbers, as bits. */
#define OPCODE(number) (UINT64_C(1) << (number))
#define URING_VECTORS (OPCODE(1) | OPCODE(2) | OPCODE(60) | OPCODE(61))
#define URING_READS (OPCODE(1) | OPCODE(4) | OPCODE(22) | OPCODE(60))
#define URING_WRITES (OPCODE(2) | OPCODE(5) | OPCODE(23) | OPCODE(61))
#define URING_SYNCS OPCODE(3)
/* The others that move data: sends, receives, splice, commands to a device, multishot reads. */
#define URING_UNDECODED \
    (OPCODE(9) | OPCODE(10) | OPCODE(26) | OPCODE(27) | OPCODE(30) | OPCODE(46) | OPCODE(47) | \
     OPCODE(48) | OPCODE(49) | OPCODE(58))

/* IOSQE_*, which a request's flags start with. */
enum { REQUEST_LINKS = 1 << 2 | 1 << 3, REQUEST_PICKS_BUFFER = 1 << 5, REQUEST_IS_SILENT = 1 << 6 };
enum { MOST_REQUESTS = 16384, TASK_IS_WORKER = 0x10 };

struct request {
    uint64_t start_ns, user_data;
    int64_t offset;
    uint64_t bytes_asked;
    struct user_piece buffer; /* the first: a list of them need not outlast the submission */
    uint64_t fetched;
    int32_t process, tid;
    uint16_t write_flags;
    uint16_t call;
};

/* By the address of the kernel's own. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, MOST_REQUESTS);
    __type(key, uint64_t);
    __type(value, struct request);
} requests SEC(".maps");

/* A request is issued between its submission and whatever its thread does next. */
VERIFIED_ONCE int settle_request(struct thread *thread)
{
    if (!thread)
        return 0;
    uint64_t address = thread->issuing;
    struct request *request = bpf_map_lookup_elem(&requests, &address);
    if (request)
        request->fetched += fetched_bytes(bpf_get_current_task_btf()) - thread->fetched;
    thread->issuing = 0;
    return 0;
}

INLINE void describe_transfer(struct thread *thread, struct request *request, uint64_t address,
                              bool is_vector)
{
    request->offset = FIELD(io_rw, address, kiocb.ki_pos);
    request->write_flags = (uint16_t)FIELD(io_rw, address, flags);
    request->buffer = (struct user_piece){FIELD(io_rw, address, addr), FIELD(io_rw, address, len)};
    request->bytes_asked = request->buffer.size;
    if (!is_vector)
        return;
    aim_at_pieces(thread, request->buffer.address, LESSER(request->buffer.size, 1024));
    read_user(&request->buffer, sizeof request->buffer, request->buffer.address);
    copy_buffers(thread, 0);
    request->bytes_asked = thread->copying.total;
}

/* Before Linux 6.4 it had another name, to which the recorder then attaches this. */
SEC("tp_btf/io_uring_submit_req")
int on_submission(const uint64_t *context)
{
    uint64_t address = context[0];
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread *thread = traced_thread(task);
    if (!thread)
        return 0;
    settle_fault(thread);
    if (thread->issuing)
        settle_request(thread);
    uint8_t number = FIELD(io_kiocb, address, opcode);
    uint64_t opcode = number < 64 ? OPCODE(number) : 0;
    uint32_t flags = FIELD(io_kiocb, address, flags);
    bool is_chained = thread->is_chaining || flags & REQUEST_LINKS;
    thread->is_chaining = (flags & REQUEST_LINKS) != 0;
    bool is_decoded = opcode & (URING_READS | URING_WRITES | URING_SYNCS);
    if (!is_decoded || flags & REQUEST_IS_SILENT || is_32_bit_call(task)) {
        bpf_map_delete_elem(&requests, &address);
        if (is_decoded || opcode & URING_UNDECODED)
            tell_undecoded(thread, UNDECODED_IO_URING);
        return 0;
    }
    struct request request = {
        .start_ns = bpf_ktime_get_ns(),
        .user_data = FIELD(io_kiocb, address, cqe.user_data),
        .offset = NO_OFFSET,
        .process = task->tgid,
        .tid = is_announced(thread) ? thread->tid : 0,
        .call = opcode & URING_READS    ? CALL_URING_READ
                : opcode & URING_WRITES ? CALL_URING_WRITE
                                        : CALL_URING_SYNC,
    };
    if (request.call != CALL_URING_SYNC)
        describe_transfer(thread, &request, address, opcode & URING_VECTORS);
    if (flags & REQUEST_PICKS_BUFFER)
        request.buffer.size = 0;
    if (bpf_map_update_elem(&requests, &address, &request, BPF_ANY) != 0)
        count(&shared.lost_events, 1);
    /* A chain is issued after its last link, and what it fetches cannot be told apart. */
    thread->issuing = is_chained ? 0 : address;
    thread->fetched = fetched_bytes(task);
    return 0;
}

INLINE void send_request(struct thread *thread, const struct request *request, uint64_t address)
{
    struct ebpf_message *call = &thread->call;
    struct target *target = &thread->second;
    aim_at_file(thread, target, FOLLOW(io_kiocb, address, file));
    uint64_t wanted = LESSER(bytes_wanted(call->result), request->buffer.size);
    if (has_path(target)) {
        call->key = target->key;
        if (call->call != CALL_URING_SYNC &&
            (call->offset == NO_OFFSET ||
             (call->call == CALL_URING_WRITE && appends(target, request->write_flags))))
            call->offset =
                call->result > 0 ? FIELD(io_rw, address, kiocb.ki_pos) - call->result : NO_OFFSET;
        if (shared.unwanted[ebpf_slot_of(target->key)] == target->key)
            wanted = 0;
    } else if (target->kind != TARGET_SOCKET || call->call == CALL_URING_SYNC ||
               call->result == -EAGAIN || !read_socket(thread, target->file)) {
        return;
    }
    aim_at_buffer(thread, request->buffer.address, request->buffer.size);
    copy_content(thread, wanted);
    call->bytes_asked = request->bytes_asked;
    if (!has_path(target)) {
        send_socket_call(thread, call->call == CALL_URING_WRITE ? CALL_SEND : CALL_RECEIVE);
        return;
    }
    struct {
        struct ebpf_message header;
        int64_t submitter;
    } message = {*call, request->tid};
    message.header.kind = MESSAGE_REQUEST;
    send_event(thread, &message.header, sizeof message);
}

/* This runs as a thread leaves the kernel or waits in io_uring_enter, so no recorded call is in
 * progress and `thread->call` is free. */
SEC("tp_btf/io_uring_complete")
int on_completion(const uint64_t *context)
{
    uint64_t address = context[1];
    struct request *found = bpf_map_lookup_elem(&requests, &address);
    if (!found)
        return 0;
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread *thread = traced_thread(task);
    if (thread && thread->issuing)
        settle_request(thread);
    struct request request = *found;
    bpf_map_delete_elem(&requests, &address);
    if (request.user_data != FIELD(io_kiocb, address, cqe.user_data))
        return 0;
    int32_t result = FIELD(io_kiocb, address, cqe.res);
    if (!thread || thread->shape != SHAPE_NONE) {
        count(&shared.lost_events, result > 0);
        return 0;
    }
    if (request.process != task->tgid) /* its buffer is in another address space */
        request.buffer.size = 0;
    if (task->flags & TASK_IS_WORKER && request.tid != thread->tid) {
        request.fetched += fetched_bytes(task) - thread->fetched;
        thread->fetched = fetched_bytes(task);
    }
    thread->hook = HOOK_IO_URING;
    thread->call = (struct ebpf_message){
        .call = (uint8_t)request.call,
        .start_ns = request.start_ns,
        .end_ns = bpf_ktime_get_ns(),
        .offset = request.offset,
        .result = result,
        .storage_sectors = (uint32_t)(request.fetched >> SECTOR_BITS),
    };
    send_request(thread, &request, address);
    return 0;
}

#endif
