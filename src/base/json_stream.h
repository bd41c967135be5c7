/* Reading JSON files of any size, one element at a time. base/text_file.h says how the file may
 * be saved. Errors name the file, and the line where there is one.
 *
 * The elements of a file are the members of a top-level array, the members of the array under
 * `array_key` in a top-level object, and any other top-level value, as with one object a line. */
#ifndef FEEDSCOPE_BASE_JSON_STREAM_H
#define FEEDSCOPE_BASE_JSON_STREAM_H

#include "base/json_value.h"
#include "base/source.h"

enum {
    JSON_MOST_DEPTH = 64,
    JSON_MOST_ELEMENT_BYTES = 64 << 20, /* of one element's texts and tree */
};

/* The tree lasts only for the call. Returning false, with the error set, ends the reading, and the
 * file, the element's number and the line on which it ends are put before the message. */
typedef bool json_visitor(void *context, const struct json_value *element, struct error *error);

struct json_stream {
    json_visitor *visit; /* may be NULL, to check the file or to find its envelope */
    void *context;
    const char *array_key; /* may be NULL */
    /* May be NULL. Takes the object that held `array_key`, with that array empty, at its end. */
    json_visitor *visit_envelope;
    size_t most_elements; /* if not 0, reading stops without error after this many */
    bool may_be_unclosed; /* a top-level array may lack its bracket, as in Chrome's traces */
    bool is_lines;        /* a top-level array is one element, and the file may be empty */
    struct source source; /* if set, it gives the file's bytes */
    /* One value a line, as DFTracer writes. A square bracket or a comma between them is passed
     * over, and there may be no value at all. */
    bool is_bracketed_lines;
};

/* A file with no value in it is an error. */
bool json_stream_read(const char *path, const struct json_stream *stream, struct error *error);

/* A small file that holds one value, as one tree. */
struct json_document {
    const struct json_value *root;
    void *values, *texts;
};

/* The document is freed whether or not this succeeds. */
bool json_document_read(const char *path, struct json_document *document, struct error *error);
void json_document_free(struct json_document *document);

#endif
