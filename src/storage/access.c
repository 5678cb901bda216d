/* Opening the server's storage, its locations, and each statement's rights and figures. */
#include "storage/access.h"

#include <string.h>

enum {
    DEFAULT_CACHE_BYTES = 256 << 20
};

Storage *storage_create(const StorageOptions *options, Error *error) {
    Arena *arena = arena_create();
    Storage *storage = arena_new(arena, Storage);
    storage->arena = arena;
    storage->options = *options;
    storage->mounts = mounts_create(arena, &storage->options);
    storage->cache =
        cache_create(arena, options->cache_bytes ? options->cache_bytes : DEFAULT_CACHE_BYTES);
    storage->local = local_backend_create(arena, options, error);
    if (!storage->local) {
        arena_destroy(arena);
        return NULL;
    }
    return storage;
}

void storage_destroy(Storage *storage) {
    if (storage) {
        arena_destroy(storage->arena);
    }
}

const CredentialKey *storage_credential_keys(const char *url, Error *error) {
    const BackendKind *kind = backend_kind(url, error);
    return kind ? kind->keys : NULL;
}

bool storage_check_location(Storage *storage, const StorageLocation *location, Error *error) {
    Arena *arena = arena_create();
    const BackendKind *kind = backend_kind(location->url, error);
    BackendSetup setup = mount_setup(arena, location, &storage->options);
    bool ok = kind && kind->check(arena, &setup, error);
    arena_destroy(arena);
    return ok;
}

void storage_put_location(Storage *storage, const StorageLocation *location) {
    mounts_put(storage->mounts, location);
}

void storage_remove_location(Storage *storage, const char *name) {
    mounts_remove(storage->mounts, name);
}

const char *storage_location_of(Storage *storage, Arena *arena, const char *path) {
    Error ignored = {0};
    path = path_normalise(arena, path, &ignored);
    return path && !text_starts_with(path, LOCAL_SCHEME)
               ? mounts_find(storage->mounts, arena, path)->location
               : NULL;
}

StorageAccess *storage_access_with(Arena *arena, Storage *storage, const Cancel *cancel,
                                   StorageRights rights) {
    StorageAccess *access = arena_new(arena, StorageAccess);
    access->storage = storage;
    access->cancel = cancel;
    access->rights = rights;
    return access;
}

StorageAccess *storage_access(Arena *arena, Storage *storage, const Cancel *cancel) {
    return storage_access_with(arena, storage, cancel, (StorageRights){0});
}

StorageAccess *storage_access_child(Arena *arena, StorageAccess *parent, const Cancel *cancel) {
    StorageAccess *access = storage_access_with(arena, parent->storage, cancel, parent->rights);
    access->parent = parent;
    return access;
}

const Cancel *storage_cancel(const StorageAccess *access) {
    return access->cancel;
}

void access_count(StorageAccess *access, Figure figure, uint64_t amount) {
    atomic_fetch_add_explicit(&access->storage->figures[figure], amount, memory_order_relaxed);
    for (; access; access = access->parent) {
        atomic_fetch_add_explicit(&access->figures[figure], amount, memory_order_relaxed);
    }
}

static StorageFigures read_figures(const _Atomic uint64_t *figures) {
    return (StorageFigures){
        .files_opened = figures[FIGURE_FILES_OPENED],
        .bytes_read = figures[FIGURE_BYTES_READ],
        .bytes_fetched = figures[FIGURE_BYTES_FETCHED],
        .bytes_written = figures[FIGURE_BYTES_WRITTEN],
        .cache_hits = figures[FIGURE_CACHE_HITS],
        .cache_misses = figures[FIGURE_CACHE_MISSES],
    };
}

StorageFigures storage_figures(const StorageAccess *access) {
    return read_figures(access->figures);
}

StorageFigures storage_total_figures(const Storage *storage) {
    return read_figures(storage->figures);
}

bool access_name_location(const Mount *mount, Error *error) {
    if (!mount || error->code == ERROR_INTERRUPTED || error->code == ERROR_TIMEOUT) {
        return false;
    }
    if (mount->location) {
        error_prefix(error, "Location '%s'", mount->location);
    } else {
        error_set(error, error->code, "%s (no LOCATION matches the path, so access was anonymous)",
                  error->message);
    }
    return false;
}

static bool route_remote(const StorageAccess *access, Arena *arena, bool writing, Route *route,
                         Error *error) {
    if (!backend_kind(route->path, error)) {
        return false;
    }
    route->mount = mounts_find(access->storage->mounts, arena, route->path);
    const StorageRights *rights = &access->rights;
    if (route->mount->location && rights->check &&
        !rights->check(rights->context, route->mount->location, writing, error)) {
        error_prefix(error, "Cannot %s '%s'", writing ? "change" : "read", route->path);
        return false;
    }
    route->backend = mount_backend(route->mount, error);
    if (!route->backend) {
        error_prefix(error, "Cannot reach '%s'", route->path);
        return access_name_location(route->mount, error);
    }
    return true;
}

bool access_route(const StorageAccess *access, Arena *arena, const char *path, bool writing,
                  Route *route, Error *error) {
    *route = (Route){.path = path_normalise(arena, path, error), .backend = access->storage->local};
    if (!route->path) {
        return false;
    }
    if (!text_starts_with(route->path, LOCAL_SCHEME)) {
        return route_remote(access, arena, writing, route, error);
    }
    return !text_starts_with(route->path, LOCAL_SCHEME "//") ||
           fail(error, ERROR_BAD_ARGUMENT,
                "The path '%s' names a host; write a local one as file:/folder/name", route->path);
}
