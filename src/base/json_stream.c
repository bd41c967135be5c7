#include "base/json_stream.h"

#include "base/array.h"
#include "base/buffer.h"
#include "base/text_file.h"

#include <ctype.h>
#include <string.h>
#include <yajl/yajl_parse.h>

/* The arrays move as they grow, so a value's pointers are made from this once it is whole. The text
 * at 0 is empty, and the value at 0 is nobody's next. */
struct links {
    size_t key, text, next;
};

struct level {
    size_t value, last_member;
    bool is_streamed; /* its members are elements, and are dropped once visited */
    size_t text_count;
};

struct reader {
    const struct json_stream *stream; /* NULL for a document */
    struct error *error;
    yajl_handle parser;
    ARRAY(struct json_value) values;
    ARRAY(struct links) links;
    ARRAY(char) texts;
    struct level levels[JSON_MOST_DEPTH];
    size_t depth;
    size_t key; /* of the value to come */
    bool has_envelope, has_value, is_done, has_text;
    size_t elements;
    size_t bytes_without_token;
    struct buffer joined;
    size_t line, column; /* of the piece's first byte */
    bool element_failed;
};

static bool too_large(struct reader *reader)
{
    return error_set(reader->error, "a JSON value is larger than the limit of %d MiB",
                     JSON_MOST_ELEMENT_BYTES >> 20);
}

static bool keep_text(struct reader *reader, const void *text, size_t length, size_t *offset)
{
    size_t wanted = reader->texts.count + length + 1;
    reader->bytes_without_token = 0;
    if (wanted + reader->values.count * sizeof *reader->values.items > JSON_MOST_ELEMENT_BYTES)
        return too_large(reader);
    if (wanted > reader->texts.capacity && !ARRAY_RESERVE(&reader->texts, wanted))
        return error_no_memory(reader->error);
    *offset = reader->texts.count;
    memcpy(reader->texts.items + *offset, text, length);
    reader->texts.items[wanted - 1] = '\0';
    reader->texts.count = wanted;
    return true;
}

static bool add_value(struct reader *reader, enum json_type type, const void *text, size_t length)
{
    size_t index = reader->values.count, offset;
    if (!reader->stream && reader->has_value)
        return error_set(reader->error, "more follows the JSON value");
    if (index == reader->values.capacity &&
        !(ARRAY_RESERVE(&reader->values, index + 1) && ARRAY_RESERVE(&reader->links, index + 1)))
        return error_no_memory(reader->error);
    if (!keep_text(reader, text, length, &offset))
        return false;
    reader->values.items[reader->values.count++] = (struct json_value){type, .length = length};
    reader->links.items[index] = (struct links){reader->key, offset};
    reader->key = 0;
    struct level *parent = reader->depth > 0 ? &reader->levels[reader->depth - 1] : NULL;
    if (parent && !parent->is_streamed) {
        if (reader->values.items[parent->value].length++ > 0)
            reader->links.items[parent->last_member].next = index;
        parent->last_member = index;
    }
    return true;
}

static const struct json_value *link_tree(struct reader *reader, size_t root)
{
    struct json_value *values = reader->values.items;
    for (size_t i = root; i < reader->values.count; i++) {
        const struct links *links = &reader->links.items[i];
        values[i].key = reader->texts.items + links->key;
        values[i].text = reader->texts.items + links->text;
        values[i].next = links->next ? &values[links->next] : NULL;
        values[i].first = values[i].type >= JSON_ARRAY && values[i].length ? &values[i + 1] : NULL;
    }
    return &values[root];
}

static bool hand_over(struct reader *reader, size_t root)
{
    const struct json_stream *stream = reader->stream;
    reader->elements++;
    reader->element_failed =
        stream->visit && !stream->visit(stream->context, link_tree(reader, root), reader->error);
    reader->is_done = !reader->element_failed && reader->elements == stream->most_elements;
    return !reader->element_failed && !reader->is_done;
}

static bool end_top_value(struct reader *reader, bool was_streamed)
{
    const struct json_stream *stream = reader->stream;
    reader->has_value = true;
    if (!stream)
        return true;
    bool goes_on = true;
    if (reader->has_envelope && stream->visit_envelope)
        goes_on = stream->visit_envelope(stream->context, link_tree(reader, 0), reader->error);
    else if (!reader->has_envelope && !was_streamed)
        goes_on = hand_over(reader, 0);
    reader->has_envelope = false;
    reader->values.count = 0;
    reader->texts.count = 1;
    return goes_on;
}

