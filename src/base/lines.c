#include "base/lines.h"

#include "base/file.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

static const char UTF8_MARK[] = "\xef\xbb\xbf";

static bool is_utf16(const struct buffer *text)
{
    return text->size >= 2 &&
           (memcmp(text->bytes, "\xff\xfe", 2) == 0 || memcmp(text->bytes, "\xfe\xff", 2) == 0);
}

static bool convert_utf16(const char *path, struct buffer *text, struct error *error)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return error_system(error, errno, "cannot convert %s from UTF-16", path);
    struct buffer converted = {0};
    char *in = (char *)text->bytes;
    size_t in_left = text->size;
    size_t out_left = text->size * 2;
    char *out = (char *)buffer_grow(&converted, out_left + 1);
    bool ok = out && iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
    int code = errno;
    iconv_close(converter);
    buffer_free(text);
    *text = converted;
    if (!ok)
        return error_system(error, code, "cannot convert %s from UTF-16", path);
    *out = '\0';
    text->size -= out_left + 1;
    return true;
}

static char *trim(char *start, char *end)
{
    static const char NO_BREAK_SPACE[] = "\xc2\xa0";
    for (;;) {
        if (end > start && (end[-1] == ' ' || end[-1] == '\t' || end[-1] == '\x1a'))
            end--;
        else if (end - start >= 2 && memcmp(end - 2, NO_BREAK_SPACE, 2) == 0)
            end -= 2;
        else
            break;
    }
    *end = '\0';
    /* Files joined with cat carry a mark on later lines too. */
    if (strncmp(start, UTF8_MARK, strlen(UTF8_MARK)) == 0)
        start += strlen(UTF8_MARK);
    return start + strspn(start, " \t");
}

bool lines_read(const char *path, struct lines *lines, struct error *error)
{
    *lines = (struct lines){0};
    if (!file_read_whole(path, LINES_LIMIT_BYTES, &lines->storage, error))
        return false;
    if (is_utf16(&lines->storage) && !convert_utf16(path, &lines->storage, error))
        return false;
    char *next = (char *)lines->storage.bytes;
    if (strlen(next) != lines->storage.size)
        return error_set(error, "%s holds a NUL byte; save it as UTF-8 text", path);
    for (size_t number = 1; *next; number++) {
        char *start = next;
        char *end = start + strcspn(start, "\r\n");
        next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        char *text = trim(start, end);
        if (!*text)
            continue;
        struct line *line = ARRAY_PUSH(&lines->entries);
        if (!line)
            return error_no_memory(error);
        *line = (struct line){.text = text, .number = number};
    }
    return true;
}

void lines_free(struct lines *lines)
{
    ARRAY_FREE(&lines->entries);
    buffer_free(&lines->storage);
}
