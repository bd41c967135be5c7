#include "tools/dataset/views/pack.h"

#include "base/encoding.h"
#include "base/units.h"
#include "formats/image.h"
#include "render/json.h"
#include "render/text.h"

#include <inttypes.h>
#include <stdlib.h>

/* Python spells a byte of a path that is not UTF-8 as a lone surrogate. */
static void write_python_string(FILE *out, const char *text)
{
    fputc('"', out);
    for (size_t length; *text; text += length ? length : 1) {
        uint32_t code_point;
        if ((length = text_decode(text, &code_point)) == 0)
            fprintf(out, "\\udc%02x", (unsigned char)*text);
        else if (code_point < ' ' || code_point > '~')
            fprintf(out, code_point > UINT16_MAX ? "\\U%08" PRIx32 : "\\u%04" PRIx32, code_point);
        else
            fprintf(out, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
    }
    fputc('"', out);
}

/* A list of whole paths, since webdataset would expand braces and variables in a single string. */
static void write_loading_lines(FILE *out, const struct pack_result *result, const char *output)
{
    char folder[PATH_MAX];
    fputs("import webdataset as wds\n\nfolder = ", out);
    write_python_string(out, realpath(output, folder) ? folder : output);
    fputc('\n', out);
    for (enum split split = SPLIT_TRAIN; split <= SPLIT_VALIDATION; split++) {
        uint64_t shards = result->splits[split].shards;
        if (shards == 0)
            continue;
        bool shuffles = split == SPLIT_TRAIN;
        fprintf(out,
                "shards = [f\"{folder}/%s-{i:06d}.tar\" for i in range(%" PRIu64 ")]\n"
                "%s = (\n"
                "    wds.WebDataset(shards, shardshuffle=%s, nodesplitter=wds.split_by_node, "
                "empty_check=False)\n"
                "%s    .decode(\"pil\")\n    .to_tuple(\"",
                split_name(split), shards, split_name(split), shuffles ? "len(shards)" : "False",
                shuffles ? "    .shuffle(1000)\n" : "");
        const char *separator = "";
        for (enum image_format format = 0; format < IMAGE_FORMAT_COUNT; format++) {
            if (result->image_formats >> format & 1) {
                fprintf(out, "%s%s", separator, image_format_names(format)->suffix);
                separator = ";";
            }
        }
        fputs("\", \"cls\")\n)\n", out);
    }
}

static void write_json_loading_lines(struct json *json, const struct pack_result *result,
                                     const char *output)
{
    char *text = NULL;
    size_t size;
    FILE *lines = result->format == PACK_WEBDATASET ? open_memstream(&text, &size) : NULL;
    if (lines) {
        write_loading_lines(lines, result, output);
        fclose(lines);
    }
    json_string(json, "python", text);
    free(text);
}

void pack_write_text(FILE *out, const struct pack_result *result, const char *output,
                     double seconds)
{
    uint64_t images = result->splits[SPLIT_TRAIN].images + result->splits[SPLIT_VALIDATION].images;
    fprintf(out, "Packed %s in %s into ", units_plural(images, "image").text,
            units_plural(result->classes, "class").text);
    text_write(out, output);
    fprintf(out, " in %s\n", units_seconds(seconds).text);
    for (enum split split = SPLIT_TRAIN; split <= SPLIT_VALIDATION; split++)
        if (result->splits[split].shards > 0)
            fprintf(out, "  %-12s%s in %s, %s\n", split_name(split),
                    units_plural(result->splits[split].images, "image").text,
                    units_plural(result->splits[split].shards, "shard").text,
                    units_bytes(result->splits[split].bytes).text);
    if (result->converted_png + result->converted_cmyk > 0)
        fprintf(out, "  %-12s%s PNG and %s CMYK to RGB JPEG\n", "converted",
                units_count(result->converted_png).text, units_count(result->converted_cmyk).text);
    if (result->converted_other > 0)
        fprintf(out, "  %-12s%s WebP, BMP, TIFF, GIF or PPM to RGB JPEG\n", "converted",
                units_count(result->converted_other).text);
    if (result->skipped > 0)
        fprintf(out, "  %-12s%s\n", "skipped", units_plural(result->skipped, "broken image").text);
    if (result->format == PACK_WEBDATASET) {
        fputs("\nThese lines load pairs of a PIL image and its class, from 0:\n\n", out);
        write_loading_lines(out, result, output);
    }
}

void pack_write_json(FILE *out, const struct pack_result *result, const char *output,
                     double seconds)
{
    struct json json = {.out = out};
    json_begin_object(&json, NULL);
    json_path(&json, "output", output);
    json_double(&json, "seconds", seconds);
    json_uint(&json, "classes", result->classes);
    for (enum split split = SPLIT_TRAIN; split <= SPLIT_VALIDATION; split++) {
        json_begin_row(&json, split_name(split));
        json_uint(&json, "records", result->splits[split].images);
        json_uint(&json, "shards", result->splits[split].shards);
        json_uint(&json, "bytes", result->splits[split].bytes);
        json_end_object(&json);
    }
    json_uint(&json, "converted_png", result->converted_png);
    json_uint(&json, "converted_cmyk", result->converted_cmyk);
    json_uint(&json, "converted_other", result->converted_other);
    json_uint(&json, "skipped", result->skipped);
    write_json_loading_lines(&json, result, output);
    json_end_object(&json);
}
