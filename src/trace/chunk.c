#include "trace/chunk.h"

#include "base/array.h"
#include "base/file.h"

#include <zstd.h>

enum { FIRST_SCAN_BYTES = 16 << 10 };

static void pack_records(struct buffer *out, const struct buffer *records)
{
    size_t bound = ZSTD_compressBound(records->size);
    uint8_t *packed = records->size ? buffer_grow(out, bound) : NULL;
    out->failed |= records->failed;
    if (!packed)
        return;
    size_t size = ZSTD_compress(packed, bound, records->bytes, records->size, 1);
    if (ZSTD_isError(size))
        out->failed = true;
    else
        out->size -= bound - size;
}

void chunk_put(struct buffer *out, uint32_t sequence, int64_t watermark_ns,
               const struct buffer *records, struct column_encoder *columns)
{
    struct chunk_header header = {.sequence = sequence, .watermark_ns = watermark_ns};
    size_t start = out->size;
    buffer_grow(out, sizeof header);
    pack_records(out, records);
    size_t records_end = out->size;
    if (columns)
        column_encoder_finish(columns, out, &header);
    if (out->failed)
        return;
    memcpy(header.magic, CHUNK_MAGIC, sizeof header.magic);
    header.records_bytes = (uint32_t)(records_end - start - sizeof header);
    header.operations_bytes = (uint32_t)(out->size - records_end);
    header.records_checksum = XXH3_64bits(out->bytes + start + sizeof header, header.records_bytes);
    header.operations_checksum = XXH3_64bits(out->bytes + records_end, header.operations_bytes);
    header.checksum = HEADER_CHECKSUM(&header);
    memcpy(out->bytes + start, &header, sizeof header);
}

bool chunk_is_whole(const struct chunk_header *header, uint64_t bytes_left)
{
    return header->checksum == HEADER_CHECKSUM(header) && chunk_bytes(header) <= bytes_left &&
           MAX(header->records_bytes, header->operations_bytes) <= CHUNK_MAX_SECTION_BYTES &&
           header->first_ns >= 0 && header->first_ns <= header->last_ns &&
           MAX(header->last_ns, header->watermark_ns) <= TRACE_MAX_NS;
}

struct cursor chunk_unpack_records(const struct chunk_header *header, struct cursor stored,
                                   struct buffer *unpacked)
{
    const struct cursor nothing = {.failed = header->records_bytes > 0};
    if (header->records_bytes == 0 || stored.left != header->records_bytes ||
        XXH3_64bits(stored.next, stored.left) != header->records_checksum)
        return nothing;
    unsigned long long size = ZSTD_getFrameContentSize(stored.next, stored.left);
    unpacked->size = 0;
    uint8_t *bytes = size <= CHUNK_MAX_SECTION_BYTES ? buffer_grow(unpacked, size + 1) : NULL;
    return bytes && ZSTD_decompress(bytes, size, stored.next, stored.left) == size
               ? cursor_over(bytes, size)
               : nothing;
}

static struct cursor fetch(struct chunk_file *file, uint64_t offset, size_t size)
{
    file->stored.size = 0;
    uint8_t *bytes = buffer_grow(&file->stored, size + 1);
    ssize_t got = bytes ? file_read_at(file->descriptor, bytes, size, offset) : 0;
    return cursor_over(bytes, (size_t)MAX(got, 0));
}

struct cursor chunk_file_records(struct chunk_file *file, uint64_t offset,
                                 struct chunk_header *header)
{
    if (offset >= file->size_bytes ||
        file_read_at(file->descriptor, header, sizeof *header, offset) != sizeof *header ||
        !chunk_is_whole(header, file->size_bytes - offset))
        return (struct cursor){.failed = true};
    return chunk_unpack_records(header, fetch(file, offset + sizeof *header, header->records_bytes),
                                &file->unpacked);
}

bool chunk_file_step_back(struct chunk_file *file, uint64_t *offset)
{
    for (uint64_t scanned = FIRST_SCAN_BYTES; scanned <= CHUNK_MAX_SECTION_BYTES; scanned *= 4) {
        uint64_t size = MIN(scanned, *offset);
        struct cursor in = fetch(file, *offset - size, size);
        struct chunk_header header;
        size_t end = in.left - MIN(in.left, sizeof header - 1);
        for (const uint8_t *at; (at = memrchr(in.next, CHUNK_MAGIC[0], end));) {
            end = (size_t)(at - in.next);
            memcpy(&header, at, sizeof header);
            if (chunk_is_whole(&header, size - end)) {
                *offset -= size - end;
                return true;
            }
        }
        if (size == *offset)
            break;
    }
    return false;
}

void chunk_file_free(struct chunk_file *file)
{
    buffer_free(&file->stored);
    buffer_free(&file->unpacked);
}
