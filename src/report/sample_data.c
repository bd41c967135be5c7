/* The page's section on the data: its fields, its classes, and each rank's samples. */
#include "query/views/audit.h"
#include "report/data.h"

enum { MOST_PASSES = 4096, NAME_COLUMNS = 120 };

static void write_mix(struct report_data *data, const struct pooled_field *field)
{
    struct json *json = &data->json;
    const struct audit_classes_record *mix = field->classes;
    json_begin_object(json, NULL);
    report_text(data, "field", field->sums.name, NAME_COLUMNS);
    json_int(json, "classes", mix->classes);
    json_double(json, "in_batch", (double)mix->distinct / (double)mix->batches);
    json_double(json, "fair", (double)mix->fair_distinct / (double)mix->batches);
    json_begin_array(json, "slices");
    for (int64_t slice = 0; slice < mix->slice_count; slice++) {
        uint64_t shares[CLASS_GROUPS];
        for (size_t group = 0; group < CLASS_GROUPS; group++)
            shares[group] = (uint64_t)mix->slices[slice] >> 8 * group & UINT8_MAX;
        report_series(data, NULL, shares, CLASS_GROUPS);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_passes(struct json *json, const struct audited_passes *passes)
{
    json_begin_array(json, "passes");
    for (size_t i = 0, told = 0; i < passes->list.count && told < MOST_PASSES; i++) {
        const struct audited_pass *pass = &passes->list.items[i];
        int64_t samples = MAX(pass->record.indices, pass->record.samples);
        if (!pass->loader->is_training)
            continue;
        told++;
        json_begin_row(json, NULL);
        json_int(json, "run", (int64_t)pass->loader->run + 1);
        json_uint(json, "epoch", pass->index + 1);
        cell_write_json(json, "rank", KNOWN_CELL(ID, pass->loader->rank));
        json_int(json, "steps", audited_loop_pass(pass)->steps);
        cell_write_json(
            json, "samples",
            CELL_IF(pass->record.indices > 0 || pass->record.unread_batches == 0, COUNT, samples));
        json_end_object(json);
    }
    json_end_array(json);
}

void report_write_samples(struct report_data *data, const struct explanation *explanation)
{
    struct json *json = &data->json;
    const struct audit *audit = &explanation->audit;
    json_begin_object(json, "samples");
    json_int(json, "batches", audit->training_sums.batches);
    json_int(json, "unread_batches", audit->training_sums.unread_batches);
    fields_list(&(struct table){json->out, FORMAT_JSON, .within = json}, audit);
    json_begin_array(json, "mixes");
    for (size_t i = 0; i < audit->fields.list.count; i++)
        if (audit->fields.list.items[i].classes && !audit->fields.list.items[i].loader->is_apart)
            write_mix(data, &audit->fields.list.items[i]);
    json_end_array(json);
    write_passes(json, &audit->passes);
    json_end_object(json);
}
