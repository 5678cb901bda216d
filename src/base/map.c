#include "base/map.h"

uint64_t slice_hash(Slice bytes) {
    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */
    for (size_t i = 0; i < bytes.length; i++) {
        hash = (hash ^ (uint8_t)bytes.data[i]) * 0x100000001b3;
    }
    return hash;
}

static uint64_t hash_key(const Map *map, Slice key) {
    uint64_t hash = map->names ? name_hash(key.data) : slice_hash(key);
    return hash ^ hash >> 32;
}

static bool keys_equal(const Map *map, Slice a, Slice b) {
    return map->names ? name_equals(a.data, b.data) : slice_equals(a, b);
}

/* The key's entry, or the free one where it would go. */
static MapEntry *find(const Map *map, Slice key, uint64_t hash) {
    for (size_t i = hash;; i++) {
        MapEntry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->key.data || (entry->hash == hash && keys_equal(map, entry->key, key))) {
            return entry;
        }
    }
}

void *map_get(const Map *map, Slice key) {
    return map->count > 0 ? find(map, key, hash_key(map, key))->value : NULL;
}

static void grow(Arena *arena, Map *map) {
    Map old = *map;
    map->capacity = MAXIMUM(old.capacity * 2, 8);
    map->entries = arena_array(arena, MapEntry, map->capacity);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.entries[i].key.data) {
            *find(map, old.entries[i].key, old.entries[i].hash) = old.entries[i];
        }
    }
}

void map_put(Arena *arena, Map *map, Slice key, void *value) {
    if (map->count * 2 >= map->capacity) {
        grow(arena, map);
    }
    key.data = key.data ? key.data : "";
    uint64_t hash = hash_key(map, key);
    MapEntry *entry = find(map, key, hash);
    map->count += !entry->key.data;
    *entry = (MapEntry){.key = key, .hash = hash, .value = value};
}
