/* Copying the job's buffers into the ring, where the recorder hashes them. */
#ifndef FEEDSCOPE_CAPTURE_BPF_KERNEL_CONTENT_H
#define FEEDSCOPE_CAPTURE_BPF_KERNEL_CONTENT_H

#include "capture/bpf/kernel/sending.h"

enum { PIECE_BYTES = 4096, MOST_STEPS = 1 << 20 };

/* The ring reserves only sizes that the verifier knows. */
INLINE bool put_in_room(const struct ebpf_message *header, uint64_t address, uint64_t size,
                        uint64_t room, uint64_t flag)
{
    struct ebpf_message *message = bpf_ringbuf_reserve(&ring, sizeof *message + room, 0);
    if (!message)
        return false;
    *message = *header;
    message->payload_bytes = (uint16_t)size;
    if (!read_user(message + 1, (uint32_t)size, address)) {
        bpf_ringbuf_discard(message, flag);
        return false;
    }
    bpf_ringbuf_submit(message, flag);
    return true;
}

/* Content leaves the last quarter of the ring to events, which matter more. */
VERIFIED_ONCE int put_with_content(const struct ebpf_message *header, uint64_t address,
                                   uint64_t size)
{
    uint64_t waiting_bytes = ring_waiting_bytes();
    if (!header || waiting_bytes > settings.ring_bytes / 4 * 3)
        return false;
    uint64_t flag = wake_flag(waiting_bytes);
    if (size <= PIECE_BYTES / 32)
        return put_in_room(header, address, size, PIECE_BYTES / 32, flag);
    if (size <= PIECE_BYTES / 4)
        return put_in_room(header, address, size, PIECE_BYTES / 4, flag);
    return size <= PIECE_BYTES && put_in_room(header, address, size, PIECE_BYTES, flag);
}

struct user_piece {
    uint64_t address, size;
};

/* Copies one piece, or goes on to the next buffer. */
static long copy_step(uint32_t step, struct thread **context)
{
    (void)step;
    struct thread *thread = *context;
    struct copying *copying = &thread->copying;
    uint64_t size = LESSER(copying->size, copying->wanted - copying->copied);
    if (size > 0) {
        size = LESSER(size, PIECE_BYTES);
        struct ebpf_message piece = {
            .kind = MESSAGE_PIECE, .tid = thread->tid, .offset = (int64_t)copying->copied};
        if (put_with_content(&piece, copying->address, size))
            copying->copied += size;
        else
            copying->wanted = copying->copied;
        copying->address += size;
        copying->size -= size;
        return LOOP_ON;
    }
    struct user_piece next;
    if (copying->piece_count == 0 || !read_user(&next, sizeof next, copying->pieces))
        return LOOP_DONE;
    copying->pieces += sizeof next;
    copying->piece_count--;
    copying->address = next.address;
    copying->size = next.size;
    copying->total += next.size;
    return LOOP_ON;
}

/* Sends up to `wanted` bytes of the buffers in `thread->copying`, and adds up their sizes. */
VERIFIED_ONCE int copy_buffers(struct thread *thread, uint64_t wanted)
{
    if (!thread)
        return 0;
    thread->copying.wanted = is_announced(thread) ? wanted : 0;
    thread->copying.copied = 0;
    thread->copying.total = thread->copying.size;
    struct thread *context = thread;
    bpf_loop(MOST_STEPS, copy_step, (void *)&context, 0);
    return 0;
}

INLINE void aim_at_buffer(struct thread *thread, uint64_t address, uint64_t size)
{
    thread->copying.address = address;
    thread->copying.size = size;
    thread->copying.piece_count = 0;
}

INLINE void aim_at_pieces(struct thread *thread, uint64_t pieces, uint64_t piece_count)
{
    thread->copying.size = 0;
    thread->copying.pieces = pieces;
    thread->copying.piece_count = piece_count;
}

#endif