static bool end_value(struct reader *reader, bool was_streamed)
{
    if (reader->depth == 0)
        return end_top_value(reader, was_streamed);
    const struct level *parent = &reader->levels[reader->depth - 1];
    if (!parent->is_streamed)
        return true;
    bool goes_on = hand_over(reader, parent->value + 1);
    reader->values.count = parent->value + 1;
    reader->texts.count = parent->text_count;
    return goes_on;
}

static int add_scalar(struct reader *reader, enum json_type type, const void *text, size_t length)
{
    return add_value(reader, type, text, length) && end_value(reader, false);
}

static int begin_container(struct reader *reader, enum json_type type)
{
    const struct json_stream *stream = reader->stream;
    if (reader->depth == JSON_MOST_DEPTH)
        return error_set(reader->error, "the JSON is nested more than %d deep", JSON_MOST_DEPTH);
    bool is_named = type == JSON_ARRAY && stream && stream->array_key && reader->depth == 1 &&
                    reader->key &&
                    strcmp(reader->texts.items + reader->key, stream->array_key) == 0;
    bool is_streamed =
        is_named || (type == JSON_ARRAY && stream && !stream->is_lines && reader->depth == 0);
    reader->has_envelope |= is_named;
    if (!add_value(reader, type, "", 0))
        return false;
    reader->levels[reader->depth++] =
        (struct level){reader->values.count - 1, 0, is_streamed, reader->texts.count};
    return true;
}

static int on_null(void *reader)
{
    return add_scalar(reader, JSON_NULL, "null", 4);
}

static int on_bool(void *reader, int value)
{
    return add_scalar(reader, JSON_BOOL, value ? "true" : "false", value ? 4 : 5);
}

static int on_number(void *reader, const char *text, size_t length)
{
    return add_scalar(reader, JSON_NUMBER, text, length);
}

static int on_string(void *reader, const unsigned char *text, size_t length)
{
    return add_scalar(reader, JSON_STRING, text, length);
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
    struct reader *reader = context;
    return keep_text(reader, text, length, &reader->key);
}

static int on_object(void *reader)
{
    return begin_container(reader, JSON_OBJECT);
}

static int on_array(void *reader)
{
    return begin_container(reader, JSON_ARRAY);
}

static int on_end(void *context)
{
    struct reader *reader = context;
    return end_value(reader, reader->levels[--reader->depth].is_streamed);
}

static void advance(struct reader *reader, const char *piece, size_t size)
{
    const char *end = piece + size;
    for (const char *found; (found = memchr(piece, '\n', (size_t)(end - piece)));) {
        reader->line++;
        reader->column = 0;
        piece = found + 1;
    }
    reader->column += (size_t)(end - piece);
}

static bool explain(struct reader *reader, const char *path, yajl_status status)
{
    if (reader->is_done)
        return true;
    if (reader->element_failed)
        return error_wrap(reader->error, "%s, element %zu, line %zu", path, reader->elements,
                          reader->line);
    if (status == yajl_status_error) {
        unsigned char *message = yajl_get_error(reader->parser, 0, NULL, 0);
        const char *cause = message ? strchr((char *)message, ':') : NULL;
        cause = cause ? cause + 2 : "";
        size_t length = strlen(cause);
        while (length > 0 && strchr(".\n", cause[length - 1]))
            length--;
        error_format(reader->error, 0, "this is not JSON: %.*s", (int)length, cause);
        yajl_free_error(reader->parser, message);
    }
    return error_wrap(reader->error, "%s, line %zu, column %zu", path, reader->line,
                      MAX(reader->column, 1));
}

static bool is_bracketed_lines(const struct reader *reader)
{
    return reader->stream && reader->stream->is_bracketed_lines;
}

static bool finish(struct reader *reader, const char *path)
{
    if (!reader->has_text && reader->stream && reader->stream->is_lines)
        return true;
    /* A number at the very end is whole only once something follows it. */
    yajl_status status = reader->depth > 0 ? yajl_status_ok : yajl_complete_parse(reader->parser);
    if (reader->depth == 1 && reader->stream && reader->levels[0].is_streamed &&
        reader->stream->may_be_unclosed)
        return true;
    if (reader->depth > 0)
        return error_set(reader->error, "%s is cut off: it ends inside a JSON value, at line %zu",
                         path, reader->line);
    if (!reader->has_value && is_bracketed_lines(reader) && status == yajl_status_error &&
        reader->bytes_without_token == 0)
        return true;
    if (!reader->has_value && status != yajl_status_client_canceled)
        return error_set(reader->error, "%s holds no JSON value", path);
    return status == yajl_status_ok || explain(reader, path, status);
}

