/* The first frame of a GIF. Later frames are followed to the end of the file, but not decoded. */
#include "base/array.h"
#include "base/cursor.h"
#include "formats/image_plugin/readers.h"

#include <gif_lib.h>

static int on_read(GifFileType *gif, GifByteType *out, int size)
{
    const uint8_t *bytes = cursor_take(gif->UserData, (uint64_t)size);
    if (bytes)
        memcpy(out, bytes, (size_t)size);
    return bytes ? size : 0;
}

static bool fail(const struct cursor *file, int code, struct error *error)
{
    const char *cause = GifErrorString(code);
    if (file->failed)
        return error_set(error, "the GIF is truncated");
    return error_set(error, "the GIF cannot be decoded (%s)", cause ? cause : "it has no picture");
}

static bool probe(struct span image, struct image_info *info, struct error *error)
{
    struct cursor file = cursor_over(image.bytes, image.size);
    int code = 0;
    GifFileType *gif = DGifOpen(&file, on_read, &code);
    if (!gif)
        return fail(&file, code, error);
    info->width = (uint32_t)gif->SWidth;
    info->height = (uint32_t)gif->SHeight;
    info->channels = RGB_BYTES;
    DGifCloseFile(gif, &code);
    return true;
}

static bool read_row(GifFileType *gif, const ColorMapObject *palette, int y, uint8_t *pixels)
{
    const GifImageDesc *frame = &gif->Image;
    GifPixelType row[UINT16_MAX];
    if (DGifGetLine(gif, row, frame->Width) != GIF_OK)
        return false;
    int width = frame->Top + y < gif->SHeight ? MIN(frame->Width, gif->SWidth - frame->Left) : 0;
    size_t start = (size_t)(frame->Top + y) * (size_t)gif->SWidth + (size_t)frame->Left;
    for (int x = 0; x < width; x++)
        if (row[x] < palette->ColorCount)
            memcpy(pixels + (start + (size_t)x) * RGB_BYTES, &palette->Colors[row[x]], RGB_BYTES);
    return true;
}

static bool read_frame(GifFileType *gif, uint8_t *pixels)
{
    /* The four passes of an interlaced frame, and then the one of a plain frame. */
    static const struct {
        int first, step;
    } PASSES[] = {{0, 8}, {4, 8}, {2, 4}, {1, 2}, {0, 1}};
    const GifImageDesc *frame = &gif->Image;
    const ColorMapObject *palette = frame->ColorMap ? frame->ColorMap : gif->SColorMap;
    size_t plain = COUNT_OF(PASSES) - 1;
    bool ok = palette && frame->Width > 0 && frame->Height > 0 &&
              (uint64_t)frame->Width * (uint64_t)frame->Height <= IMAGE_LIMIT_PIXELS;
    for (size_t pass = frame->Interlace ? 0 : plain; pass < plain + !frame->Interlace; pass++)
        for (int y = PASSES[pass].first; ok && y < frame->Height; y += PASSES[pass].step)
            ok = read_row(gif, palette, y, pixels);
    return ok;
}

static bool skip_blocks(GifFileType *gif, bool is_frame)
{
    int code;
    GifByteType *block;
    int status = (is_frame ? DGifGetCode : DGifGetExtension)(gif, &code, &block);
    while (status == GIF_OK && block)
        status = (is_frame ? DGifGetCodeNext : DGifGetExtensionNext)(gif, &block);
    return status == GIF_OK;
}

static bool read_records(GifFileType *gif, uint8_t *pixels)
{
    const struct cursor *file = gif->UserData;
    bool has_frame = false;
    /* Some writers leave out the last byte, which only marks the end. */
    while (!has_frame || file->left > 0) {
        GifRecordType type;
        if (DGifGetRecordType(gif, &type) != GIF_OK)
            return false;
        if (type == TERMINATE_RECORD_TYPE)
            return has_frame;
        bool is_frame = type == IMAGE_DESC_RECORD_TYPE;
        if ((is_frame && DGifGetImageDesc(gif) != GIF_OK) ||
            !(is_frame && !has_frame ? read_frame(gif, pixels) : skip_blocks(gif, is_frame)))
            return false;
        has_frame |= is_frame;
    }
    return true;
}

static bool decode(struct span image, const struct image_info *info, uint8_t *pixels,
                   struct error *error)
{
    (void)info;
    struct cursor file = cursor_over(image.bytes, image.size);
    int code = 0;
    GifFileType *gif = DGifOpen(&file, on_read, &code);
    if (!gif)
        return fail(&file, code, error);
    bool ok = read_records(gif, pixels) || fail(&file, gif->Error, error);
    DGifCloseFile(gif, &code);
    return ok;
}

const struct image_reader GIF_READER = {probe, decode};
