/* Immutable things by key, within a bound on memory; the least recently used go first.
 * Any thread may use a cache. Private to storage/. */
#pragma once

#include "base/arena.h"

typedef struct Cache Cache;

/* The arena destroys it, after all of its users' arenas. */
Cache *cache_create(Arena *arena, size_t byte_limit);
/* NULL if absent. The object lasts as long as `user`, even if it leaves the cache. */
const void *cache_find(Cache *cache, Arena *user, const char *key);
/* It does not count as a use. */
bool cache_has(Cache *cache, const char *key);
/* Takes over `home`, where the object lives. It too lasts as long as `user`. */
void cache_add(Cache *cache, Arena *user, const char *key, const void *object, Arena *home,
               size_t extra_bytes);
