/* How files are striped on Lustre. The table has a row for each component of a file's layout. */
#include "import/darshan/job.h"

#include <inttypes.h>
#include <stdio.h>

enum { POOL_NAME_BYTES = 16, COMPONENT_BYTES = 7 * 8 + POOL_NAME_BYTES };

/* Takes the ids of the storage targets, as one text with spaces between them. */
static bool add_component(struct darshan_job *job, struct darshan_record *record,
                          struct darshan_words targets)
{
    struct buffer text = {0};
    while (targets.bytes.left > 0) {
        char id[32];
        int length = snprintf(id, sizeof id, " %" PRId64, darshan_i64(&targets));
        buffer_put(&text, id, (size_t)length);
    }
    const char *ids = text.size > 0 && !text.failed
                          ? catalog_keep_part(job->catalog, (char *)text.bytes + 1, text.size - 1)
                          : NULL;
    bool ok = !text.failed && (ids || text.size == 0);
    buffer_free(&text);
    record->values[LUSTRE_OST_IDS].text = ids;
    uint32_t file = darshan_job_file(job, record->id);
    return ok && file != NO_FILE && darshan_job_add_row(job, record, file);
}

/* One stripe size for the whole file. */
static bool read_plain(struct darshan_job *job, struct darshan_record *record,
                       struct darshan_words *words)
{
    static const uint8_t STORED[] = {LUSTRE_OSTS, LUSTRE_MDTS, LUSTRE_STRIPE_OFFSET,
                                     LUSTRE_COMP_STRIPE_SIZE, LUSTRE_COMP_STRIPE_COUNT};
    union raw_value *values = record->values;
    for (size_t i = 0; i < COUNT_OF(STORED); i++)
        values[STORED[i]].integer = darshan_i64(words);
    values[LUSTRE_COMPONENT].integer = values[LUSTRE_COMP_EXT_START].integer = 0;
    struct darshan_words targets =
        darshan_items(words, values[LUSTRE_COMP_STRIPE_COUNT].integer, 8);
    return words->bytes.failed || add_component(job, record, targets);
}

/* The components, and then the targets of all of them. A stripe size of -1 starts unused room. */
static bool read_composite(struct darshan_job *job, struct darshan_record *record,
                           struct darshan_words *words)
{
    int64_t component_count = darshan_i64(words);
    int64_t target_count = darshan_i64(words);
    struct darshan_words components = darshan_items(words, component_count, COMPONENT_BYTES);
    struct darshan_words targets = darshan_items(words, component_count ? target_count : 0, 8);
    union raw_value *values = record->values;
    for (int64_t i = 0; i < component_count && !words->bytes.failed; i++) {
        values[LUSTRE_COMPONENT].integer = i;
        for (int field = LUSTRE_COMP_STRIPE_SIZE; field <= LUSTRE_COMP_MIRROR_ID; field++)
            values[field].integer = darshan_i64(&components);
        const char *pool = (const char *)cursor_take(&components.bytes, POOL_NAME_BYTES);
        if (!pool || values[LUSTRE_COMP_STRIPE_SIZE].integer == -1)
            break;
        pool = catalog_keep_part(job->catalog, pool, strnlen(pool, POOL_NAME_BYTES));
        values[LUSTRE_POOL_NAME].text = pool && *pool ? pool : NULL;
        /* A component that was never written to has a count and no targets. */
        int64_t count = MAX(values[LUSTRE_COMP_STRIPE_COUNT].integer, 0);
        count = MIN(count, (int64_t)(targets.bytes.left / 8));
        if (!pool || !add_component(job, record, darshan_items(&targets, count, 8)))
            return false;
    }
    return true;
}

bool darshan_read_lustre(struct darshan_job *job, struct darshan_record *record,
                         struct darshan_words *words, struct error *error)
{
    return (record->version == 1 ? read_plain : read_composite)(job, record, words) ||
           error_no_memory(error);
}
