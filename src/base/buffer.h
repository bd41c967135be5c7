/* A growable run of bytes to encode into. A zeroed buffer is empty.
 *
 * Running out of memory sets `failed` and makes later writes do nothing, so an encoder checks once,
 * at its end. Integers are little-endian. */
#ifndef FEEDSCOPE_BASE_BUFFER_H
#define FEEDSCOPE_BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct buffer {
    uint8_t *bytes;
    size_t size;
    size_t capacity;
    bool failed;
};

/* Adds `size` uninitialised bytes and gives their address, or NULL on failure. */
uint8_t *buffer_grow(struct buffer *buffer, size_t size);
void buffer_put(struct buffer *buffer, const void *bytes, size_t size);
void buffer_put_u8(struct buffer *buffer, uint8_t value);
void buffer_put_u32(struct buffer *buffer, uint32_t value);
void buffer_put_u64(struct buffer *buffer, uint64_t value);
/* Seven bits a byte, low bits first, as in protobuf. */
void buffer_put_varint(struct buffer *buffer, uint64_t value);
void buffer_free(struct buffer *buffer);

#endif
