/* The shared cache: a hash table of counted references, with a list in order of use. */
#include "storage/cache.h"

#include "base/map.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/queue.h>

enum {
    BUCKET_COUNT = 4096
};

typedef struct Entry {
    const char *key;
    const void *object;
    Arena *home;
    size_t bytes;
    atomic_size_t references; /* one is the cache's */
    LIST_ENTRY(Entry) in_bucket;
    TAILQ_ENTRY(Entry) in_order;
} Entry;

typedef LIST_HEAD(Bucket, Entry) Bucket;

struct Cache {
    pthread_mutex_t lock;
    size_t byte_limit;
    size_t bytes;
    TAILQ_HEAD(, Entry) by_use; /* oldest first */
    Bucket buckets[BUCKET_COUNT];
};

static void release_entry(void *object) {
    Entry *entry = object;
    if (atomic_fetch_sub(&entry->references, 1) == 1) {
        arena_destroy(entry->home);
    }
}

static void shrink_to(Cache *cache, size_t bytes) {
    while (cache->bytes > bytes) {
        Entry *oldest = TAILQ_FIRST(&cache->by_use);
        TAILQ_REMOVE(&cache->by_use, oldest, in_order);
        LIST_REMOVE(oldest, in_bucket);
        cache->bytes -= oldest->bytes;
        release_entry(oldest);
    }
}

static void destroy_cache(void *object) {
    Cache *cache = object;
    shrink_to(cache, 0);
    pthread_mutex_destroy(&cache->lock);
}

Cache *cache_create(Arena *arena, size_t byte_limit) {
    Cache *cache = arena_new(arena, Cache);
    pthread_mutex_init(&cache->lock, NULL);
    cache->byte_limit = byte_limit;
    TAILQ_INIT(&cache->by_use);
    arena_defer(arena, destroy_cache, cache);
    return cache;
}

static Bucket *bucket_of(Cache *cache, const char *key) {
    return &cache->buckets[slice_hash(slice_of(key)) % BUCKET_COUNT];
}

static Entry *find_entry(Cache *cache, const char *key) {
    Entry *entry = LIST_FIRST(bucket_of(cache, key));
    while (entry && strcmp(entry->key, key) != 0) {
        entry = LIST_NEXT(entry, in_bucket);
    }
    return entry;
}

bool cache_has(Cache *cache, const char *key) {
    pthread_mutex_lock(&cache->lock);
    bool has = find_entry(cache, key) != NULL;
    pthread_mutex_unlock(&cache->lock);
    return has;
}

const void *cache_find(Cache *cache, Arena *user, const char *key) {
    pthread_mutex_lock(&cache->lock);
    Entry *entry = find_entry(cache, key);
    if (entry) {
        TAILQ_REMOVE(&cache->by_use, entry, in_order);
        TAILQ_INSERT_TAIL(&cache->by_use, entry, in_order);
        atomic_fetch_add(&entry->references, 1);
        arena_defer(user, release_entry, entry);
    }
    pthread_mutex_unlock(&cache->lock);
    return entry ? entry->object : NULL;
}

/* Two threads may add one key. The later entry then hides the earlier, which ages out. */
void cache_add(Cache *cache, Arena *user, const char *key, const void *object, Arena *home,
               size_t extra_bytes) {
    Entry *entry = arena_new(home, Entry);
    entry->key = arena_text(home, key);
    entry->object = object;
    entry->home = home;
    entry->bytes = arena_size(home) + extra_bytes;
    atomic_init(&entry->references, 2);
    arena_defer(user, release_entry, entry);

    Bucket *bucket = bucket_of(cache, key);
    pthread_mutex_lock(&cache->lock);
    LIST_INSERT_HEAD(bucket, entry, in_bucket);
    TAILQ_INSERT_TAIL(&cache->by_use, entry, in_order);
    cache->bytes += entry->bytes;
    shrink_to(cache, cache->byte_limit);
    pthread_mutex_unlock(&cache->lock);
}
