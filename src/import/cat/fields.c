#include "import/cat/job.h"

#include <ctype.h>
#include <inttypes.h>

struct json_value cat_unquoted(const struct json_value *value)
{
    static const char DIGITS[] = "0123456789";
    struct json_value copy = value ? *value : (struct json_value){JSON_NULL, "", ""};
    if (copy.type != JSON_STRING)
        return copy;
    const char *whole = copy.text + (copy.text[0] == '-'), *end = whole + strspn(whole, DIGITS);
    if (end > whole && *end == '.' && isdigit((unsigned char)end[1]))
        end += 1 + strspn(end + 1, DIGITS);
    if (end > whole && end == copy.text + copy.length)
        copy.type = JSON_NUMBER;
    return copy;
}

bool cat_number(const struct json_value *object, const char *key, int64_t least, int64_t most,
                int64_t *number, struct error *error)
{
    const struct json_value *value = json_member(object, key);
    if (!value || value->type == JSON_NULL)
        return true;
    int64_t read = 0;
    struct json_value unquoted = cat_unquoted(value);
    if (!json_as_int(&unquoted, &read))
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
    /* Each digit's value plus one. */
    // clang-format off
    static const uint8_t DIGITS[UINT8_MAX + 1] = {['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
                                                  ['A'] = 11, 12, 13, 14, 15, 16,
                                                  ['a'] = 11, 12, 13, 14, 15, 16};
    // clang-format on
    const uint8_t *text = (const uint8_t *)value->text;
    for (size_t i = 0; i < size; i++) {
        unsigned high = DIGITS[text[2 * i]], low = DIGITS[text[2 * i + 1]];
        if (!high || !low)
            return false;
        bytes[i] = (uint8_t)((high - 1) << 4 | (low - 1));
    }
    return true;
}
