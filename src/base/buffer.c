#include "base/buffer.h"

#include "base/array.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "formats are read in host byte order");

uint8_t *buffer_grow(struct buffer *buffer, size_t size)
{
    size_t wanted;
    if (buffer->failed || __builtin_add_overflow(buffer->size, size, &wanted) ||
        !array_reserve((void *)&buffer->bytes, &buffer->capacity, MAX(wanted, 1), 1)) {
        buffer->failed = true;
        return NULL;
    }
    buffer->size = wanted;
    return buffer->bytes + wanted - size;
}

void buffer_put(struct buffer *buffer, const void *bytes, size_t size)
{
    uint8_t *end = buffer_grow(buffer, size);
    if (end && size > 0)
        memcpy(end, bytes, size);
}

void buffer_put_u8(struct buffer *buffer, uint8_t value)
{
    buffer_put(buffer, &value, sizeof value);
}

void buffer_put_u32(struct buffer *buffer, uint32_t value)
{
    buffer_put(buffer, &value, sizeof value);
}

void buffer_put_u64(struct buffer *buffer, uint64_t value)
{
    buffer_put(buffer, &value, sizeof value);
}

void buffer_put_varint(struct buffer *buffer, uint64_t value)
{
    uint8_t bytes[10];
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size++] = (uint8_t)value;
    buffer_put(buffer, bytes, size);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}
