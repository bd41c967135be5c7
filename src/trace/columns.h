/* The operations section of a chunk: a column for each field, holding how far each value is from
 * its prediction, cut into planes of one byte and compressed plane by plane. */
#ifndef FEEDSCOPE_TRACE_COLUMNS_H
#define FEEDSCOPE_TRACE_COLUMNS_H

#include "base/buffer.h"
#include "trace/format.h"
#include "trace/operation.h"

/* Finer times would double the size of a trace and show only the clock's own noise. */
enum { COLUMNS_TIME_UNIT_NS = 100 };

struct column_encoder;
struct column_decoder;

/* NULL when out of memory. */
struct column_encoder *column_encoder_new(void);
/* At most CHUNK_MAX_OPERATIONS between two finishes. Times must not be negative. */
void column_encoder_add(struct column_encoder *encoder, const struct operation *operations,
                        size_t count);
/* Appends the section, fills in the header's count, time unit and range, and starts afresh. */
void column_encoder_finish(struct column_encoder *encoder, struct buffer *out,
                           struct chunk_header *header);
void column_encoder_free(struct column_encoder *encoder);

struct column_decoder *column_decoder_new(void);
/* Unpacks a section, whose bytes must last until it has been read. False if it is malformed. */
bool column_decoder_start(struct column_decoder *decoder, const struct chunk_header *header,
                          const uint8_t *section);
/* Gives up to `capacity` more operations, and 0 at the end. Their times are held to the header's
 * range; their ids are the file's own and unchecked. */
size_t column_decoder_next(struct column_decoder *decoder, struct operation *operations,
                           size_t capacity);
void column_decoder_free(struct column_decoder *decoder);

#endif
