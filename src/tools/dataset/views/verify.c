#include "base/units.h"
#include "query/views/dataset_table.h"
#include "tools/dataset/views/survey.h"

enum { DAMAGE_SHOWN = 1000 };

void verification_write_text(FILE *out, const struct verification *result, bool decoded)
{
    remarks_write_text(out, &result->damage, "damaged", DAMAGE_SHOWN);
    omissions_write_text(out, &result->unchecked, "not checked");
    struct units faults = units_plural(result->damage.count, "fault");
    if (result->unchecked.failures > 0) {
        fprintf(out, "Could not check %s, so the check fails. Found %s in the rest.\n",
                units_plural(result->unchecked.failures, "item").text,
                result->damage.count ? faults.text : "no damage");
        fputs("If they are not part of the dataset, leave their files out with --exclude.\n", out);
        return;
    }
    fprintf(out, "Found %s in %s (%s read, %s).\n",
            result->damage.count ? faults.text : "no damage",
            units_plural(result->files, "file").text, units_plural(result->records, "record").text,
            units_bytes(result->bytes).text);
    if (result->parquet_files > 0)
        fputs("A changed value in a Parquet file shows only if its writer added page checksums.\n",
              out);
    uint64_t unsummed = result->files_without_checksums - result->parquet_files;
    if (unsummed > 0)
        fprintf(out, "In %s the data has no checksum, so only %s checked.\n",
                units_plural(unsummed, "file").text,
                decoded ? "the structure and the decoding of any images were"
                        : "the structure was");
}

void verification_write_json(FILE *out, const struct verification *result)
{
    struct json json = {.out = out};
    json_begin_object(&json, NULL);
    json_bool(&json, "ok", verification_passes(result));
    json_uint(&json, "files", result->files);
    json_uint(&json, "records", result->records);
    json_uint(&json, "bytes", result->bytes);
    json_uint(&json, "files_without_checksums", result->files_without_checksums);
    remarks_write_json(&json, "damage", &result->damage);
    omissions_write_json(&json, "unchecked", &result->unchecked);
    json_end_object(&json);
}
