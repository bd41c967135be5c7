/* Python writes NaN and Infinity into JSON, and its loaders read them, but yajl does not. This
 * gives each word a spelling of the same length: "" and 1e999999. */
#ifndef FEEDSCOPE_FORMATS_TABLES_PYTHON_JSON_H
#define FEEDSCOPE_FORMATS_TABLES_PYTHON_JSON_H

#include "base/buffer.h"
#include "base/source.h"

/* Zero it, and set `from`. */
struct python_json {
    struct source from;
    struct buffer piece;
    bool has_begun, is_utf16, is_in_string, is_escaped;
    const char *word, *spelling; /* what is left of each, inside such a word */
};

struct source python_json_source(struct python_json *json);
void python_json_free(struct python_json *json);

#endif
