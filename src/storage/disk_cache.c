/* Each block is a file that ends in a checksum of its name and bytes. Nothing is synced: after a
 * crash, the checksum finds what did not reach the disk. */
#include "storage/disk_cache.h"

#include "base/log.h"
#include "base/map.h"
#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <isa-l/crc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    NAME_SIZE = 80,
    BUCKET_COUNT = 16384,
    LEAST_CHARGE = 32 << 10, /* bounds the number of files, and so this index */
    KEPT_FREE = 1 << 30,     /* of the disk, for local commits */
};

typedef struct Entry {
    char name[NAME_SIZE];
    uint64_t charge;
    int64_t used; /* in seconds; only while loading */
    bool is_written;
    LIST_ENTRY(Entry) in_bucket;
    TAILQ_ENTRY(Entry) in_order; /* once written */
} Entry;

typedef LIST_HEAD(Bucket, Entry) Bucket;

struct DiskCache {
    const char *path;
    uint64_t byte_limit;
    pthread_mutex_t lock; /* guards the rest */
    bool is_loaded;
    int folder; /* -1 if there is no cache; fixed once loaded */
    uint64_t bytes;
    TAILQ_HEAD(, Entry) by_use; /* oldest first */
    Bucket buckets[BUCKET_COUNT];
};

static void destroy_cache(void *object) {
    DiskCache *cache = object;
    for (Entry *entry = TAILQ_FIRST(&cache->by_use), *next = NULL; entry; entry = next) {
        next = TAILQ_NEXT(entry, in_order);
        free(entry);
    }
    if (cache->folder >= 0) {
        close(cache->folder);
    }
    pthread_mutex_destroy(&cache->lock);
}

DiskCache *disk_cache_create(Arena *arena, const char *folder, uint64_t byte_limit) {
    DiskCache *cache = arena_new(arena, DiskCache);
    cache->path = folder;
    cache->byte_limit = byte_limit;
    cache->folder = -1;
    pthread_mutex_init(&cache->lock, NULL);
    TAILQ_INIT(&cache->by_use);
    arena_defer(arena, destroy_cache, cache);
    return cache;
}

static Bucket *bucket_of(DiskCache *cache, const char *name) {
    return &cache->buckets[slice_hash(slice_of(name)) % BUCKET_COUNT];
}

static Entry *find_entry(DiskCache *cache, const char *name) {
    Entry *entry = LIST_FIRST(bucket_of(cache, name));
    while (entry && strcmp(entry->name, name) != 0) {
        entry = LIST_NEXT(entry, in_bucket);
    }
    return entry;
}

static Entry *add_entry(DiskCache *cache, const char *name, uint64_t size) {
    Entry *entry = memory_allocate(sizeof *entry);
    (void)snprintf(entry->name, sizeof entry->name, "%s", name);
    entry->charge = MAXIMUM(size, (uint64_t)LEAST_CHARGE);
    cache->bytes += entry->charge;
    LIST_INSERT_HEAD(bucket_of(cache, name), entry, in_bucket);
    return entry;
}

static void mark_written(DiskCache *cache, Entry *entry) {
    entry->is_written = true;
    TAILQ_INSERT_TAIL(&cache->by_use, entry, in_order);
}

/* It must be out of `by_use`. */
static void remove_entry(DiskCache *cache, Entry *entry) {
    unlinkat(cache->folder, entry->name, 0);
    LIST_REMOVE(entry, in_bucket);
    cache->bytes -= entry->charge;
    free(entry);
}

static void shrink_to(DiskCache *cache, uint64_t bytes) {
    for (Entry *oldest = TAILQ_FIRST(&cache->by_use), *next = NULL; oldest && cache->bytes > bytes;
         oldest = next) {
        next = TAILQ_NEXT(oldest, in_order);
        TAILQ_REMOVE(&cache->by_use, oldest, in_order);
        remove_entry(cache, oldest);
    }
}

static int compare_use(const void *a, const void *b) {
    int64_t first = (*(Entry *const *)a)->used;
    int64_t second = (*(Entry *const *)b)->used;
    return (first > second) - (first < second);
}

