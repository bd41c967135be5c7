/* The first page of a TIFF. */
#include "base/array.h"
#include "formats/image_plugin/readers.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <tiffio.h>

struct memory_file {
    struct span content;
    uint64_t position;
};

/* Before libtiff 4.5 the handlers belong to the whole process. */
static _Thread_local char first_message[256];

static PRINTF_LIKE(2, 0) void on_error(const char *module, const char *format, va_list arguments)
{
    (void)module;
    if (!*first_message)
        vsnprintf(first_message, sizeof first_message, format, arguments);
}

static void set_handlers(void)
{
    TIFFSetErrorHandler(on_error);
    TIFFSetWarningHandler(NULL);
}

static tmsize_t on_read(thandle_t handle, void *out, tmsize_t wanted)
{
    struct memory_file *file = handle;
    if (wanted < 0 || file->position >= file->content.size)
        return 0;
    size_t size = MIN((size_t)wanted, file->content.size - file->position);
    memcpy(out, file->content.bytes + file->position, size);
    file->position += size;
    return (tmsize_t)size;
}

static toff_t on_seek(thandle_t handle, toff_t offset, int whence)
{
    struct memory_file *file = handle;
    uint64_t base = whence == SEEK_END   ? file->content.size
                    : whence == SEEK_CUR ? file->position
                                         : 0;
    return file->position = base + offset;
}

static int on_close(thandle_t handle)
{
    (void)handle;
    return 0;
}

static toff_t on_size(thandle_t handle)
{
    return ((struct memory_file *)handle)->content.size;
}

static TIFF *open_tiff(struct memory_file *file)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_handlers);
    *first_message = '\0';
    /* It is opened for reading, so the function for writing is never called. */
    return TIFFClientOpen("TIFF", "rm", file, on_read, on_read, on_seek, on_close, on_size, NULL,
                          NULL);
}

static bool fail(struct error *error)
{
    return error_set(error, "the TIFF cannot be decoded (%s)",
                     *first_message ? first_message : "libtiff gives no reason");
}

static bool probe(struct span image, struct image_info *info, struct error *error)
{
    struct memory_file file = {image};
    TIFF *tiff = open_tiff(&file);
    if (!tiff)
        return fail(error);
    uint16_t samples = 0, colours = 0;
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &info->width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &info->height);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &samples);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &colours);
    info->channels = colours == PHOTOMETRIC_PALETTE ? RGB_BYTES : samples;
    TIFFClose(tiff);
    return true;
}

static bool read_pixels(TIFF *tiff, const struct image_info *info, uint8_t *pixels,
                        struct error *error)
{
    char reason[1024], what[sizeof reason + 32];
    TIFFRGBAImage reader;
    uint64_t piece_bytes = TIFFIsTiled(tiff) ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff);
    if (piece_bytes > SAMPLE_LIMIT_BYTES)
        return refuse_kind("a TIFF with strips or tiles past the limit of 1 GiB", error);
    if (!TIFFRGBAImageBegin(&reader, tiff, 1, reason)) {
        snprintf(what, sizeof what, "a kind of TIFF (%s)", reason);
        return refuse_kind(what, error);
    }
    /* Rows stay in the order in which they are stored, as a JPEG's do. */
    reader.req_orientation = reader.orientation;
    bool ok = TIFFRGBAImageGet(&reader, (void *)pixels, info->width, info->height) || fail(error);
    TIFFRGBAImageEnd(&reader);
    for (size_t i = 0; ok && i < (size_t)info->width * info->height; i++) {
        uint32_t pixel;
        memcpy(&pixel, pixels + i * sizeof pixel, sizeof pixel);
        /* libtiff multiplies the colours by alpha. */
        uint32_t alpha = MAX(TIFFGetA(pixel), 1);
        const uint32_t colours[] = {TIFFGetR(pixel), TIFFGetG(pixel), TIFFGetB(pixel)};
        for (size_t channel = 0; channel < RGB_BYTES; channel++)
            pixels[i * RGB_BYTES + channel] =
                (uint8_t)(alpha == 255 ? colours[channel]
                                       : MIN(colours[channel] * 255 / alpha, 255));
    }
    return ok;
}

static bool decode(struct span image, const struct image_info *info, uint8_t *pixels,
                   struct error *error)
{
    struct memory_file file = {image};
    TIFF *tiff = open_tiff(&file);
    if (!tiff)
        return fail(error);
    bool ok = read_pixels(tiff, info, pixels, error);
    TIFFClose(tiff);
    return ok;
}

const struct image_reader TIFF_READER = {probe, decode};
