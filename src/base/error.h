/* Errors that carry their cause.
 *
 * A function that can fail returns false or NULL and fills in the caller's `struct error`. The
 * message is one line with no final full stop. It may hold users' bytes, so whoever prints it
 * escapes it. */
#ifndef FEEDSCOPE_BASE_ERROR_H
#define FEEDSCOPE_BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(format_index, first_index) \
    __attribute__((format(printf, format_index, first_index)))

struct error {
    int code; /* the errno behind the failure, or 0 */
    char message[1024];
};

void error_format(struct error *error, int code, const char *format, ...) PRINTF_LIKE(3, 4);
void error_prepend(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

static inline bool error_failed(void)
{
    return false;
}

/* Each of these is false, so that a function can end with `return error_set(...)`. They are macros
 * because compilers do not look inside variadic functions and would not know that. */
#define error_set(error, ...) (error_format(error, 0, __VA_ARGS__), error_failed())
/* Appends ": " and the description of the errno value `code`. */
#define error_system(error, code, ...) (error_format(error, code, __VA_ARGS__), error_failed())
/* Puts context and ": " before the message that is already there. */
#define error_wrap(error, ...) (error_prepend(error, __VA_ARGS__), error_failed())
#define error_no_memory(error) error_set(error, "out of memory")

#endif
