/* Interned byte strings with dense ids, compact enough for millions of paths.
 * A zeroed table is empty. Ids count from 0 in the order of first sight. */
#ifndef FEEDSCOPE_BASE_NAMES_H
#define FEEDSCOPE_BASE_NAMES_H

#include "base/array.h"

#include <stdint.h>

#define NAME_NONE UINT32_MAX

struct name_slot;

struct names {
    ARRAY(const char *) texts;
    ARRAY(char *) blocks;
    char *block_next;
    size_t block_left;
    struct name_slot *slots;
    size_t slot_count;
};

/* The id of the string, which holds no NUL byte. NAME_NONE when out of memory. */
uint32_t names_intern(struct names *names, const char *text, size_t length);
/* The id of the string, or NAME_NONE if it was never interned. */
uint32_t names_find(const struct names *names, const char *text, size_t length);
/* Starts to load the memory that finding these strings will need. For a table that is larger than
 * the CPU's cache, that is several times as quick as finding one after another. Gives the id that
 * each probably has, or NAME_NONE. */
enum { NAMES_PREFETCHED = 32 };
void names_prefetch(const struct names *names, const char *const *texts, size_t count,
                    uint32_t *likely_ids);

void names_free(struct names *names);

static inline uint32_t names_count(const struct names *names)
{
    return (uint32_t)names->texts.count;
}

/* NUL-terminated, and valid until the table is freed. */
static inline const char *names_text(const struct names *names, uint32_t id)
{
    return names->texts.items[id];
}

#endif
