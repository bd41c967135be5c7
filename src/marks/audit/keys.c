#include "marks/audit/keys.h"

void key_stream_flush(struct key_stream *stream)
{
    if (stream->record.count > 0)
        SEND_RECORD(AUDIT_KEYS, &stream->record, "", 0);
    memset(stream->record.keys, 0, sizeof stream->record.keys);
    stream->record.count = 0;
}

void key_stream_keep(struct key_stream *stream, uint64_t key, int32_t worker)
{
    struct audit_keys_record *record = &stream->record;
    record->keys[record->count++] = (int64_t)(key << KEY_WORKER_BITS | (uint8_t)worker);
    bool is_over_budget = ++stream->kept > stream->budget && record->level < MOST_KEY_LEVEL;
    if (record->count == KEYS_PER_RECORD || is_over_budget)
        key_stream_flush(stream);
    if (is_over_budget) {
        record->level++;
        stream->kept /= 2;
    }
}
