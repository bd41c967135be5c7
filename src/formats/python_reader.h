/* Formats whose library is Python's, read by a child process that runs python/feedscope/readers.
 *
 * The child decodes, and hands over the bytes through shared memory. A library that crashes on a
 * damaged file ends only the child. Idle children are kept, since importing takes a while. */
#ifndef FEEDSCOPE_FORMATS_PYTHON_READER_H
#define FEEDSCOPE_FORMATS_PYTHON_READER_H

#include "base/cursor.h"
#include "formats/reading.h"

enum python_library { PYTHON_PYARROW, PYTHON_ZARR, PYTHON_LIBRARY_COUNT };

/* As `Status` in replies.py. Its UNSUPPORTED comes as REPLY_DAMAGE, with the error code ENOTSUP. */
enum reply_status { REPLY_DATA, REPLY_END, REPLY_DAMAGE, REPLY_FAILED };

struct python_reply {
    enum reply_status status;
    struct cursor data;     /* valid until the next reply */
    uint64_t damage_offset; /* or UINT64_MAX */
};

struct python_reader;

/* Takes an idle reader or starts one: with $FEEDSCOPE_PYTHON, or else with the first that has the
 * library of python3 in PATH and the one beside feedscope. NULL, with the remedy, if none has. */
struct python_reader *python_reader_take(enum python_library library, struct error *error);

/* Does nothing for NULL. */
void python_reader_give_back(struct python_reader *reader);

/* Ends the idle readers. */
void python_readers_stop(void);

/* "pyarrow 27.0.0 in python3". */
const char *python_reader_title(const struct python_reader *reader);
pid_t python_reader_pid(const struct python_reader *reader);

/* Calls the method that the first word names, and gives its first reply. With no words it gives
 * the next reply. For REPLY_DAMAGE and REPLY_FAILED, `error` has the cause after `path`. More
 * replies may follow damage. */
struct python_reply python_reader_ask(struct python_reader *reader, const char *const *words,
                                      size_t count, const char *path, struct error *error);

static inline struct span reply_bytes(struct cursor *data)
{
    struct cursor bytes = cursor_split(data, cursor_u64(data));
    return (struct span){bytes.failed ? (const uint8_t *)"" : bytes.next, bytes.left};
}

/* Text that does not fit is cut. */
void reply_copy_text(struct cursor *data, char *text, size_t room);

#endif
