/* Calls that move bytes, on files and on sockets. */
#ifndef FEEDSCOPE_CAPTURE_BPF_KERNEL_TRANSFERS_H
#define FEEDSCOPE_CAPTURE_BPF_KERNEL_TRANSFERS_H

#include "capture/bpf/kernel/content.h"
#include "capture/bpf/kernel/files.h"
#include "capture/bpf/kernel/sockets.h"

enum { OPEN_APPEND = 02000, WRITE_APPEND = 0x10, WRITE_NO_APPEND = 0x20 };
enum { RECEIVE_PEEK = 0x2, RECEIVE_TRUNCATED = 0x20, RECEIVE_ERROR_QUEUE = 0x2000 };

INLINE bool is_writing(uint32_t call)
{
    return (call >= CALL_WRITE && call <= CALL_PWRITEV) || call == CALL_SEND ||
           call == CALL_SENDFILE_OUT || call == CALL_COPY_OUT || call == CALL_SPLICE_OUT ||
           call == CALL_URING_WRITE;
}

INLINE int64_t ask_place(const struct target *target)
{
    return target->placing == PLACE_END ? FIELD(inode, target->inode, i_size)
                                        : FIELD(file, target->file, f_pos);
}

/* With O_APPEND, Linux appends even when it is given an offset. */
INLINE bool appends(const struct target *target, uint64_t flags)
{
    return flags & WRITE_APPEND ||
           (FIELD(file, target->file, f_flags) & OPEN_APPEND && !(flags & WRITE_NO_APPEND));
}

INLINE void begin_placing(struct target *target, enum placing placing, uint64_t given)
{
    target->placing = placing;
    target->offset = placing < PLACE_POSITION ? (int64_t)given : ask_place(target);
}

INLINE int64_t end_placing(const struct target *target, int64_t result)
{
    int64_t moved = result > 0 ? result : 0;
    int64_t end = 0;
    if (target->placing == PLACE_GIVEN)
        return target->offset;
    if (target->placing != PLACE_POINTED)
        return ask_place(target) == target->offset + moved ? target->offset : NO_OFFSET;
    bool is_read = result >= 0 && read_user(&end, sizeof end, (uint64_t)target->offset);
    return is_read ? end - moved : NO_OFFSET;
}

INLINE void begin_transfer(struct thread *thread, const volatile struct syscall_kind *row)
{
    struct target *target = &thread->target;
    if (target->kind != TARGET_FILE)
        return;
    uint64_t offset = thread->arguments[row->offset & 7];
    bool is_given = row->offset && !(row->flags && (int64_t)offset == NO_OFFSET);
    bool is_appending = is_writing(row->call) && appends(target, thread->arguments[row->flags & 7]);
    begin_placing(target,
                  is_appending ? PLACE_END
                  : is_given   ? PLACE_GIVEN
                               : PLACE_POSITION,
                  offset);
}

VERIFIED_ONCE int begin_copy(struct thread *thread)
{
    if (!thread)
        return 0;
    aim_at_file(thread, &thread->second, file_of(ARGUMENT(thread, second_descriptor)));
    uint64_t from = ARGUMENT(thread, offset);
    uint64_t to = ARGUMENT(thread, second_offset);
    begin_placing(&thread->target, from ? PLACE_POINTED : PLACE_POSITION, from);
    begin_placing(&thread->second, to ? PLACE_POINTED : PLACE_POSITION, to);
    return 0;
}

/* The kernel's own totals, with which the trace is reconciled, include pipes and sockets. */
INLINE void count_other_bytes(uint32_t call, int64_t result)
{
    if (result > 0 && call != CALL_SEND && call != CALL_RECEIVE)
        count(is_writing(call) ? &shared.other_bytes_written : &shared.other_bytes_read,
              (uint64_t)result);
}

INLINE uint64_t bytes_wanted(int64_t result)
{
    return result > 0 ? LESSER((uint64_t)result, settings.content_bytes) : 0;
}

INLINE void copy_content(struct thread *thread, uint64_t wanted)
{
    copy_buffers(thread, wanted);
    thread->call.detail = (uint32_t)thread->copying.copied;
    thread->call.bytes_asked = thread->copying.total;
    if (thread->copying.copied < LESSER(wanted, thread->copying.total))
        count(&shared.short_contents, 1);
}

/* Sends `thread->call`, which moved bytes between that file and `thread->copying`. */
INLINE void send_file_transfer(struct thread *thread, uint64_t key)
{
    struct ebpf_message *call = &thread->call;
    uint64_t wanted = bytes_wanted(call->result);
    if (wanted && shared.unwanted[ebpf_slot_of(key)] == key)
        wanted = 0;
    call->key = key;
    call->bytes_asked = thread->copying.size;
    if (wanted > PIECE_BYTES || thread->copying.piece_count) {
        copy_content(thread, wanted);
    } else if (wanted && is_announced(thread)) {
        call->tid = thread->tid;
        call->detail = (uint32_t)wanted;
        if (put_with_content(call, thread->copying.address, wanted))
            return;
        call->detail = 0;
        count(&shared.short_contents, 1);
    }
    send_event(thread, call, sizeof *call);
}

