/* The bounds-checked cursor through which every untrusted file is read.
 *
 * Reading past the end sets `failed` and gives zeros or NULL from then on, so a parser checks once
 * before it acts on what it read. Integers are little-endian. */
#ifndef FEEDSCOPE_BASE_CURSOR_H
#define FEEDSCOPE_BASE_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *next;
    size_t left;
    bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return (struct cursor){.next = size > 0 ? bytes : "", .left = size};
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->failed = true;
    cursor->left = 0;
}

/* The next `size` bytes, borrowed, or NULL. */
static inline const uint8_t *cursor_take(struct cursor *cursor, uint64_t size)
{
    if (cursor->failed || size > cursor->left) {
        cursor_fail(cursor);
        return NULL;
    }
    const uint8_t *bytes = cursor->next;
    cursor->next = size ? bytes + size : bytes; /* C forbids even NULL + 0 */
    cursor->left -= size;
    return bytes;
}

/* A cursor over the next `size` bytes. */
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t size)
{
    const uint8_t *bytes = cursor_take(cursor, size);
    return (struct cursor){.next = bytes, .left = bytes ? size : 0, .failed = !bytes};
}

/* An unsigned integer of one to eight bytes. */
static inline uint64_t cursor_uint(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    const uint8_t *bytes = cursor_take(cursor, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    return (uint8_t)cursor_uint(cursor, 1);
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
    return (uint16_t)cursor_uint(cursor, 2);
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    return (uint32_t)cursor_uint(cursor, 4);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    return cursor_uint(cursor, 8);
}

static inline uint64_t cursor_varint(struct cursor *cursor)
{
    enum { MOST_BYTES = 10 };
    uint64_t value = 0;
    for (size_t i = 0; !cursor->failed && i < cursor->left && i < MOST_BYTES; i++) {
        uint8_t byte = cursor->next[i];
        value |= (uint64_t)(byte & 0x7f) << 7 * i;
        if (byte < 0x80) {
            cursor->next += i + 1;
            cursor->left -= i + 1;
            return value;
        }
    }
    cursor_fail(cursor);
    return 0;
}

#endif
