/* Definitions and listings that CACHE_REFRESH_INTERVAL_SEC allows to be stale, as bytes by key.
 * Any thread may use it. With an interval of 0 it holds nothing. */
#pragma once

#include "base/arena.h"

typedef struct MetaCache MetaCache;

/* The arena destroys it. */
MetaCache *meta_cache_create(Arena *arena, int64_t lifetime_micros);
/* A second cache, which is always on and is cleared with this one: for what only steers plans. */
MetaCache *meta_cache_of_estimates(const MetaCache *cache);
bool meta_cache_is_on(const MetaCache *cache);

/* Copies the bytes into the arena. */
bool meta_cache_find(MetaCache *cache, Arena *arena, Slice key, Slice *bytes);
/* Copies both. `fetched_at` is clock_monotonic() from just before the bytes were asked for. */
void meta_cache_keep(MetaCache *cache, Slice key, Slice bytes, int64_t fetched_at);
/* REFRESH and every change through metastore.h call this; so must whatever writes files. */
void meta_cache_clear(MetaCache *cache);
