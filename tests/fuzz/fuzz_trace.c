/* feedscope's own traces. A mutation changes one chunk's header, records, columns or operations. */
#include "fuzz.h"

#include "base/array.h"
#include "base/cursor.h"
#include "trace/columns.h"

#include <string.h>
#include <xxhash.h>
#include <zstd.h>

enum { ROOM_BYTES = 1 << 16, MOST_OPERATIONS = 512, MOST_CHUNKS = 16 };

struct chunk {
    struct chunk_header header;
    struct buffer records, operations;
};

static void mutate_buffer(struct buffer *buffer)
{
    size_t size = buffer->size;
    if (!buffer_grow(buffer, 256))
        abort();
    buffer->size = LLVMFuzzerMutate(buffer->bytes, size, buffer->size);
}

static void mutate_header(struct chunk *chunk)
{
    LLVMFuzzerMutate((uint8_t *)&chunk->header.sequence, 44, 44);
}

static void mutate_records(struct chunk *chunk)
{
    static uint8_t plain[ROOM_BYTES], packed[2 * ROOM_BYTES];
    size_t size = ZSTD_decompress(plain, sizeof plain, chunk->records.bytes, chunk->records.size);
    size = ZSTD_isError(size) ? 0 : size;
    size = LLVMFuzzerMutate(plain, size, MIN(size + 256, sizeof plain));
    chunk->records.size = 0;
    buffer_put(&chunk->records, packed, ZSTD_compress(packed, sizeof packed, plain, size, 1));
}

static void mutate_columns(struct chunk *chunk)
{
    mutate_buffer(&chunk->operations);
}

static void mutate_operations(struct chunk *chunk)
{
    static struct operation operations[MOST_OPERATIONS];
    static struct column_decoder *decoder;
    static struct column_encoder *encoder;
    if (!decoder && !((decoder = column_decoder_new()) && (encoder = column_encoder_new())))
        abort();
    if (!chunk->operations.bytes ||
        !column_decoder_start(decoder, &chunk->header, chunk->operations.bytes))
        return;
    size_t count = 0;
    for (size_t got;
         (got = column_decoder_next(decoder, operations + count, MOST_OPERATIONS - count)) > 0;)
        count += got;
    if (count == 0)
        return;
    LLVMFuzzerMutate((uint8_t *)operations, count * sizeof *operations, count * sizeof *operations);
    for (size_t i = 0; i < count; i++) {
        operations[i].op = CALL_KINDS[operations[i].call].op;
        operations[i].layer = CALL_KINDS[operations[i].call].layer;
        operations[i].start_ns &= TRACE_MAX_NS - 1;
        operations[i].end_ns =
            MAX(operations[i].end_ns & (TRACE_MAX_NS - 1), operations[i].start_ns);
    }
    chunk->operations.size = 0;
    column_encoder_add(encoder, operations, count);
    column_encoder_finish(encoder, &chunk->operations, &chunk->header);
}

static bool take_chunk(struct cursor *in, struct chunk *chunk)
{
    const uint8_t *header = cursor_take(in, sizeof chunk->header);
    if (!header)
        return false;
    *chunk = (struct chunk){0};
    memcpy(&chunk->header, header, sizeof chunk->header);
    const uint8_t *records = cursor_take(in, chunk->header.records_bytes);
    const uint8_t *operations = cursor_take(in, chunk->header.operations_bytes);
    if (in->failed || chunk->header.checksum != HEADER_CHECKSUM(&chunk->header))
        return false;
    buffer_put(&chunk->records, records, chunk->header.records_bytes);
    buffer_put(&chunk->operations, operations, chunk->header.operations_bytes);
    return true;
}

static void put_chunk(struct buffer *out, struct chunk *chunk)
{
    struct chunk_header *header = &chunk->header;
    header->records_bytes = (uint32_t)chunk->records.size;
    header->operations_bytes = (uint32_t)chunk->operations.size;
    header->records_checksum = XXH3_64bits(chunk->records.bytes, chunk->records.size);
    header->operations_checksum = XXH3_64bits(chunk->operations.bytes, chunk->operations.size);
    header->checksum = HEADER_CHECKSUM(header);
    buffer_put(out, header, sizeof *header);
    buffer_put(out, chunk->records.bytes, chunk->records.size);
    buffer_put(out, chunk->operations.bytes, chunk->operations.size);
    buffer_free(&chunk->records);
    buffer_free(&chunk->operations);
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most_bytes, unsigned seed)
{
    static void (*const MUTATIONS[])(struct chunk *) = {
        mutate_header,  mutate_columns,    mutate_records,   mutate_records,
        mutate_records, mutate_operations, mutate_operations};
    struct cursor in = cursor_over(bytes, size);
    struct chunk chunks[MOST_CHUNKS];
    size_t count = 0;
    cursor_take(&in, sizeof(struct file_header));
    while (seed % 32 && count < MOST_CHUNKS && take_chunk(&in, &chunks[count]))
        count++;
    if (count == 0)
        return LLVMFuzzerMutate(bytes, size, most_bytes);
    MUTATIONS[seed % COUNT_OF(MUTATIONS)](&chunks[seed / 256 % count]);

    struct buffer out = {0};
    buffer_put(&out, bytes, sizeof(struct file_header));
    for (size_t i = 0; i < count; i++)
        put_chunk(&out, &chunks[i]);
    size = MIN(out.size, most_bytes);
    memcpy(bytes, out.bytes, size);
    buffer_free(&out);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_job(bytes, size);
    return 0;
}
