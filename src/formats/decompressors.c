#include "formats/decompressors.h"

#include <bzlib.h>
#include <lzma.h>
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

/* What `zstd --long=31` writes. */
enum { WINDOW_LIMIT_BITS = 31 };

static const char UNREADABLE[] = "it cannot be decompressed";
static const char WINDOW_TOO_LARGE[] = "its window is larger than the limit of 2 GiB";

static void *bzip2_begin(void)
{
    bz_stream *stream = calloc(1, sizeof *stream);
    if (stream && BZ2_bzDecompressInit(stream, 0, 0) == BZ_OK)
        return stream;
    free(stream);
    return NULL;
}

static const char *bzip2_step(void *state, struct decompression_step *step)
{
    bz_stream *stream = state;
    stream->next_in = (char *)step->in;
    stream->avail_in = step->in_bytes;
    stream->next_out = (char *)step->out;
    stream->avail_out = step->out_bytes;
    int result = BZ2_bzDecompress(stream);
    step->in_bytes = stream->avail_in;
    step->out_bytes = stream->avail_out;
    step->has_ended = result == BZ_STREAM_END;
    return result == BZ_OK || step->has_ended ? NULL : UNREADABLE;
}

static void bzip2_end(void *stream)
{
    BZ2_bzDecompressEnd(stream);
    free(stream);
}

static void *xz_begin(void)
{
    lzma_stream *stream = calloc(1, sizeof *stream);
    if (stream && lzma_stream_decoder(stream, UINT64_C(1) << WINDOW_LIMIT_BITS, 0) == LZMA_OK)
        return stream;
    free(stream);
    return NULL;
}

static const char *xz_step(void *state, struct decompression_step *step)
{
    lzma_stream *stream = state;
    stream->next_in = step->in;
    stream->avail_in = step->in_bytes;
    stream->next_out = step->out;
    stream->avail_out = step->out_bytes;
    lzma_ret result = lzma_code(stream, LZMA_RUN);
    step->in_bytes = (uint32_t)stream->avail_in;
    step->out_bytes = (uint32_t)stream->avail_out;
    step->has_ended = result == LZMA_STREAM_END;
    if (result == LZMA_MEMLIMIT_ERROR)
        return WINDOW_TOO_LARGE;
    /* LZMA_BUF_ERROR only says that two calls in a row had no input. */
    return result == LZMA_OK || result == LZMA_BUF_ERROR || step->has_ended ? NULL : UNREADABLE;
}

static void xz_end(void *stream)
{
    lzma_end(stream);
    free(stream);
}

static void *zstd_begin(void)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (context)
        ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, WINDOW_LIMIT_BITS);
    return context;
}

static const char *zstd_step(void *context, struct decompression_step *step)
{
    ZSTD_inBuffer in = {step->in, step->in_bytes};
    ZSTD_outBuffer out = {step->out, step->out_bytes};
    size_t result = ZSTD_decompressStream(context, &out, &in);
    step->in_bytes -= (uint32_t)in.pos;
    step->out_bytes -= (uint32_t)out.pos;
    step->has_ended = result == 0;
    if (!ZSTD_isError(result))
        return NULL;
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        return WINDOW_TOO_LARGE;
    return ZSTD_getErrorCode(result) == ZSTD_error_checksum_wrong ? "it fails its checksum"
                                                                  : UNREADABLE;
}

static void zstd_end(void *context)
{
    ZSTD_freeDCtx(context);
}

const struct decompressor BZIP2_DECOMPRESSOR = {bzip2_begin, bzip2_step, bzip2_end};
const struct decompressor XZ_DECOMPRESSOR = {xz_begin, xz_step, xz_end};
const struct decompressor ZSTD_DECOMPRESSOR = {zstd_begin, zstd_step, zstd_end};
