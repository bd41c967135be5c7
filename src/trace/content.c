#include "trace/content.h"

#include <string.h>

void content_text_of(const void *bytes, size_t size, struct content_text *out)
{
    static const char NAMED[] = "\\\n\r\t";
    static const char DIGITS[] = "0123456789abcdef";
    char *next = out->text;
    for (size_t i = 0; i < size && i < CONTENT_TEXT_BYTES; i++) {
        uint8_t byte = ((const uint8_t *)bytes)[i];
        const char *named = byte ? strchr(NAMED, byte) : NULL;
        if (!named && byte >= ' ' && byte <= '~') {
            *next++ = (char)byte;
            continue;
        }
        *next++ = '\\';
        if (named) {
            *next++ = "\\nrt"[named - NAMED];
        } else {
            *next++ = 'x';
            *next++ = DIGITS[byte >> 4];
            *next++ = DIGITS[byte & 15];
        }
    }
    *next = '\0';
}
