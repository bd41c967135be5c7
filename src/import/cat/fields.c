#include "import/cat/job.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

bool cat_number(const struct json_value *object, const char *key, int64_t least, int64_t most,
                int64_t *number, struct error *error)
{
    const struct json_value *value = json_member(object, key);
    if (!value || value->type == JSON_NULL)
        return true;
    int64_t read = 0;
    bool is_whole = json_as_int(value, &read);
    if (value->type == JSON_STRING) {
        char *rest = NULL;
        errno = 0;
        read = strtoll(value->text, &rest, 10);
        is_whole = errno == 0 && rest > value->text && !rest[strspn(rest, " ")];
    }
    if (!is_whole)
        return error_set(error, "\"%s\" must be a whole number, not %.40s", key,
                         value->text[0] ? value->text : json_describe(value));
    if (read < least || read > most)
        return error_set(error, "\"%s\" must be from %" PRId64 " to %" PRId64 ", not %" PRId64, key,
                         least, most, read);
    *number = read;
    return true;
}

bool cat_unhex(const struct json_value *value, uint8_t *bytes, size_t size)
{
    if (!json_as_string(value) || value->length != 2 * size)
        return false;
    for (size_t i = 0; i < value->length; i++) {
        int digit = (unsigned char)value->text[i];
        if (!isxdigit(digit))
            return false;
        digit = isdigit(digit) ? digit - '0' : tolower(digit) - 'a' + 10;
        bytes[i / 2] = (uint8_t)(i % 2 ? bytes[i / 2] | digit : digit << 4);
    }
    return true;
}
