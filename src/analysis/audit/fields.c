#include "analysis/audit/fields.h"

#include <math.h>

#define X(constant, name, bytes) name,
const char *const VALUE_TYPE_NAMES[VALUE_TYPES] = {EVERY_VALUE_TYPE(X)};
#undef X

enum { MOST_POOLED = 256, LEAST_SAMPLES_PER_CLASS = 4 };

static void add_values(struct pooled_field *pooled, const struct audit_field_record *field)
{
    double least = real_of_bits(field->least), most = real_of_bits(field->most);
    double mean = real_of_bits(field->mean), deviation = real_of_bits(field->deviation);
    if (field->values == 0 || !isfinite(least) || !isfinite(most))
        return;
    bool is_first = pooled->sums.values == 0;
    pooled->sums.values = add_capped(pooled->sums.values, field->values);
    double share = (double)field->values / (double)pooled->sums.values, shift = mean - pooled->mean;
    pooled->least = is_first ? least : MIN(pooled->least, least);
    pooled->most = is_first ? most : MAX(pooled->most, most);
    pooled->deviation = sqrt((1 - share) * pooled->deviation * pooled->deviation +
                             share * deviation * deviation + share * (1 - share) * shift * shift);
    pooled->mean += share * shift;
}

static void add_field(struct pooled_field *pooled, const struct audit_field_record *field)
{
    struct audit_field_record *sums = &pooled->sums;
#define ADD(name) sums->name = add_capped(sums->name, field->name)
    ADD(samples), ADD(with_nan), ADD(with_infinity), ADD(with_minus_infinity);
    ADD(padding), ADD(padding_of);
    sums->elements = MAX(sums->elements, field->elements);
    sums->shape = strchr(field->shape, '*') ? field->shape : sums->shape;
    if (sums->first_bad_index < 0)
        sums->first_bad_index = field->first_bad_index;
    add_values(pooled, field);
}

static bool is_same_loader(const struct loop_loader *left, const struct loop_loader *right)
{
    return left->is_apart == right->is_apart &&
           (!left->is_apart ||
            !strcmp(left->setup->properties.site, right->setup->properties.site));
}

/* Leaves `*found` NULL if there are too many. False when out of memory. */
static bool find_field(struct pooled_fields *fields, const struct audited_pass *pass,
                       const struct audit_field_record *field, struct pooled_field **found)
{
    size_t at = 0;
    for (const struct pooled_field *one = fields->list.items; at < fields->list.count; at++)
        if (one[at].sums.name == field->name && one[at].sums.type == field->type &&
            is_same_loader(one[at].loader, pass->loader))
            break;
    *found = NULL;
    if (at == MOST_POOLED)
        return true;
    if (!ARRAY_EXTEND(&fields->list, at + 1))
        return false;
    *found = &fields->list.items[at];
    if (!(*found)->loader)
        **found = (struct pooled_field){pass->loader,
                                        {.number = field->number,
                                         .type = field->type,
                                         .dimensions = field->dimensions,
                                         .first_bad_index = NOT_KNOWN,
                                         .name = field->name,
                                         .shape = field->shape}};
    return true;
}

/* Ids have as many values as there are samples, and lengths follow the batch's padding. */
static void add_classes(struct pooled_field *pooled, const struct audited_pass *pass,
                        int64_t number)
{
    for (size_t i = 0; i < pass->classes.count; i++) {
        const struct audit_classes_record *classes = &pass->classes.items[i];
        if (classes->field == number && classes->classes >= 2 && classes->batches > 0 &&
            classes->samples >= LEAST_SAMPLES_PER_CLASS * classes->classes &&
            2 * classes->as_lengths < classes->batches &&
            (!pooled->classes || classes->batches > pooled->classes->batches))
            pooled->classes = classes;
    }
}

static bool add_pass(struct pooled_fields *fields, const struct audited_pass *pass)
{
    bool has_input = false;
    for (size_t i = 0; i < pass->fields.count; i++) {
        const struct audit_field_record *field = &pass->fields.items[i];
        struct pooled_field *pooled = NULL;
        if (field->name && !find_field(fields, pass, field, &pooled))
            return false;
        if (!pooled)
            continue;
        add_field(pooled, field);
        add_classes(pooled, pass, (int64_t)i);
        bool is_input = !has_input && field->elements > 1 && !strcasestr(field->name, "mask");
        pooled->is_input |= is_input;
        has_input |= is_input;
    }
    return true;
}

bool fields_pool(struct pooled_fields *fields, const struct audited_passes *passes,
                 const struct loop *loop)
{
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < passes->list.count; i++) {
            const struct audited_pass *pass = &passes->list.items[i];
            bool is_lead =
                pass->loader->is_training && pass->loader->is_apart == loop_evaluates(loop->lead);
            bool is_taken = round == 0 ? is_lead : !is_lead && pass->loader->is_apart;
            if (is_taken && !add_pass(fields, pass))
                return false;
        }
    }
    return true;
}

void fields_free(struct pooled_fields *fields)
{
    ARRAY_FREE(&fields->list);
}
