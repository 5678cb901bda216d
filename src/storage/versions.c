#include "storage/versions.h"

#include <inttypes.h>

enum {
    MOST_KNOWN = 200000 /* any further file costs a request */
};

typedef struct Known {
    uint64_t size;       /* 0 if an immutable file's is unknown */
    const char *version; /* NULL for an immutable file */
    uint64_t era;
} Known;

struct Versions {
    pthread_mutex_t lock; /* guards the rest */
    Arena *arena;
    Map by_path;
    size_t noted_count;
    uint64_t era; /* a listing from an earlier one does not count */
};

static void destroy_versions(void *object) {
    Versions *versions = object;
    arena_destroy(versions->arena);
    pthread_mutex_destroy(&versions->lock);
}

Versions *versions_create(Arena *arena) {
    Versions *versions = arena_new(arena, Versions);
    pthread_mutex_init(&versions->lock, NULL);
    arena_defer(arena, destroy_versions, versions);
    return versions;
}

/* With the lock held. */
static void note(Versions *versions, const char *path, uint64_t size, const char *version) {
    if (versions->noted_count++ == MOST_KNOWN) {
        versions->era++;
    }
    if (versions->noted_count > MOST_KNOWN) {
        return;
    }
    Arena *arena = versions->arena = versions->arena ? versions->arena : arena_create();
    Known *known = arena_new(arena, Known);
    *known = (Known){size, arena_text(arena, version), versions->era};
    map_put(arena, &versions->by_path, arena_slice(arena, slice_of(path)), known);
}

void versions_note_listing(Versions *versions, const StorageEntry *entries, size_t count) {
    pthread_mutex_lock(&versions->lock);
    for (size_t i = 0; i < count; i++) {
        if (entries[i].version) {
            note(versions, entries[i].path, entries[i].size, entries[i].version);
        }
    }
    pthread_mutex_unlock(&versions->lock);
}

void versions_note_immutable(Versions *versions, const char *path, uint64_t size) {
    pthread_mutex_lock(&versions->lock);
    note(versions, path, size, NULL);
    pthread_mutex_unlock(&versions->lock);
}

void versions_forget_listings(Versions *versions) {
    pthread_mutex_lock(&versions->lock);
    versions->era++;
    pthread_mutex_unlock(&versions->lock);
}

static const Known *find_known(Versions *versions, const char *path) {
    pthread_mutex_lock(&versions->lock);
    const Known *known = map_get(&versions->by_path, slice_of(path));
    known = known && (!known->version || known->era == versions->era) ? known : NULL;
    pthread_mutex_unlock(&versions->lock);
    return known;
}

static StorageFile *open_known(Arena *arena, const Known *known) {
    StorageFile *file = arena_new(arena, StorageFile);
    *file = (StorageFile){.size = known->size, .version = arena_text(arena, known->version)};
    return file;
}

StorageFile *versions_open(StorageAccess *access, Arena *arena, const Route *route, Error *error) {
    const Backend *backend = route->backend;
    const Known *known =
        backend->opens_by_version ? find_known(access->versions, route->path) : NULL;
    if (!known) {
        return backend->methods->open(backend, access->cancel, arena, route->path, error);
    }
    if (known->version) {
        return open_known(arena, known);
    }
    /* With the mount's id, so that each set of credentials has opened the file once. */
    const char *key = arena_printf(arena, "version %" PRId64 " %" PRIu64 " %s", route->mount->id,
                                   known->size, route->path);
    const Known *learnt = cache_find(access->storage->cache, arena, key);
    if (learnt) {
        return open_known(arena, learnt);
    }
    StorageFile *file = backend->methods->open(backend, access->cancel, arena, route->path, error);
    if (file) {
        Arena *home = arena_create();
        Known *kept = arena_new(home, Known);
        *kept = (Known){.size = file->size, .version = arena_text(home, file->version)};
        cache_add(access->storage->cache, arena, key, kept, home, 0);
    }
    return file;
}
