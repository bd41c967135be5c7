#include "formats/tables/arrow_values.h"

#include "formats/python_reader.h"

enum { MOST_DEPTH = 64 };

static const char DAMAGED[] = "a column is damaged: its offsets lie outside its data";

static bool has_sound_shape(const struct arrow_node *node)
{
    if (node->kind > NODE_MEDIA || node->length > INT64_MAX / 16 || node->offset > INT64_MAX / 16)
        return false;
    uint64_t end = node->offset + node->length;
    if (node->validity.size > 0 && node->validity.size < howmany(end, 8))
        return false;
    if (node->kind == NODE_NULL || node->kind >= NODE_STRUCT)
        return true;
    bool has_offsets = node->kind >= NODE_BYTES;
    return node->width > 0 && node->width <= sizeof(uint64_t) &&
           (node->kind != NODE_LIST || node->child_count == 1) &&
           (node->length == 0 || node->values.size >= (end + has_offsets) * node->width);
}

static bool load_node(struct arrow_values *batch, struct cursor *reply, size_t *count, int depth,
                      struct error *error)
{
    size_t index = (*count)++;
    if (depth > MOST_DEPTH)
        return error_set(error, "a column is nested more than %d deep", MOST_DEPTH);
    if (!ARRAY_EXTEND(&batch->nodes, *count))
        return error_no_memory(error);
    struct arrow_node *node = &batch->nodes.items[index];
    node->kind = (enum node_kind)cursor_u64(reply);
    node->width = cursor_u64(reply);
    node->length = cursor_u64(reply);
    node->offset = cursor_u64(reply);
    node->child_count = cursor_u64(reply);
    node->name = reply_bytes(reply);
    node->validity = reply_bytes(reply);
    node->values = reply_bytes(reply);
    node->data = reply_bytes(reply);
    if (reply->failed || !has_sound_shape(node))
        return error_set(error, "%s", DAMAGED);
    for (uint64_t left = node->child_count; left > 0; left--)
        if (!load_node(batch, reply, count, depth + 1, error))
            return false;
    batch->nodes.items[index].end = *count;
    return true;
}

bool arrow_values_load(struct arrow_values *batch, struct cursor reply, size_t columns,
                       struct error *error)
{
    batch->rows = cursor_u64(&reply);
    batch->is_damaged = false;
    for (size_t i = 0, count = 0; i < columns; i++)
        if (!load_node(batch, &reply, &count, 0, error))
            return false;
    return true;
}

/* A number, or an offset. */
static uint64_t word_at(const struct arrow_node *node, uint64_t index)
{
    const uint8_t *bytes = node->values.bytes + (node->offset + index) * node->width;
    uint64_t word = 0;
    /* A copy of a constant size is a single load. */
    if (node->width == sizeof(uint32_t))
        memcpy(&word, bytes, sizeof(uint32_t));
    else if (node->width == sizeof(uint64_t))
        memcpy(&word, bytes, sizeof(uint64_t));
    else
        memcpy(&word, bytes, node->width);
    return word;
}

static bool is_null(struct arrow_values *batch, const struct arrow_node *node, uint64_t index)
{
    batch->is_damaged |= index >= node->length;
    uint64_t bit = node->offset + index;
    return batch->is_damaged || node->kind == NODE_NULL ||
           (node->validity.size > 0 && !(node->validity.bytes[bit / 8] >> bit % 8 & 1));
}

static struct row_value number_at(const struct arrow_node *node, uint64_t index)
{
    union {
        uint64_t word;
        float single;
        double real;
    } value = {word_at(node, index)};
    if (node->kind == NODE_REAL)
        return row_value_of_real(node->width == sizeof(float) ? value.single : value.real);
    uint64_t unused_bits = node->kind == NODE_SIGNED ? 64 - 8 * node->width : 0;
    return (struct row_value){DATUM_INTEGER,
                              .integer = (int64_t)(value.word << unused_bits) >> unused_bits};
}

static const struct arrow_node *next_sibling(const struct arrow_values *batch,
                                             const struct arrow_node *node)
{
    return batch->nodes.items + node->end;
}