/* Likewise for `thread->socket`. `flags` are MSG_*. */
VERIFIED_ONCE int send_socket_transfer(struct thread *thread, uint64_t flags)
{
    if (!thread || thread->call.result == -EAGAIN)
        return 0;
    bool is_sending = is_writing(thread->call.call);
    if (!is_sending && flags & (RECEIVE_PEEK | RECEIVE_ERROR_QUEUE))
        return 0;
    /* On TCP this flag throws the bytes away. */
    bool is_discarded =
        !is_sending && flags & RECEIVE_TRUNCATED && thread->socket.protocol == PROTOCOL_TCP;
    copy_content(thread, is_discarded ? 0 : bytes_wanted(thread->call.result));
    return send_socket_call(thread, is_sending ? CALL_SEND : CALL_RECEIVE);
}

/* A struct mmsghdr, which starts with a struct msghdr. */
struct user_message {
    struct {
        uint64_t name;
        uint32_t name_bytes;
        uint64_t pieces, piece_count;
        uint64_t control, control_bytes;
        int flags;
    } header;
    uint32_t moved_bytes;
};

INLINE void aim_at_message(struct thread *thread, const struct user_message *message)
{
    bool has_moved = thread->call.result >= 0;
    aim_at_pieces(thread, message->header.pieces, has_moved ? message->header.piece_count : 0);
    read_given_address(thread,
                       has_moved || is_writing(thread->call.call) ? message->header.name : 0,
                       message->header.name_bytes);
}

static long message_step(uint32_t index, struct thread **context)
{
    struct thread *thread = *context;
    struct user_message message;
    if (!read_user(&message, sizeof message, ARGUMENT(thread, data) + index * sizeof message)) {
        count(&shared.lost_events, 1);
        return LOOP_ON;
    }
    thread->call.result = message.moved_bytes;
    aim_at_message(thread, &message);
    send_socket_transfer(thread, ARGUMENT(thread, flags));
    return LOOP_ON;
}

/* For a call of one of the four shapes that have buffers; `thread->copying` is set for two. */
VERIFIED_ONCE int end_socket_transfer(struct thread *thread, uint32_t shape)
{
    if (!thread || !read_socket(thread, thread->target.file))
        return 0;
    int64_t result = thread->call.result;
    if (shape == SHAPE_MESSAGES && result >= 0) {
        struct thread *context = thread;
        bpf_loop((uint32_t)result, message_step, (void *)&context, 0);
        return 0;
    }
    if (shape == SHAPE_MESSAGE || shape == SHAPE_MESSAGES) {
        struct user_message message = {0};
        read_user(&message.header, sizeof message.header, ARGUMENT(thread, data));
        aim_at_message(thread, &message);
    } else if (ARGUMENT(thread, address)) {
        uint32_t size = (uint32_t)ARGUMENT(thread, length);
        if (thread->call.call == CALL_RECEIVE)
            read_user(&size, sizeof size, result >= 0 ? ARGUMENT(thread, length) : 0);
        read_given_address(thread, ARGUMENT(thread, address), size);
    }
    return send_socket_transfer(thread, shape == SHAPE_PIECES ? 0 : ARGUMENT(thread, flags));
}

INLINE void end_transfer(struct thread *thread, uint32_t shape)
{
    const volatile struct syscall_kind *row = row_of(thread);
    struct ebpf_message *call = &thread->call;
    uint64_t data = thread->arguments[row->data & 7];
    uint64_t size = thread->arguments[row->size & 7];
    if (shape == SHAPE_BUFFER)
        aim_at_buffer(thread, data, size);
    else /* only success shows that the count is sane */
        aim_at_pieces(thread, data, call->result >= 0 ? size : 0);
    if (has_path(&thread->target) && call->call != CALL_SEND && call->call != CALL_RECEIVE) {
        if (thread->target.kind == TARGET_FILE)
            call->offset = end_placing(&thread->target, call->result);
        send_file_transfer(thread, thread->target.key);
        return;
    }
    count_other_bytes(call->call, call->result);
    if (thread->target.kind == TARGET_SOCKET)
        end_socket_transfer(thread, shape);
}

VERIFIED_ONCE int end_copy_side(struct thread *thread, const struct target *target)
{
    if (!thread || !target)
        return 0;
    struct ebpf_message *call = &thread->call;
    call->bytes_asked = ARGUMENT(thread, size);
    if (has_path(target)) {
        call->key = target->key;
        call->offset = end_placing(target, call->result);
        send_event(thread, call, sizeof *call);
        return 0;
    }
    count_other_bytes(call->call, call->result);
    if (target->kind == TARGET_SOCKET && call->result != -EAGAIN &&
        read_socket(thread, target->file))
        send_socket_call(thread, is_writing(call->call) ? CALL_SEND : CALL_RECEIVE);
    return 0;
}

/* The read is charged with what came from storage. */
INLINE void end_copy(struct thread *thread)
{
    end_copy_side(thread, &thread->target);
    thread->call.call++;
    thread->call.storage_sectors = 0;
    end_copy_side(thread, &thread->second);
}

#endif
