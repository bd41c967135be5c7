#include "trace/record.h"

#include "base/array.h"

_Static_assert(sizeof(const char *) == sizeof(int64_t), "a record is an array of 8-byte fields");

#define LAYOUT(number, constant, member, texts) \
    [number] = {sizeof(struct member##_record) / sizeof(int64_t) - (texts), texts},
static const struct record_layout LAYOUTS[] = {EVERY_RECORD(LAYOUT)};

#define CHECK_JOB_RECORD(number, constant, member, texts) \
    _Static_assert(offsetof(struct member##_record, origin) == 0 && (texts) <= RECORD_MOST_TEXTS, \
                   "a job record begins with its origin, and has few texts");
EVERY_JOB_RECORD(CHECK_JOB_RECORD)

struct record_layout record_layout_of(uint64_t kind)
{
    return kind < COUNT_OF(LAYOUTS) ? LAYOUTS[kind] : (struct record_layout){0};
}

bool record_is_job_record(uint64_t kind)
{
#define JOB_ROW(number, constant, member, texts) [number] = true,
    static const bool IS_JOB_RECORD[] = {EVERY_JOB_RECORD(JOB_ROW)};
    return kind < COUNT_OF(IS_JOB_RECORD) && IS_JOB_RECORD[kind];
}

static size_t field_offset(size_t index)
{
    return offsetof(struct record, setting) + index * sizeof(int64_t);
}

int64_t record_number(const struct record *record, size_t index)
{
    int64_t value;
    memcpy(&value, (const char *)record + field_offset(index), sizeof value);
    return value;
}

void record_set_number(struct record *record, size_t index, int64_t value)
{
    memcpy((char *)record + field_offset(index), &value, sizeof value);
}

static uint64_t number_at(const struct record *record, size_t index)
{
    uint64_t value = (uint64_t)record_number(record, index);
    return value << 1 ^ -(value >> 63); /* zigzag, so that -1 is one byte */
}

const char *record_text(const struct record *record, size_t index)
{
    const char *text;
    index += LAYOUTS[record->kind].numbers;
    memcpy((void *)&text, (const char *)record + field_offset(index), sizeof text);
    return text ? text : "";
}

void record_set_text(struct record *record, size_t index, const char *text)
{
    index += LAYOUTS[record->kind].numbers;
    memcpy((char *)record + field_offset(index), (void *)&text, sizeof text);
}

/* Fails the cursor if no NUL ends the text. */
static const char *take_text(struct cursor *in)
{
    size_t length = in->left > 0 ? strnlen((const char *)in->next, in->left) : 0;
    return (const char *)cursor_take(in, length + 1);
}

static bool is_the_recorders(uint64_t kind)
{
#define IS_KIND(number, constant, member, texts) kind == RECORD_##constant ||
    return EVERY_SUM_RECORD(IS_KIND) kind == RECORD_OPEN_WAIT || kind == RECORD_STALL ||
           kind == RECORD_PEEK;
}

bool record_from_job(struct record *record, uint64_t kind, size_t number_count,
                     struct cursor fields)
{
    const size_t origin_count = sizeof record->origin / sizeof(int64_t);
    struct record_layout layout = record_layout_of(kind);
    if (!record_is_job_record(kind) || is_the_recorders(kind) ||
        number_count != layout.numbers - origin_count)
        return false;
    memset(record, 0, sizeof *record);
    record->kind = (enum record_kind)kind;
    const void *numbers = cursor_take(&fields, number_count * sizeof(int64_t));
    if (!numbers)
        return false;
    memcpy((char *)record + field_offset(origin_count), numbers, number_count * sizeof(int64_t));
    for (size_t i = 0; i < layout.texts; i++)
        record_set_text(record, i, take_text(&fields));
    return !fields.failed && fields.left == 0;
}

void record_encode(const struct record *record, struct buffer *out)
{
    struct record_layout layout = LAYOUTS[record->kind];
    size_t size = 1;
    for (size_t i = 0; i < layout.numbers; i++)
        size += (size_t)(70 - __builtin_clzll(number_at(record, i) | 1)) / 7;
    for (size_t i = 0; i < layout.texts; i++)
        size += strlen(record_text(record, i)) + 1;

    buffer_put_varint(out, record->kind);
    buffer_put_varint(out, size);
    buffer_put_u8(out, (uint8_t)layout.numbers);
    for (size_t i = 0; i < layout.numbers; i++)
        buffer_put_varint(out, number_at(record, i));
    for (size_t i = 0; i < layout.texts; i++) {
        const char *text = record_text(record, i);
        buffer_put(out, text, strlen(text) + 1);
    }
}

bool record_decode(struct cursor *in, struct record *record)
{
    uint64_t kind = cursor_varint(in);
    struct cursor payload = cursor_split(in, cursor_varint(in));
    record->kind = RECORD_UNKNOWN;
    struct record_layout layout = record_layout_of(kind);
    if (in->failed || layout.numbers + layout.texts == 0)
        return !in->failed;

    record->kind = (enum record_kind)kind;
    size_t stored = cursor_u8(&payload);
    for (size_t i = 0; i < MAX(stored, layout.numbers); i++) {
        uint64_t zigzag = i < stored ? cursor_varint(&payload) : 0;
        if (i < layout.numbers)
            record_set_number(record, i, (int64_t)(zigzag >> 1 ^ -(zigzag & 1)));
    }
    for (size_t i = 0; i < layout.texts; i++)
        record_set_text(record, i, payload.left > 0 ? take_text(&payload) : "");
    return !payload.failed;
}
