/* The keys of one kind that a pass keeps. Past a budget it keeps ever fewer. */
#ifndef FEEDSCOPE_MARKS_AUDIT_KEYS_H
#define FEEDSCOPE_MARKS_AUDIT_KEYS_H

#include "marks/channel.h"
#include "trace/record.h"

/* Sends a record that has no texts, or `texts_bytes` of them. */
#define SEND_RECORD(constant, record, texts, texts_bytes) \
    feedscope_probe_send( \
        RECORD_##constant, (const int64_t *)(&(record)->origin + 1), \
        (uint32_t)((sizeof *(record) - sizeof(record)->origin) / 8 - ((texts_bytes) ? 2 : 0)), \
        texts, texts_bytes)

/* Set the record's `pass`, `kind` and `level`, and the budget. */
struct key_stream {
    struct audit_keys_record record;
    int64_t budget;
    int64_t kept; /* of those sent so far, about how many the present level would keep */
};

void key_stream_flush(struct key_stream *stream);

/* For a key that the stream's level keeps. */
void key_stream_keep(struct key_stream *stream, uint64_t key, int32_t worker);

static inline void key_stream_add(struct key_stream *stream, uint64_t key, int32_t worker)
{
    key &= (UINT64_C(1) << KEY_BITS) - 1;
    if (key_is_kept(key, stream->record.level))
        key_stream_keep(stream, key, worker);
}

#endif
