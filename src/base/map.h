/* A hash map from 64-bit keys to 64-bit values. A zeroed map is empty. */
#ifndef FEEDSCOPE_BASE_MAP_H
#define FEEDSCOPE_BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_entry {
    uint64_t key;
    uint64_t value;
};

struct map {
    struct map_entry *entries; /* key 0 marks a free entry */
    size_t capacity;           /* a power of two */
    size_t count;
    bool has_zero_key;
    uint64_t zero_key_value;
};

/* The address of the key's value, valid until the map changes, or NULL if the key is absent. */
uint64_t *map_find(struct map *map, uint64_t key);
/* The same, but an absent key is added with the value 0. NULL when out of memory. */
uint64_t *map_insert(struct map *map, uint64_t key);
/* Starts to load the memory that finding the key will need. */
void map_prefetch(const struct map *map, uint64_t key);
void map_remove(struct map *map, uint64_t key);
/* Visits the entries in no particular order. Start with `*position` at 0. */
bool map_next(const struct map *map, size_t *position, struct map_entry *entry);
void map_free(struct map *map);

#endif
