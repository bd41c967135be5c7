#include "trace/tally.h"

struct counters *tally_at(struct tally *tally, uint32_t file, uint32_t thread, enum layer layer)
{
    uint64_t key = ((uint64_t)thread * LAYER_COUNT + layer) << 32 | file;
    uint64_t *index_plus_one = map_insert(&tally->index, key);
    if (!index_plus_one)
        return NULL;
    if (*index_plus_one == 0) {
        struct counters_record *entry = ARRAY_PUSH(&tally->entries);
        if (!entry)
            return NULL;
        *entry = (struct counters_record){.file = file, .thread = thread, .layer = layer};
        *index_plus_one = tally->entries.count;
    }
    return &tally->entries.items[*index_plus_one - 1].counters;
}

void tally_free(struct tally *tally)
{
    ARRAY_FREE(&tally->entries);
    map_free(&tally->index);
}
