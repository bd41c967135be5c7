/* An Arrow stream in a Python capsule, for python/feedscope/_library.py.
 *
 * A capsule's destructor cannot be written with ctypes: it may run while an exception is on its way
 * or the interpreter is ending. What is declared here is in Python's stable ABI and comes from the
 * process that loads this, so one build serves every Python. */
#include <feedscope/arrow.h>

#include <stdlib.h>

struct python_object;
struct python_object *PyCapsule_New(void *pointer, const char *name,
                                    void (*destructor)(struct python_object *capsule));
void *PyCapsule_GetPointer(struct python_object *capsule, const char *name);
struct python_object *PyErr_NoMemory(void);

#pragma GCC visibility push(default)
/* A capsule that owns an empty stream. */
struct python_object *capsule_new(void);
struct ArrowArrayStream *capsule_stream(struct python_object *capsule);
#pragma GCC visibility pop

static const char NAME[] = "arrow_array_stream";

struct ArrowArrayStream *capsule_stream(struct python_object *capsule)
{
    return PyCapsule_GetPointer(capsule, NAME);
}

static void destroy(struct python_object *capsule)
{
    struct ArrowArrayStream *stream = capsule_stream(capsule);
    if (stream && stream->release)
        stream->release(stream);
    free(stream);
}

struct python_object *capsule_new(void)
{
    struct ArrowArrayStream *stream = calloc(1, sizeof *stream);
    struct python_object *capsule =
        stream ? PyCapsule_New(stream, NAME, destroy) : PyErr_NoMemory();
    if (!capsule)
        free(stream);
    return capsule;
}
