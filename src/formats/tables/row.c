#include "formats/tables/row.h"

#include "base/array.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

enum {
    LONGEST_NUMBER_BYTES = 25,
    NUMBER_ITEM_BYTES = 1 + sizeof(int64_t),
    LIST_START = '[',
    LIST_END = ']',
    TOKENS = 'T'
};

struct row_value row_value_of_real(double real)
{
    /* pandas writes a missing number as NaN. */
    if (isnan(real))
        return (struct row_value){DATUM_NULL};
    if (fabs(real) < 0x1p63 && real == (double)(int64_t)real)
        return (struct row_value){DATUM_INTEGER, .integer = (int64_t)real};
    return (struct row_value){DATUM_REAL, .real = real};
}

static bool copy_number(struct span bytes, char text[LONGEST_NUMBER_BYTES + 1])
{
    if (bytes.size == 0 || bytes.size > LONGEST_NUMBER_BYTES ||
        !(isdigit(bytes.bytes[0]) || bytes.bytes[0] == '-'))
        return false;
    *(char *)mempcpy(text, bytes.bytes, bytes.size) = '\0';
    const char *digits = text + (*text == '-');
    /* 007 is a name, and not the number 7. */
    return isdigit((unsigned char)digits[0]) &&
           (digits[0] != '0' || digits[1] == '.' || digits[1] == ',' || bytes.size == 1);
}

struct row_value row_value_of_bytes(struct span bytes)
{
    char text[LONGEST_NUMBER_BYTES + 1], *end;
    if (copy_number(bytes, text)) {
        errno = 0;
        int64_t integer = strtoll(text, &end, 10);
        if (end == text + bytes.size && errno == 0)
            return (struct row_value){DATUM_INTEGER, .integer = integer};
    }
    return (struct row_value){bytes.size > 0 ? DATUM_BYTES : DATUM_NULL, .bytes = bytes};
}

struct row_value row_value_of_cell(struct span text, char decimal_mark)
{
    char number[LONGEST_NUMBER_BYTES + 1], *end;
    char *mark =
        copy_number(text, number) ? strpbrk(number, (char[]){decimal_mark, '.', '\0'}) : NULL;
    if (mark) {
        *mark = '.';
        double real = strtod(number, &end);
        if (end == number + text.size && isfinite(real))
            return row_value_of_real(real);
    }
    return row_value_of_bytes(text);
}

struct span row_value_bytes(const struct row_value *value)
{
    if (value->kind >= DATUM_BYTES)
        return value->bytes;
    return (struct span){(const uint8_t *)&value->integer,
                         value->kind == DATUM_NULL ? 0 : sizeof value->integer};
}

struct nested_value nested_begin(struct buffer *out)
{
    buffer_put_u8(out, LIST_START);
    return (struct nested_value){out, out->size};
}

void nested_put(struct buffer *out, struct row_value scalar)
{
    if (scalar.kind == DATUM_INTEGER || scalar.kind == DATUM_REAL) {
        uint8_t *room = buffer_grow(out, NUMBER_ITEM_BYTES);
        if (room) {
            *room = (uint8_t)scalar.kind;
            memcpy(room + 1, &scalar.integer, sizeof scalar.integer);
        }
        return;
    }
    struct span bytes = row_value_bytes(&scalar);
    buffer_put_u8(out, (uint8_t)scalar.kind);
    if (scalar.kind == DATUM_BYTES)
        buffer_put_u64(out, bytes.size);
    if (bytes.size > 0)
        buffer_put(out, bytes.bytes, bytes.size);
}

uint8_t *nested_put_tokens(struct buffer *out, size_t count)
{
    uint8_t *room = buffer_grow(out, count > 0 ? NUMBER_ITEM_BYTES + count * sizeof(int32_t) : 0);
    if (!room || count == 0)
        return room;
    *room = TOKENS;
    memcpy(room + 1, &(uint64_t){count}, sizeof(uint64_t));
    return room + NUMBER_ITEM_BYTES;
}

static bool read_token(const uint8_t *item, int32_t *token)
{
    int64_t integer;
    memcpy(&integer, item + 1, sizeof integer);
    *token = (int32_t)integer;
    return *item == DATUM_INTEGER && *token == integer;
}

/* Items that could have been put as tokens must give the same bytes. */
static void pack_if_tokens(struct buffer *out, size_t start)
{
    size_t count = (out->size - start) / NUMBER_ITEM_BYTES;
    if (out->failed || count == 0 || start + count * NUMBER_ITEM_BYTES != out->size)
        return;
    int32_t token;
    for (size_t i = 0; i < count; i++)
        if (!read_token(out->bytes + start + i * NUMBER_ITEM_BYTES, &token))
            return;
    size_t end = out->size;
    uint8_t *next = nested_put_tokens(out, count);
    for (size_t i = 0; next && i < count; i++)
        if (read_token(out->bytes + start + i * NUMBER_ITEM_BYTES, &token))
            next = mempcpy(next, &token, sizeof token);
    memmove(out->bytes + start, out->bytes + end, out->size - end);
    out->size -= end - start;
}

void nested_name_member(struct nested_value *object, struct span name)
{
    struct buffer *out = object->out;
    if (out->failed)
        return;
    if (out->bytes[object->start] != DATUM_NULL) {
        XXH128_hash_t hash =
            XXH3_128bits_withSeed(out->bytes + object->start, out->size - object->start,
                                  XXH3_64bits(name.bytes, name.size));
        object->members[0] += hash.high64;
        object->members[1] += hash.low64;
    }
    out->size = object->start;
}

void nested_end(const struct nested_value *value)
{
    pack_if_tokens(value->out, value->start);
    if (value->members[0] || value->members[1]) {
        buffer_put_u8(value->out, DATUM_NESTED);
        buffer_put(value->out, value->members, sizeof value->members);
    }
    buffer_put_u8(value->out, LIST_END);
}

static bool is_among(const char *name, const char *const *names)
{
    for (; *names; names++)
        if (strcmp(name, *names) == 0)
            return true;
    return false;
}

bool row_column_init(struct row_column *column, struct span name)
{
    static const char *const CLASSES[] = {"label", "labels", "class", "cls", NULL};
    static const char *const TARGETS[] = {"target", "targets", "y", NULL};
    static const char *const IDS[] = {
        "",  "id", "idx", "index", "uid", "uuid", "__key__", "unnamed: 0", "__index_level_0__",
        NULL};
    *column = (struct row_column){.name = strndup((const char *)name.bytes, name.size)};
    char *lower = column->name ? strdup(column->name) : NULL;
    if (!lower)
        return false;
    for (char *letter = lower; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    column->name_hash = XXH3_64bits(lower, strlen(lower));
    column->names_split = strcmp(lower, "split") == 0;
    column->class_use = is_among(lower, CLASSES)   ? NAMES_CLASS
                        : is_among(lower, TARGETS) ? NAMES_CLASS_BY_NUMBER
                                                   : NAMES_NO_CLASS;
    bool is_side =
        column->class_use != NAMES_NO_CLASS || column->names_split || is_among(lower, IDS);
    column->role = is_side ? COLUMN_SIDE : COLUMN_DATA;
    free(lower);
    return true;
}

void row_columns_free(column_list *columns)
{
    for (size_t i = 0; i < columns->count; i++)
        free(columns->items[i].name);
    ARRAY_FREE(columns);
}
