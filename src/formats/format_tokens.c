/* Raw token files, as nanoGPT and Megatron write them: little-endian integers and nothing else. */
#include "base/units.h"
#include "formats/file_source.h"
#include "formats/survey/scan.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const char *const TOKEN_TYPE_NAMES[] = {"none",   "uint8", "uint16", "int16",
                                        "uint32", "int32", "int64",  NULL};
static const size_t TOKEN_BYTES[] = {0, 1, 2, 2, 4, 4, 8};

/* Tokens can start like any other format, so the name goes first. */
static bool holds_tokens(const struct scan *scan)
{
    bool is_named_itself = !*input_relative(scan->input);
    return scan->options->tokens.type > 0 &&
           (name_suits_tokens(scan->input->path) ||
            (is_named_itself && scan->kind.format == FORMAT_UNKNOWN));
}

struct token_scan {
    struct scan *scan;
    size_t token_bytes;
    uint64_t offset; /* of the sample that is being gathered */
};

static bool end_sample(struct token_scan *tokens, struct span sample, struct error *error)
{
    struct scan *scan = tokens->scan;
    const struct sample told = {
        .index = scan->samples++, .offset = tokens->offset, .size = sample.size, .content = sample};
    tokens->offset += sample.size;
    scan->scratch->size = 0;
    return scan->listener->on_sample(scan, &told, error);
}

/* How many of these bytes end the sample, or 0 if it goes on. */
static size_t bytes_to_end(const struct token_scan *tokens, struct span bytes)
{
    const struct token_options *options = &tokens->scan->options->tokens;
    size_t width = tokens->token_bytes;
    if (!options->has_end_token) {
        uint64_t missing = (uint64_t)options->sequence_length * width - tokens->scan->scratch->size;
        return missing <= bytes.size ? missing : 0;
    }
    const uint8_t *end = bytes.bytes + bytes.size;
    for (const uint8_t *next = bytes.bytes;
         (next = memmem(next, (size_t)(end - next), &options->end_token, width)); next++)
        if ((size_t)(next - bytes.bytes) % width == 0)
            return (size_t)(next - bytes.bytes) + width;
    return 0;
}

static bool cut_piece(struct token_scan *tokens, struct span piece, struct error *error)
{
    struct buffer *held = tokens->scan->scratch;
    for (size_t size; piece.size > 0;
         piece = (struct span){piece.bytes + size, piece.size - size}) {
        size_t to_end = bytes_to_end(tokens, piece);
        struct span sample = {piece.bytes, size = to_end ? to_end : piece.size};
        if (held->size + size > SAMPLE_LIMIT_BYTES)
            return error_set(error,
                             "%s: the document at offset %" PRIu64
                             " is larger than the limit of %s; is --end-token right?",
                             tokens->scan->input->path, tokens->offset,
                             units_bytes(SAMPLE_LIMIT_BYTES).text);
        if (held->size > 0 || !to_end) {
            buffer_put(held, sample.bytes, size);
            sample = (struct span){held->bytes, held->size};
        }
        if (held->failed)
            return error_no_memory(error);
        if (to_end && !end_sample(tokens, sample, error))
            return false;
    }
    return true;
}

static bool read_tokens(struct token_scan *tokens, struct file_source *file, struct error *error)
{
    struct scan *scan = tokens->scan;
    struct buffer *held = scan->scratch;
    held->size = 0;
    ssize_t got;
    for (const uint8_t *bytes; (got = file->source.read(file, &bytes, error)) > 0;) {
        if (!cut_piece(tokens, (struct span){bytes, (size_t)got}, error))
            return false;
        scan_advance(scan, (uint64_t)got);
    }
    if (got < 0)
        return scan_damage(scan, file->bytes_read, error);
    return held->size == 0 || end_sample(tokens, (struct span){held->bytes, held->size}, error);
}

static bool scan_tokens(struct scan *scan, struct error *error)
{
    const struct token_options *options = &scan->options->tokens;
    const char *path = scan->input->path, *type = TOKEN_TYPE_NAMES[options->type];
    struct token_scan tokens = {scan, TOKEN_BYTES[options->type]};
    scan->kind.compression = COMPRESSION_NONE;
    scan->lacks_checksums = true;
    scan->sample_bytes = scan->kind.bytes;
    if (options->has_end_token && tokens.token_bytes < sizeof options->end_token &&
        options->end_token >> 8 * tokens.token_bytes)
        return error_set(error, "the end token %" PRId64 " is too large for %s", options->end_token,
                         type);
    if (scan->kind.bytes % tokens.token_bytes != 0)
        return error_set(error,
                         "%s is cut off, or does not hold %s: its size is no multiple of %zu", path,
                         type, tokens.token_bytes) ||
               scan_damage(scan, scan->kind.bytes, error);
    scan->tokens = scan->kind.bytes / tokens.token_bytes;
    if (scan->listener->depth == SCAN_OUTLINE && !options->has_end_token) {
        scan->samples = scan->untold_samples =
            howmany(scan->tokens, (uint64_t)options->sequence_length);
        return true;
    }
    struct file_source file;
    bool ok = file_source_open(&file, path, COMPRESSION_NONE, error)
                  ? read_tokens(&tokens, &file, error)
                  : scan_damage(scan, UNKNOWN_NUMBER, error);
    file_source_close(&file);
    return ok;
}

const struct file_format TOKENS_FORMAT = {
    .name = "tokens",
    .title = "raw token",
    .noun = "token file",
    .claims = holds_tokens,
    .scan = scan_tokens,
};