/* The parser goes through an unfinished token again with each piece, so the pieces grow with it. */
static bool next_piece(struct reader *reader, struct text_file *file, const char **piece,
                       size_t *size)
{
    enum { LONG_TOKEN_BYTES = 1 << 20 };
    if (reader->bytes_without_token < LONG_TOKEN_BYTES)
        return text_file_next(file, piece, size, reader->error);
    struct buffer *joined = &reader->joined;
    joined->size = 0;
    do {
        if (!text_file_next(file, piece, size, reader->error))
            return false;
        buffer_put(joined, *piece, *size);
    } while (*size > 0 && !joined->failed && joined->size < reader->bytes_without_token / 2);
    *piece = (const char *)joined->bytes;
    *size = joined->size;
    return !joined->failed || error_no_memory(reader->error);
}

/* How much of the piece the parser gets at once, after any that is passed over. Of bracketed
 * lines, it gets a line up to its last brace, so that what follows the value starts a part. */
static size_t next_part(struct reader *reader, const char **piece, size_t *size)
{
    if (!is_bracketed_lines(reader))
        return *size;
    while (reader->depth == 0 && *size > 0 && **piece && strchr("[], \t\r\n", **piece)) {
        advance(reader, (*piece)++, 1);
        --*size;
    }
    const char *line_end = memchr(*piece, '\n', *size);
    size_t line = line_end ? (size_t)(line_end - *piece) + 1 : *size;
    const char *brace = memrchr(*piece, '}', line);
    return brace ? (size_t)(brace - *piece) + 1 : line;
}

static yajl_status parse_part(struct reader *reader, const char *part, size_t size)
{
    /* The parser keeps an unfinished token, however long it gets. */
    reader->bytes_without_token += size;
    yajl_status status = yajl_parse(reader->parser, (const unsigned char *)part, size);
    if (status == yajl_status_ok && reader->bytes_without_token > JSON_MOST_ELEMENT_BYTES) {
        too_large(reader);
        status = yajl_status_client_canceled;
    }
    size_t consumed = MIN(size, yajl_get_bytes_consumed(reader->parser));
    advance(reader, part, status == yajl_status_ok ? size : consumed);
    return status;
}

static bool parse(struct reader *reader, struct text_file *file, const char *path)
{
    const char *piece;
    for (size_t size; next_piece(reader, file, &piece, &size);) {
        if (size == 0)
            return finish(reader, path);
        for (size_t i = 0; !reader->has_text && i < size; i++)
            reader->has_text = !isspace((unsigned char)piece[i]);
        for (size_t part; (part = next_part(reader, &piece, &size)) > 0;
             piece += part, size -= part) {
            yajl_status status = parse_part(reader, piece, part);
            if (status != yajl_status_ok)
                return explain(reader, path, status);
        }
    }
    return false;
}

/* Leaves the values and the texts to the caller. */
static bool read_file(struct reader *reader, const char *path)
{
    static const yajl_callbacks CALLBACKS = {on_null,   on_bool,   NULL,      NULL,
                                             on_number, on_string, on_object, on_key,
                                             on_end,    on_array,  on_end};
    reader->line = 1;
    if (!ARRAY_EXTEND(&reader->texts, 1) ||
        !(reader->parser = yajl_alloc(&CALLBACKS, NULL, reader)))
        return error_no_memory(reader->error);
    yajl_config(reader->parser, yajl_allow_multiple_values, 1);
    yajl_config(reader->parser, yajl_dont_validate_strings, 1);
    struct text_file *file = text_file_open_source(
        path, reader->stream ? reader->stream->source : (struct source){0}, reader->error);
    bool succeeded = file && parse(reader, file, path);
    if (succeeded && !reader->stream)
        link_tree(reader, 0);
    text_file_close(file);
    yajl_free(reader->parser);
    ARRAY_FREE(&reader->links);
    buffer_free(&reader->joined);
    return succeeded;
}

bool json_stream_read(const char *path, const struct json_stream *stream, struct error *error)
{
    struct reader reader = {stream, error};
    bool succeeded = read_file(&reader, path);
    ARRAY_FREE(&reader.values);
    ARRAY_FREE(&reader.texts);
    return succeeded;
}

bool json_document_read(const char *path, struct json_document *document, struct error *error)
{
    struct reader reader = {NULL, error};
    bool succeeded = read_file(&reader, path);
    *document = (struct json_document){succeeded ? reader.values.items : NULL, reader.values.items,
                                       reader.texts.items};
    return succeeded;
}

void json_document_free(struct json_document *document)
{
    free(document->values);
    free(document->texts);
    *document = (struct json_document){0};
}
