#include "formats/tables/python_json.h"

static uint8_t respell(struct python_json *json, uint8_t byte)
{
    enum { NEVER_JSON = 1 };
    if (json->is_in_string) {
        json->is_in_string = json->is_escaped || byte != '"';
        json->is_escaped = !json->is_escaped && byte == '\\';
        return byte;
    }
    if (!json->word || !*json->word) {
        json->is_in_string = byte == '"';
        if (byte != 'N' && byte != 'I')
            return byte;
        json->word = byte == 'N' ? "NaN" : "Infinity";
        json->spelling = byte == 'N' ? " \"\"" : "1e999999";
    }
    char letter = *json->spelling++;
    return byte == (uint8_t)*json->word++ ? (uint8_t)letter : NEVER_JSON;
}

static ssize_t read_piece(void *context, const uint8_t **bytes, struct error *error)
{
    struct python_json *json = context;
    ssize_t size = json->from.read(json->from.context, bytes, error);
    json->is_utf16 |= size > 0 && !json->has_begun && **bytes >= 0xfe;
    json->has_begun = true;
    if (size <= 0 || json->is_utf16)
        return size;
    json->piece.size = 0;
    uint8_t *out = buffer_grow(&json->piece, (size_t)size);
    if (!out) {
        error_format(error, 0, "out of memory");
        return -1;
    }
    struct python_json state = *json; /* which the compiler can keep in registers */
    const uint8_t *in = *bytes;
    for (ssize_t i = 0; i < size; i++)
        out[i] = respell(&state, in[i]);
    *json = state;
    *bytes = out;
    return size;
}

struct source python_json_source(struct python_json *json)
{
    return (struct source){read_piece, json};
}

void python_json_free(struct python_json *json)
{
    buffer_free(&json->piece);
}
