#include "trace/record.h"

#include "base/array.h"

struct layout {
    size_t numbers;
    size_t texts;
};

_Static_assert(sizeof(const char *) == sizeof(int64_t), "a record is an array of 8-byte fields");

#define LAYOUT(number, constant, member, texts) \
    [number] = {sizeof(struct member##_record) / sizeof(int64_t) - (texts), texts},
static const struct layout LAYOUTS[] = {EVERY_RECORD(LAYOUT)};

static size_t field_offset(size_t index)
{
    return offsetof(struct record, setting) + index * sizeof(int64_t);
}

static uint64_t number_at(const struct record *record, size_t index)
{
    uint64_t value;
    memcpy(&value, (const char *)record + field_offset(index), sizeof value);
    return value << 1 ^ -(value >> 63); /* zigzag, so that -1 is one byte */
}

static const char *text_at(const struct record *record, size_t index)
{
    const char *text;
    memcpy((void *)&text, (const char *)record + field_offset(index), sizeof text);
    return text ? text : "";
}

void record_encode(const struct record *record, struct buffer *out)
{
    struct layout layout = LAYOUTS[record->kind];
    size_t size = 1;
    for (size_t i = 0; i < layout.numbers; i++)
        size += (size_t)(70 - __builtin_clzll(number_at(record, i) | 1)) / 7;
    for (size_t i = 0; i < layout.texts; i++)
        size += strlen(text_at(record, layout.numbers + i)) + 1;

    buffer_put_varint(out, record->kind);
    buffer_put_varint(out, size);
    buffer_put_u8(out, (uint8_t)layout.numbers);
    for (size_t i = 0; i < layout.numbers; i++)
        buffer_put_varint(out, number_at(record, i));
    for (size_t i = 0; i < layout.texts; i++) {
        const char *text = text_at(record, layout.numbers + i);
        buffer_put(out, text, strlen(text) + 1);
    }
}

bool record_decode(struct cursor *in, struct record *record)
{
    uint64_t kind = cursor_varint(in);
    struct cursor payload = cursor_split(in, cursor_varint(in));
    memset(record, 0, sizeof *record);
    if (in->failed || kind == RECORD_UNKNOWN || kind >= COUNT_OF(LAYOUTS))
        return !in->failed;

    record->kind = (enum record_kind)kind;
    struct layout layout = LAYOUTS[kind];
    size_t stored = cursor_u8(&payload);
    for (size_t i = 0; i < stored; i++) {
        uint64_t zigzag = cursor_varint(&payload);
        uint64_t value = zigzag >> 1 ^ -(zigzag & 1);
        if (i < layout.numbers)
            memcpy((char *)record + field_offset(i), &value, sizeof value);
    }
    for (size_t i = 0; i < layout.texts; i++) {
        const char *text = "";
        if (payload.left > 0) {
            size_t length = strnlen((const char *)payload.next, payload.left);
            text = (const char *)cursor_take(&payload, length + 1);
        }
        memcpy((char *)record + field_offset(layout.numbers + i), (void *)&text, sizeof(int64_t));
    }
    return !payload.failed;
}
