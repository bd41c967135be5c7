#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(struct error *error, const char *text)
{
    size_t used = strlen(error->message);
    size_t length = strnlen(text, sizeof error->message - used - 1);
    memcpy(error->message + used, text, length);
    error->message[used + length] = '\0';
}

void error_format(struct error *error, int code, const char *format, ...)
{
    /* A very long path is cut so that the cause after it still fits. */
    enum { ROOM_FOR_CAUSE = 96 };
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message - ROOM_FOR_CAUSE, format, arguments);
    va_end(arguments);
    error->code = code;
    if (code != 0) {
        char cause[ROOM_FOR_CAUSE];
        append(error, ": ");
        append(error, strerror_r(code, cause, sizeof cause));
    }
}

void error_prepend(struct error *error, const char *format, ...)
{
    struct error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message / 2, format, arguments);
    va_end(arguments);
    append(error, ": ");
    append(error, cause.message);
}
