/* Findings on the values in the batches. */
#include "diagnose/rules/samples/samples.h"

#include <inttypes.h>
#include <math.h>

typedef bool field_check(const struct facts *facts, const struct pooled_field *field,
                         struct finding *finding);

static bool is_real(const struct pooled_field *field)
{
    return field->sums.type >= VALUE_FLOAT16;
}

static bool is_image(const struct pooled_field *field)
{
    return field->is_input && field->sums.dimensions >= 2 && field->sums.elements >= 192;
}

static bool has_range(const struct pooled_field *field)
{
    return field->sums.values > 0 && field->sums.samples >= LEAST_SAMPLES;
}

static bool has_bad_numbers(const struct facts *facts, const struct pooled_field *field,
                            struct finding *finding)
{
    (void)facts;
    const struct audit_field_record *sums = &field->sums;
    /* A mask holds minus infinity and one other value. Padded scores may hold it too. */
    bool is_mask = !field->is_input || (sums->values > 0 && field->least == field->most);
    int64_t infinite = MAX(sums->with_infinity, is_mask ? 0 : sums->with_minus_infinity);
    int64_t bad = MAX(sums->with_nan, infinite);
    if (bad == 0)
        return false;
    /* Targets that are often missing are marked so, and masked in the loss. */
    bool marks_missing = !field->is_input && infinite == 0 && bad * 20 >= sums->samples;
    finding->severity = marks_missing ? SEVERITY_INFO : SEVERITY_WARNING;
    finding->title = "Batches hold NaN or infinity";
    EVIDENCE(finding, "Field %.100s has %s in %s of %s.", sums->name,
             sums->with_nan >= infinite ? "NaN" : "infinity", units_count((uint64_t)bad).text,
             COUNT(sums->samples, "sample"));
    if (sums->first_bad_index >= 0)
        MORE_EVIDENCE(finding, "The first has index %" PRId64 ".", sums->first_bad_index);
    MORE_EVIDENCE(finding, "%s", marks_missing ? "That is fine if it marks missing targets." : "");
    finding_fix_at(
        finding, field->loader->setup->properties.site,
        "Drop or fill in missing values, and look for a division by a deviation of zero, "
        "the log of zero, or a cast to float16 that overflows.");
    return true;
}

static bool is_constant(const struct facts *facts, const struct pooled_field *field,
                        struct finding *finding)
{
    (void)facts;
    if (!field->is_input || !has_range(field) || field->least != field->most ||
        field->sums.type == VALUE_BOOL || field->sums.with_minus_infinity > 0)
        return false;
    finding->severity = SEVERITY_WARNING;
    finding->title = "The input is constant";
    EVIDENCE(finding, "All %s of field %.100s that were looked at are %.4g.",
             COUNT(field->sums.values, "value"), field->sums.name, field->least);
    finding_fix_at(
        finding, field->loader->setup->properties.site,
        "Look for a cast to integers after scaling, an error that is caught and gives an "
        "empty sample, or an array that is never filled.");
    return true;
}

/* Pixels that were divided by 255 twice span 1/255, or up to five times that once normalised. The
 * usual normalisations then put them at -1, or between -2.12 and -1.78. */
static bool is_scaled_twice(const struct facts *facts, const struct pooled_field *field,
                            struct finding *finding)
{
    (void)facts;
    double least = field->least, most = field->most;
    bool is_tiny = MAX(-least, most) <= 0.011 && most >= 0.001;
    bool is_normalised = (least >= -1.0001 && most <= -0.99) || (least >= -2.13 && most <= -1.75);
    if (!is_image(field) || !is_real(field) || !has_range(field) || !(is_tiny || is_normalised))
        return false;
    finding->severity = SEVERITY_WARNING;
    finding->title = "The images look scaled twice";
    EVIDENCE(finding,
             "The values of field %.100s lie between %.3g and %.3g, as those of pixels do that are "
             "divided by 255 twice.",
             field->sums.name, least, most);
    finding_fix_at(finding, field->loader->setup->properties.site,
                   "Scale once. ToTensor, convert_image_dtype and most image processors already "
                   "divide by 255.");
    return true;
}

