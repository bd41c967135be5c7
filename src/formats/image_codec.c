#include "formats/image_codec.h"

#include "base/cursor.h"
#include "formats/image_plugin.h"
#include "formats/jpeg_errors.h"

#include <jerror.h>
#include <png.h>
#include <string.h>

enum { CMYK_BYTES = 4 };

/* libjpeg hands CMYK over as it is stored. Adobe's files store it inverted. */
static void convert_cmyk_row(uint8_t *row, size_t width, bool inverted)
{
    unsigned flip = inverted ? 0 : 255;
    for (size_t x = 0; x < width; x++) {
        unsigned white = row[x * CMYK_BYTES + 3] ^ flip;
        for (size_t channel = 0; channel < RGB_BYTES; channel++)
            row[x * RGB_BYTES + channel] =
                (uint8_t)(((row[x * CMYK_BYTES + channel] ^ flip) * white + 127) / 255);
    }
}

static void read_jpeg_rows(struct jpeg_decompress_struct *decoder, struct buffer *pixels)
{
    jpeg_read_header(decoder, TRUE);
    bool is_cmyk = decoder->num_components == CMYK_BYTES;
    decoder->out_color_space = is_cmyk ? JCS_CMYK : JCS_RGB;
    jpeg_start_decompress(decoder);
    size_t width = decoder->output_width;
    /* A CMYK row is longer by its width until it is converted. */
    if (!buffer_grow(pixels, width * decoder->output_height * RGB_BYTES + width))
        ERREXIT1(decoder, JERR_OUT_OF_MEMORY, 0);
    pixels->size -= width;
    while (decoder->output_scanline < decoder->output_height) {
        uint8_t *row = pixels->bytes + decoder->output_scanline * width * RGB_BYTES;
        jpeg_read_scanlines(decoder, &row, 1);
        if (is_cmyk)
            convert_cmyk_row(row, width, decoder->saw_Adobe_marker);
    }
    jpeg_finish_decompress(decoder);
}

static bool decode_jpeg(const void *bytes, size_t size, struct buffer *pixels, struct error *error)
{
    struct jpeg_errors errors;
    struct jpeg_decompress_struct decoder = {.err = jpeg_errors_init(&errors, error)};
    if (setjmp(errors.escape) != 0) {
        jpeg_destroy_decompress(&decoder);
        return false;
    }
    jpeg_create_decompress(&decoder);
    jpeg_mem_src(&decoder, bytes, size);
    read_jpeg_rows(&decoder, pixels);
    jpeg_destroy_decompress(&decoder);
    return true;
}

static void on_png_error(png_structp decoder, const char *message)
{
    error_format(png_get_error_ptr(decoder), 0, "the PNG cannot be decoded (%s)", message);
    png_longjmp(decoder, 1);
}

/* libpng warns of colour profiles and other chunks that do not touch the pixels. */
static void on_png_warning(png_structp decoder, const char *message)
{
    (void)decoder;
    (void)message;
}

static void on_png_read(png_structp decoder, uint8_t *out, size_t size)
{
    const uint8_t *bytes = cursor_take(png_get_io_ptr(decoder), size);
    if (bytes)
        memcpy(out, bytes, size);
    else
        png_error(decoder, "it is truncated");
}

static void read_png_rows(png_structp decoder, png_infop header, struct buffer *pixels)
{
    png_read_info(decoder, header);
    png_set_expand(decoder);
    png_set_strip_16(decoder);
    png_set_strip_alpha(decoder);
    png_set_gray_to_rgb(decoder);
    int passes = png_set_interlace_handling(decoder);
    png_read_update_info(decoder, header);
    size_t row_bytes = png_get_rowbytes(decoder, header);
    size_t height = png_get_image_height(decoder, header);
    if (!buffer_grow(pixels, row_bytes * height))
        png_error(decoder, "out of memory");
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < height; y++)
            png_read_row(decoder, pixels->bytes + y * row_bytes, NULL);
}

static bool run_png_decoder(png_structp decoder, png_infop header, struct buffer *pixels)
{
    if (setjmp(png_jmpbuf(decoder)) != 0)
        return false;
    read_png_rows(decoder, header, pixels);
    return true;
}

