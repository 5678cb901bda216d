#include "metastore/cache.h"

#include "base/cancel.h"
#include "base/map.h"

#include <pthread.h>

enum {
    /* Past this size the cache starts afresh, which also sweeps out what has expired. */
    CACHE_MAX_BYTES = 64 * 1024 * 1024,
    ESTIMATE_LIFETIME_MICROS = 5 * 60 * 1000 * 1000,
};

typedef struct CacheEntry {
    Slice bytes;
    int64_t fetched_at;
} CacheEntry;

struct MetaCache {
    int64_t lifetime;
    pthread_mutex_t mutex;
    Arena *contents;
    Map entries;
    int64_t cleared_at;
    MetaCache *estimates; /* NULL in that one itself */
};

static MetaCache *create(Arena *arena, int64_t lifetime_micros) {
    MetaCache *cache = arena_new(arena, MetaCache);
    *cache = (MetaCache){
        .lifetime = lifetime_micros,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .contents = arena_create_child(arena),
    };
    return cache;
}

MetaCache *meta_cache_create(Arena *arena, int64_t lifetime_micros) {
    MetaCache *cache = create(arena, lifetime_micros);
    cache->estimates = create(arena, MAXIMUM(lifetime_micros, ESTIMATE_LIFETIME_MICROS));
    return cache;
}

MetaCache *meta_cache_of_estimates(const MetaCache *cache) {
    return cache->estimates;
}

bool meta_cache_is_on(const MetaCache *cache) {
    return cache->lifetime > 0;
}

bool meta_cache_find(MetaCache *cache, Arena *arena, Slice key, Slice *bytes) {
    if (!meta_cache_is_on(cache)) {
        return false;
    }
    pthread_mutex_lock(&cache->mutex);
    const CacheEntry *entry = map_get(&cache->entries, key);
    bool found = entry && clock_monotonic() - entry->fetched_at < cache->lifetime;
    if (found) {
        *bytes = arena_slice(arena, entry->bytes);
    }
    pthread_mutex_unlock(&cache->mutex);
    return found;
}

static void drop_entries(MetaCache *cache) {
    arena_reset(cache->contents);
    cache->entries = (Map){0};
}

void meta_cache_keep(MetaCache *cache, Slice key, Slice bytes, int64_t fetched_at) {
    if (!meta_cache_is_on(cache) || bytes.length > CACHE_MAX_BYTES / 2) {
        return;
    }
    pthread_mutex_lock(&cache->mutex);
    /* A fetch that overlapped a clearing may hold what the clearing was meant to drop. */
    if (fetched_at > cache->cleared_at) {
        if (arena_size(cache->contents) + bytes.length > CACHE_MAX_BYTES) {
            drop_entries(cache);
        }
        CacheEntry *entry = arena_new(cache->contents, CacheEntry);
        *entry = (CacheEntry){arena_slice(cache->contents, bytes), fetched_at};
        map_put(cache->contents, &cache->entries, arena_slice(cache->contents, key), entry);
    }
    pthread_mutex_unlock(&cache->mutex);
}

void meta_cache_clear(MetaCache *cache) {
    pthread_mutex_lock(&cache->mutex);
    drop_entries(cache);
    cache->cleared_at = clock_monotonic();
    pthread_mutex_unlock(&cache->mutex);
    if (cache->estimates) {
        meta_cache_clear(cache->estimates);
    }
}
