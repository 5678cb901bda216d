/* A hash table in an arena, from keys to pointers. It copies no key, and takes no lock. */
#pragma once

#include "base/arena.h"

typedef struct MapEntry {
    Slice key; /* `data` is NULL in a free entry */
    uint64_t hash;
    void *value;
} MapEntry;

/* `{0}` is empty. With `names` set, keys are NUL-ended names and compare as name_equals does. */
typedef struct Map {
    bool names;
    MapEntry *entries;
    size_t count;
    size_t capacity;
} Map;

/* NULL if absent. */
void *map_get(const Map *map, Slice key);
/* Adds or replaces. */
void map_put(Arena *arena, Map *map, Slice key, void *value);

uint64_t slice_hash(Slice bytes);