static bool decode_png(const void *bytes, size_t size, struct buffer *pixels, struct error *error)
{
    struct cursor input = cursor_over(bytes, size);
    png_structp decoder =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_png_error, on_png_warning);
    png_infop header = png_create_info_struct(decoder);
    png_set_read_fn(decoder, &input, on_png_read);
    bool ok = header ? run_png_decoder(decoder, header, pixels) : error_no_memory(error);
    png_destroy_read_struct(&decoder, &header, NULL);
    return ok;
}

static bool decode_with_plugin(struct span image, const struct image_info *info,
                               struct buffer *pixels, struct error *error)
{
    size_t count = (size_t)info->width * info->height;
    if (!buffer_grow(pixels, count * (RGB_BYTES + 1)))
        return error_no_memory(error);
    memset(pixels->bytes, 0, pixels->size);
    pixels->size = count * RGB_BYTES;
    const struct image_plugin *plugin = image_plugin_load(error);
    return plugin && plugin->readers[info->format]->decode(image, info, pixels->bytes, error);
}

bool image_decode(const void *bytes, size_t size, struct image_info *info, struct buffer *pixels,
                  struct error *error)
{
    pixels->size = 0;
    if (!image_probe(bytes, size, info, error))
        return false;
    if (image_needs_plugin(info->format))
        return decode_with_plugin((struct span){bytes, size}, info, pixels, error);
    return (info->format == IMAGE_JPEG ? decode_jpeg : decode_png)(bytes, size, pixels, error);
}

/* The encoder writes to the buffer in its `client_data`. */
static boolean extend_output(j_compress_ptr encoder)
{
    enum { STEP_BYTES = 64 * 1024 };
    encoder->dest->next_output_byte = buffer_grow(encoder->client_data, STEP_BYTES);
    encoder->dest->free_in_buffer = STEP_BYTES;
    if (!encoder->dest->next_output_byte)
        ERREXIT1(encoder, JERR_OUT_OF_MEMORY, 0);
    return TRUE;
}

static void start_output(j_compress_ptr encoder)
{
    extend_output(encoder);
}

static void finish_output(j_compress_ptr encoder)
{
    ((struct buffer *)encoder->client_data)->size -= encoder->dest->free_in_buffer;
}

static void write_jpeg_rows(struct jpeg_compress_struct *encoder, const uint8_t *pixels,
                            struct jpeg_settings settings)
{
    encoder->input_components = RGB_BYTES;
    encoder->in_color_space = JCS_RGB;
    jpeg_set_defaults(encoder);
    jpeg_set_quality(encoder, settings.quality, TRUE);
    if (settings.full_chroma)
        encoder->comp_info[0].h_samp_factor = encoder->comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(encoder, TRUE);
    while (encoder->next_scanline < encoder->image_height) {
        size_t start = (size_t)encoder->next_scanline * encoder->image_width * RGB_BYTES;
        uint8_t *row = (uint8_t *)pixels + start;
        jpeg_write_scanlines(encoder, &row, 1);
    }
    jpeg_finish_compress(encoder);
}

bool image_encode_jpeg(const uint8_t *pixels, uint32_t width, uint32_t height,
                       struct jpeg_settings settings, struct buffer *out, struct error *error)
{
    struct jpeg_errors errors;
    struct jpeg_compress_struct encoder = {.err = jpeg_errors_init(&errors, error),
                                           .client_data = out};
    struct jpeg_destination_mgr destination = {.init_destination = start_output,
                                               .empty_output_buffer = extend_output,
                                               .term_destination = finish_output};
    out->size = 0;
    if (setjmp(errors.escape) != 0) {
        jpeg_destroy_compress(&encoder);
        return false;
    }
    jpeg_create_compress(&encoder);
    encoder.dest = &destination;
    encoder.image_width = width;
    encoder.image_height = height;
    write_jpeg_rows(&encoder, pixels, settings);
    jpeg_destroy_compress(&encoder);
    return true;
}
