#include "base/names.h"

#include <string.h>
#include <xxhash.h>

enum { BLOCK_BYTES = 256 * 1024 };

struct name_slot {
    uint32_t hash;
    uint32_t id_plus_one; /* 0 marks a free slot */
};

static struct name_slot *probe(const struct names *names, uint32_t hash, const char *text,
                               size_t length)
{
    size_t mask = names->slot_count - 1;
    for (size_t index = hash & mask;; index = (index + 1) & mask) {
        struct name_slot *slot = &names->slots[index];
        if (slot->id_plus_one == 0)
            return slot;
        if (slot->hash != hash)
            continue;
        const char *known = names->texts.items[slot->id_plus_one - 1];
        if (strncmp(known, text, length) == 0 && strnlen(known, length + 1) == length)
            return slot;
    }
}

static bool grow_slots(struct names *names)
{
    size_t count = names->slot_count ? names->slot_count * 2 : 64;
    struct name_slot *slots = calloc(count, sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0; i < names->slot_count; i++) {
        if (names->slots[i].id_plus_one == 0)
            continue;
        size_t index = names->slots[i].hash & (count - 1);
        while (slots[index].id_plus_one != 0)
            index = (index + 1) & (count - 1);
        slots[index] = names->slots[i];
    }
    free(names->slots);
    names->slots = slots;
    names->slot_count = count;
    return true;
}

static const char *store(struct names *names, const char *text, size_t length)
{
    if (length >= names->block_left) {
        size_t size = MAX(length + 1, BLOCK_BYTES);
        char **block = ARRAY_PUSH(&names->blocks);
        if (!block)
            return NULL;
        *block = malloc(size);
        if (!*block)
            return NULL;
        names->block_next = *block;
        names->block_left = size;
    }
    char *copy = names->block_next;
    memcpy(copy, text, length);
    copy[length] = '\0';
    names->block_next += length + 1;
    names->block_left -= length + 1;
    return copy;
}

uint32_t names_intern(struct names *names, const char *text, size_t length)
{
    if ((names->texts.count + 1) * 4 > names->slot_count * 3 && !grow_slots(names))
        return NAME_NONE;
    uint32_t hash = (uint32_t)XXH3_64bits(text, length);
    struct name_slot *slot = probe(names, hash, text, length);
    if (slot->id_plus_one == 0) {
        const char *copy = store(names, text, length);
        const char **entry = copy ? ARRAY_PUSH(&names->texts) : NULL;
        if (!entry)
            return NAME_NONE;
        *entry = copy;
        *slot = (struct name_slot){.hash = hash, .id_plus_one = names_count(names)};
    }
    return slot->id_plus_one - 1;
}

uint32_t names_find(const struct names *names, const char *text, size_t length)
{
    if (names->slot_count == 0)
        return NAME_NONE;
    return probe(names, (uint32_t)XXH3_64bits(text, length), text, length)->id_plus_one - 1;
}

void names_prefetch(const struct names *names, const char *const *texts, size_t count,
                    uint32_t *likely_ids)
{
    size_t mask = names->slot_count - 1;
    uint32_t hashes[NAMES_PREFETCHED];
    for (size_t i = 0; i < count; i++)
        likely_ids[i] = NAME_NONE;
    if (names->slot_count == 0)
        return;
    for (size_t i = 0; i < count; i++) {
        hashes[i] = (uint32_t)XXH3_64bits(texts[i], strlen(texts[i]));
        __builtin_prefetch(&names->slots[hashes[i] & mask]);
    }
    for (size_t i = 0; i < count; i++) {
        size_t index = hashes[i] & mask;
        while (names->slots[index].id_plus_one != 0 && names->slots[index].hash != hashes[i])
            index = (index + 1) & mask;
        likely_ids[i] = names->slots[index].id_plus_one - 1;
        if (likely_ids[i] != NAME_NONE)
            __builtin_prefetch((const void *)&names->texts.items[likely_ids[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        if (likely_ids[i] == NAME_NONE)
            continue;
        const char *known = names->texts.items[likely_ids[i]];
        __builtin_prefetch(known);
        __builtin_prefetch(known + strlen(texts[i]));
    }
}

void names_free(struct names *names)
{
    for (size_t i = 0; i < names->blocks.count; i++)
        free(names->blocks.items[i]);
    ARRAY_FREE(&names->blocks);
    ARRAY_FREE(&names->texts);
    free(names->slots);
    *names = (struct names){0};
}