static void load_entries(DiskCache *cache, DIR *listing) {
    Arena *arena = arena_create();
    VECTOR(Entry *) found = {0};
    for (const struct dirent *item = readdir(listing); item; item = readdir(listing)) {
        struct stat status;
        if (strlen(item->d_name) < NAME_SIZE &&
            fstatat(cache->folder, item->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode)) {
            Entry *entry = add_entry(cache, item->d_name, (uint64_t)status.st_size);
            entry->used = status.st_mtim.tv_sec;
            vector_push(arena, &found, entry);
        }
    }
    if (found.count > 1) {
        qsort((void *)found.items, found.count, sizeof *found.items, compare_use);
    }
    for (size_t i = 0; i < found.count; i++) {
        mark_written(cache, found.items[i]);
    }
    arena_destroy(arena);
    shrink_to(cache, cache->byte_limit);
}

static void lock_loaded(DiskCache *cache) {
    pthread_mutex_lock(&cache->lock);
    if (cache->is_loaded) {
        return;
    }
    cache->is_loaded = true;
    mkdir(cache->path, 0700);
    cache->folder = open(cache->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = cache->folder >= 0 ? opendir(cache->path) : NULL;
    if (!listing) {
        log_event(LOG_WARNING, "Blocks are not cached on disk, because '%s' cannot be used: %s",
                  cache->path, strerror(errno));
        cache->byte_limit = 0;
        return;
    }
    load_entries(cache, listing);
    closedir(listing);
}

bool disk_cache_has(DiskCache *cache, const char *name) {
    lock_loaded(cache);
    Entry *entry = find_entry(cache, name);
    bool has = entry && entry->is_written;
    if (has) {
        TAILQ_REMOVE(&cache->by_use, entry, in_order);
        TAILQ_INSERT_TAIL(&cache->by_use, entry, in_order);
    }
    pthread_mutex_unlock(&cache->lock);
    return has;
}

static uint32_t checksum(const char *name, Slice bytes) {
    uint32_t seed = crc32_iscsi((unsigned char *)name, (int)strlen(name), UINT32_MAX);
    return crc32_iscsi((unsigned char *)bytes.data, (int)bytes.length, seed);
}

static void discard(DiskCache *cache, const char *name) {
    pthread_mutex_lock(&cache->lock);
    Entry *entry = find_entry(cache, name);
    if (entry && entry->is_written) {
        TAILQ_REMOVE(&cache->by_use, entry, in_order);
        remove_entry(cache, entry);
    }
    pthread_mutex_unlock(&cache->lock);
}

bool disk_cache_read(DiskCache *cache, const char *name, void *bytes, size_t size) {
    if (!disk_cache_has(cache, name)) {
        return false;
    }
    uint32_t stored = 0;
    struct iovec parts[] = {{bytes, size}, {&stored, sizeof stored}};
    int file = openat(cache->folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    bool is_whole = file >= 0 &&
                    readv(file, parts, COUNT_OF(parts)) == (ssize_t)(size + sizeof stored) &&
                    stored == checksum(name, (Slice){bytes, size});
    if (is_whole) {
        futimens(file, NULL); /* the order of use, for the next start */
    } else {
        discard(cache, name);
    }
    if (file >= 0) {
        close(file);
    }
    return is_whole;
}

/* With the lock held. NULL if the block is there already, or has no room. */
static Entry *reserve(DiskCache *cache, const char *name, uint64_t size) {
    struct statvfs disk;
    uint64_t limit = cache->byte_limit;
    if (limit == 0 || find_entry(cache, name) || fstatvfs(cache->folder, &disk) != 0) {
        return NULL;
    }
    uint64_t room = cache->bytes + (uint64_t)disk.f_bavail * disk.f_frsize;
    limit = MINIMUM(limit, room > KEPT_FREE ? room - KEPT_FREE : 0);
    Entry *entry = add_entry(cache, name, size);
    shrink_to(cache, limit);
    if (cache->bytes > limit) {
        remove_entry(cache, entry);
        return NULL;
    }
    return entry;
}

void disk_cache_write(DiskCache *cache, const char *name, Slice bytes) {
    size_t size = bytes.length + sizeof(uint32_t);
    lock_loaded(cache);
    Entry *entry = reserve(cache, name, size);
    pthread_mutex_unlock(&cache->lock);
    if (!entry) {
        return;
    }
    uint32_t sum = checksum(name, bytes);
    struct iovec parts[] = {{(void *)bytes.data, bytes.length}, {&sum, sizeof sum}};
    int file =
        openat(cache->folder, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    bool written = file >= 0 && writev(file, parts, COUNT_OF(parts)) == (ssize_t)size;
    if (file >= 0) {
        close(file);
    }
    pthread_mutex_lock(&cache->lock);
    if (written) {
        mark_written(cache, entry);
    } else {
        remove_entry(cache, entry);
    }
    pthread_mutex_unlock(&cache->lock);
}