static double ratio_of(double one, double other)
{
    return MAX(one, other) / MIN(one, other);
}

static bool differs_from_training(const struct facts *facts, const struct pooled_field *field,
                                  struct finding *finding)
{
    const struct pooled_field *trained = facts->audit->fields.list.items;
    while (trained < field && !(trained->is_input && !trained->loader->is_apart))
        trained++;
    if (trained == field || !field->loader->is_apart || !field->is_input || !is_real(field) ||
        !is_real(trained) || !has_range(field) || !has_range(trained) ||
        field->sums.dimensions != trained->sums.dimensions ||
        field->sums.name != trained->sums.name)
        return false;
    /* Pixels fill their range, so a smaller difference is sure. */
    double least_ratio = is_image(field) ? 1.8 : 3;
    if (!(ratio_of(field->deviation, trained->deviation) >= least_ratio &&
          ratio_of(field->most - field->least, trained->most - trained->least) >= least_ratio))
        return false;
    finding->severity = audit_is_ordered(facts->audit) ? SEVERITY_INFO : SEVERITY_WARNING;
    finding->title = "Training and evaluation are on different scales";
    EVIDENCE(finding,
             "Field %.100s lies between %.3g and %.3g in training, with a deviation of %.3g. In "
             "evaluation it lies between %.3g and %.3g, with %.3g.",
             field->sums.name, trained->least, trained->most, trained->deviation, field->least,
             field->most, field->deviation);
    finding_fix_at(finding, field->loader->setup->properties.site,
                   "Scale and normalise evaluation's samples exactly as training's.");
    return true;
}

bool rule_bad_values(const struct facts *facts, struct finding *finding)
{
    static field_check *const CHECKS[] = {has_bad_numbers, is_constant, is_scaled_twice,
                                          differs_from_training};
    const struct finding empty = *finding;
    bool applies = false;
    for (size_t check = 0; check < COUNT_OF(CHECKS); check++) {
        for (size_t i = 0; i < facts->audit->fields.list.count; i++) {
            struct finding found = empty;
            if (CHECKS[check](facts, &facts->audit->fields.list.items[i], &found) &&
                (!applies || found.severity > finding->severity)) {
                *finding = found;
                applies = true;
            }
        }
    }
    return applies;
}

bool rule_identical_samples(const struct facts *facts, struct finding *finding)
{
    const struct audit *audit = facts->audit;
    const struct audit_pass_record *sums = &audit->training_sums;
    const struct pooled_field *input = NULL;
    for (size_t i = 0; !input && i < audit->fields.list.count; i++)
        input = audit->fields.list.items[i].is_input ? &audit->fields.list.items[i] : NULL;
    /* A constant input is bad-values. */
    if (!input || (has_range(input) && input->least == input->most) ||
        sums->identical_batches < 2 ||
        2 * sums->identical_batches < sums->batches - sums->unread_batches)
        return false;
    const struct key_counts *indices = audit->epochs.count ? audit->epochs.items[0].counts : NULL;
    bool is_chosen = indices && 2 * indices[KEY_INDEX].own_repeats > indices[KEY_INDEX].delivered;
    finding->severity = is_chosen ? SEVERITY_INFO : SEVERITY_WARNING;
    EVIDENCE(finding, "In %s of %s, every sample has the same values in field %.100s.%s",
             units_count((uint64_t)sums->identical_batches).text, COUNT(sums->batches, "step"),
             input->sums.name,
             is_chosen ? " The sampler repeats its indices, which may be meant." : "");
    finding_fix_at(finding, facts_site(facts),
                   "Give each sample an array of its own: one that is filled again for the next "
                   "sample changes those before it, so return a copy. Check too that the index is "
                   "used.");
    return true;
}
