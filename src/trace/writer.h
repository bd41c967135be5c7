/* Writing one recorder's file.
 *
 * Once it is open the writer never fails its caller, because the job must go on. Near the size
 * limit it stops storing operations, and sums them into counters. After a write error it counts
 * what it is given as lost. Both are noted in the trace if that is still possible. */
#ifndef FEEDSCOPE_TRACE_WRITER_H
#define FEEDSCOPE_TRACE_WRITER_H

#include "base/error.h"
#include "trace/format.h"
#include "trace/summariser.h"

struct trace_writer;

/* Takes over `descriptor`, an empty file, even on failure. Of the header, only the ids and the
 * origin need be set. */
struct trace_writer *trace_writer_open(int descriptor, struct file_header header,
                                       uint64_t max_bytes, struct error *error);

/* Call it before anything is added. A large file then gets summaries too, and one that is full only
 * those. `recorders` is how many the job has, or 0. The summariser must outlive the writer. */
void trace_writer_summarise(struct trace_writer *writer, struct summariser *summariser,
                            int64_t recorders);

/* Process, thread and file ids count from 0, and are defined before they are used. */
void trace_writer_add_record(struct trace_writer *writer, const struct record *record);
void trace_writer_add_operations(struct trace_writer *writer, const struct operation *operations,
                                 size_t count);

/* Notes that all that the job had handed over by `watermark_ns` has been added, and writes a chunk
 * or a summary if one is due. */
void trace_writer_advance(struct trace_writer *writer, int64_t watermark_ns);
/* Writes what has been added, due or not, unless only a summary will have it. */
void trace_writer_flush(struct trace_writer *writer);

/* Replaces `tail` with the bytes of the side file that has what the next summary will. It is empty
 * before the first window. */
void trace_writer_make_tail(struct trace_writer *writer, struct buffer *tail);

/* Encoded records to store with the end record. They are borrowed until the writer is closed. */
void trace_writer_end_with(struct trace_writer *writer, const struct buffer *records);

/* Ends the file and frees the writer. False if any write failed. */
bool trace_writer_close(struct trace_writer *writer, const struct end_record *end,
                        struct error *error);

/* Adds encoded records to a file that has been closed, as one more chunk. On failure, or if the
 * file does not end with a whole chunk, it is left as it was. */
bool trace_append_records(const char *path, const struct buffer *records);

#endif