/* For a list or a struct it gives only the kind. */
static struct row_value value_at(struct arrow_values *batch, const struct arrow_node *node,
                                 uint64_t index)
{
    struct row_value value = {DATUM_NULL};
    if (is_null(batch, node, index))
        return value;
    if (node->kind <= NODE_REAL)
        return number_at(node, index);
    if (node->kind == NODE_BYTES) {
        uint64_t start = word_at(node, index), end = word_at(node, index + 1);
        batch->is_damaged |= start > end || end > node->data.size;
        return batch->is_damaged
                   ? value
                   : row_value_of_bytes((struct span){node->data.bytes + start, end - start});
    }
    if (node->kind != NODE_MEDIA)
        return (struct row_value){DATUM_NESTED};
    const struct arrow_node *part = node + 1;
    for (; value.kind == DATUM_NULL && part < next_sibling(batch, node);
         part = next_sibling(batch, part))
        if (part->kind == NODE_BYTES)
            value = value_at(batch, part, index);
    return value;
}

/* Lists of tokens are most of a tokenised dataset. False, with nothing put, for other lists. */
static bool put_tokens(const struct arrow_node *items, uint64_t start, size_t count,
                       struct buffer *out)
{
    if ((items->kind != NODE_SIGNED && items->kind != NODE_UNSIGNED) || items->validity.size > 0 ||
        count == 0)
        return false;
    size_t before = out->size;
    uint8_t *room = nested_put_tokens(out, count);
    const uint8_t *first = items->values.bytes + (items->offset + start) * items->width;
    if (room && items->kind == NODE_SIGNED && items->width == sizeof(int32_t)) {
        memcpy(room, first, count * sizeof(int32_t));
        return true;
    }
    /* Each number is loaded as eight bytes, but for the last few of the buffer. */
    size_t width = items->width, left = (size_t)(items->values.bytes + items->values.size - first);
    uint64_t unused_bits = 64 - 8 * width;
    bool fits = room != NULL, is_signed = items->kind == NODE_SIGNED;
    for (size_t i = 0; fits && i < count; i++) {
        uint64_t word;
        if (i * width + sizeof word <= left)
            memcpy(&word, first + i * width, sizeof word);
        else
            word = word_at(items, start + i);
        word <<= unused_bits;
        int64_t integer = is_signed ? (int64_t)word >> unused_bits : (int64_t)(word >> unused_bits);
        int32_t token = (int32_t)integer;
        memcpy(room + i * sizeof token, &token, sizeof token);
        fits = token == integer;
    }
    out->size = fits ? out->size : before;
    return fits;
}

static void put_value(struct arrow_values *batch, const struct arrow_node *node, uint64_t index,
                      struct buffer *out);

static void put_items(struct arrow_values *batch, const struct arrow_node *list, uint64_t index,
                      struct buffer *out)
{
    const struct arrow_node *items = list + 1;
    uint64_t start = word_at(list, index), end = word_at(list, index + 1);
    batch->is_damaged |= start > end || end > items->length;
    if (batch->is_damaged || put_tokens(items, start, end - start, out))
        return;
    bool are_reals = items->kind == NODE_REAL && items->validity.size == 0;
    for (uint64_t i = start; i < end && !out->failed; i++) {
        if (are_reals)
            nested_put(out, number_at(items, i));
        else
            put_value(batch, items, i, out);
    }
}

static void put_value(struct arrow_values *batch, const struct arrow_node *node, uint64_t index,
                      struct buffer *out)
{
    struct row_value value = value_at(batch, node, index);
    if (value.kind != DATUM_NESTED) {
        nested_put(out, value);
        return;
    }
    struct nested_value nested = nested_begin(out);
    if (node->kind == NODE_LIST)
        put_items(batch, node, index, out);
    for (const struct arrow_node *member = node + 1;
         node->kind == NODE_STRUCT && member < next_sibling(batch, node);
         member = next_sibling(batch, member)) {
        put_value(batch, member, index, out);
        nested_name_member(&nested, member->name);
    }
    nested_end(&nested);
}

bool arrow_values_row(struct arrow_values *batch, uint64_t row, struct row_field *fields,
                      size_t columns, struct error *error)
{
    for (size_t i = 0, next = 0; i < columns; i++, next = batch->nodes.items[next].end) {
        struct arrow_node *node = &batch->nodes.items[next];
        fields[i].value = value_at(batch, node, row);
        if (fields[i].value.kind != DATUM_NESTED)
            continue;
        node->nested.size = 0;
        put_value(batch, node, row, &node->nested);
        if (node->nested.failed)
            return error_no_memory(error);
        fields[i].value.bytes = (struct span){node->nested.bytes, node->nested.size};
    }
    return !batch->is_damaged || error_set(error, "%s", DAMAGED);
}

void arrow_values_free(struct arrow_values *batch)
{
    for (size_t i = 0; i < batch->nodes.count; i++)
        buffer_free(&batch->nodes.items[i].nested);
    ARRAY_FREE(&batch->nodes);
}
