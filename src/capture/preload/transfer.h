/* Recording a read or write on a descriptor. This is the hot path, so all of it is inlined. */
#ifndef FEEDSCOPE_CAPTURE_PRELOAD_TRANSFER_H
#define FEEDSCOPE_CAPTURE_PRELOAD_TRANSFER_H

#include "capture/preload/descriptors.h"
#include "capture/preload/emit.h"
#include "capture/preload/fetches.h"
#include "capture/preload/wrapper.h"

#include <unistd.h>

enum direction { READING, WRITING, APPENDING };

/* How the offset is known. Where the kernel is asked, it is asked before and after. If the two
 * answers do not differ by what the call moved, another thread or process moved the position too,
 * and the offset is unknown. */
enum placing { PLACE_GIVEN, PLACE_FOLLOWED, PLACE_ASKED, PLACE_AT_END };

struct transfer {
    enum { TRANSFER_IGNORED, TRANSFER_COUNTED, TRANSFER_RECORDED } handling;
    int number;
    enum direction direction;
    enum placing placing;
    struct descriptor *descriptor;
    uint64_t key;
    int64_t offset;
    uint64_t start_ticks;
};

/* What a call moved: in one piece, in several, or nowhere that can be seen. */
struct content {
    const void *bytes;
    const struct iovec *pieces;
};

#define NO_CONTENT ((struct content){0})

ALWAYS_INLINE int64_t transfer_ask_place(const struct transfer *transfer)
{
    if (transfer->placing == PLACE_AT_END)
        return descriptor_size(transfer->number);
    long position = KERNEL(SYS_lseek, transfer->number, 0, SEEK_CUR);
    return position < 0 ? NO_OFFSET : position;
}

/* `offset` is NO_OFFSET for a call that uses the descriptor's position. */
ALWAYS_INLINE struct transfer transfer_begin(int number, enum direction direction, int64_t offset,
                                             struct descriptor *spare)
{
    struct transfer transfer = {.number = number, .direction = direction, .offset = offset};
    if (!tracing())
        return transfer;
    struct descriptor *descriptor = transfer.descriptor = descriptor_find(number, spare);
    transfer.handling = descriptor_is_recorded(descriptor) ? TRANSFER_RECORDED : TRANSFER_COUNTED;
    if (transfer.handling == TRANSFER_COUNTED)
        return transfer;
    transfer.key = descriptor->key;
    /* With O_APPEND, Linux appends even when it is given an offset. */
    bool appends = direction == APPENDING || (direction == WRITING && descriptor->appends);
    if (!appends && offset == NO_OFFSET && descriptor_is_private(descriptor)) {
        transfer.placing = PLACE_FOLLOWED;
        transfer.offset = descriptor->position;
    } else if (appends || offset == NO_OFFSET) {
        if (atomic_load_explicit(&descriptor->mover, memory_order_relaxed))
            atomic_store(&descriptor->mover, NULL);
        transfer.placing = appends ? PLACE_AT_END : PLACE_ASKED;
        transfer.offset = transfer_ask_place(&transfer);
    }
    transfer.start_ticks = fetches_begin();
    return transfer;
}

/* Gives an event of `result` bytes its fingerprint, if it is to have one. */
ALWAYS_INLINE void content_fingerprint(struct event *event, struct content content)
{
    enum { SLOW_TO_HASH_BYTES = 16 * 1024 };
    if (!process.settings.fingerprints || event->result <= 0 || (!content.bytes && !content.pieces))
        return;
    _Atomic uint64_t *unwanted = &process.pool->unwanted[pool_unwanted_index(event->key)];
    if (atomic_load_explicit(unwanted, memory_order_relaxed) == event->key)
        return;
    size_t size = (size_t)event->result;
    event->fingerprint = content.bytes ? process.fingerprinter.of_bytes(content.bytes, size)
                                       : process.fingerprinter.of_pieces(content.pieces, size);
    event->flags = OPERATION_FINGERPRINTED;
    if (size >= SLOW_TO_HASH_BYTES)
        thread.quiet_since_ticks = ticks_now();
}

/* `result` is the call's, with errno still as the call left it. */
ALWAYS_INLINE void transfer_end(const struct transfer *transfer, enum call call,
                                struct content content, uint64_t bytes_asked, int64_t result)
{
    if (transfer->handling != TRANSFER_RECORDED) {
        if (transfer->handling == TRANSFER_COUNTED)
            count_other_bytes(transfer->direction != READING, result);
        return;
    }
    struct event event = {.call = (uint8_t)call,
                          .start_ticks = transfer->start_ticks,
                          .key = transfer->key,
                          .offset = transfer->offset,
                          .bytes_asked = bytes_asked,
                          .result = result_or_errno(result)};
    fetches_end(&event);
    int64_t end = (int64_t)((uint64_t)transfer->offset + (uint64_t)(result > 0 ? result : 0));
    if (transfer->placing == PLACE_FOLLOWED) {
        /* A signal handler may have moved it meanwhile. */
        struct descriptor *descriptor = transfer->descriptor;
        bool undisturbed = descriptor->position == transfer->offset;
        descriptor->position = end;
        if (!undisturbed)
            atomic_store(&descriptor->mover, NULL);
        if (!descriptor_is_private(descriptor) && transfer_ask_place(transfer) != end)
            event.offset = NO_OFFSET;
    } else if (transfer->placing != PLACE_GIVEN && transfer_ask_place(transfer) != end) {
        event.offset = NO_OFFSET;
    }
    content_fingerprint(&event, content);
    /* A signal handler may have forked, and then this thread's block is not ours. */
    if (tracing())
        emit_operation(event);
}

/* The pieces' sizes, which are known to be readable only if the call succeeded. */
static inline uint64_t pieces_size(const struct iovec *pieces, long count, int64_t result)
{
    uint64_t size = 0;
    for (long i = 0; result >= 0 && i < count; i++)
        size += pieces[i].iov_len;
    return size;
}

#endif
