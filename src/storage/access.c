/* Opening the server's storage, its locations, and each statement's rights and figures. */
#include "storage/access.h"

#include "storage/versions.h"

#include <string.h>

enum {
    DECODED_CACHE_BYTES = 256 << 20
};

Storage *storage_create(const StorageOptions *options, Error *error) {
    Arena *arena = arena_create();
    Storage *storage = arena_new(arena, Storage);
    storage->arena = arena;
    storage->options = *options;
    storage->mounts = mounts_create(arena, &storage->options);
    storage->cache = cache_create(arena, DECODED_CACHE_BYTES);
    storage->workers = workers_create(arena);
    storage->blocks = blocks_create(arena, options, storage->workers);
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
    static const CredentialKey none[] = {{0}};
    if (path_is_local(url)) {
        return none;
    }
    const BackendKind *kind = backend_kind(url, error);
    return kind ? kind->keys : NULL;
}

bool storage_check_location(Storage *storage, const StorageLocation *location, Error *error) {
    Arena *arena = arena_create();
    bool ok = false;
    if (path_is_local(location->url)) {
        ok = storage_check(storage_access(arena, storage, NULL), location->url, error);
    } else {
        const BackendKind *kind = backend_kind(location->url, error);
        BackendSetup setup = mount_setup(arena, location, &storage->options);
        ok = kind && kind->check(arena, &setup, error);
    }
    arena_destroy(arena);
    return ok;
}

bool storage_check_server_file(const Storage *storage, const char *key, const char *name,
                               Error *error) {
    if (name[0] != '/') {
        return fail(error, ERROR_BAD_ARGUMENT,
                    "Incorrect %s '%s': give an absolute path on the server", key, name);
    }
    /* The system follows a link before it takes "..", so the name goes to the guard as it is. */
    Arena *arena = arena_create();
    const Backend *local = storage->local;
    bool is_data =
        local->methods->check(local, arena_printf(arena, LOCAL_SCHEME "%s", name), &(Error){0});
    arena_destroy(arena);
    return !is_data ||
           fail(error, ERROR_BAD_ARGUMENT,
                "Incorrect %s '%s': under a --file-root it could be read as data; move it outside",
                key, name);
}

void storage_put_location(Storage *storage, const StorageLocation *location) {
    mounts_put(storage->mounts, location);
}

void storage_remove_location(Storage *storage, const char *name) {
    mounts_remove(storage->mounts, name);
}

StorageAccess *storage_access_with(Arena *arena, Storage *storage, const Cancel *cancel,
                                   StorageRights rights) {
    StorageAccess *access = arena_new(arena, StorageAccess);
    access->storage = storage;
    access->cancel = cancel;
    access->rights = rights;
    access->versions = versions_create(arena);
    return access;
}

StorageAccess *storage_access(Arena *arena, Storage *storage, const Cancel *cancel) {
    return storage_access_with(arena, storage, cancel, (StorageRights){0});
}

StorageAccess *storage_access_child(Arena *arena, StorageAccess *parent, const Cancel *cancel) {
    StorageAccess *access = storage_access_with(arena, parent->storage, cancel, parent->rights);
    access->parent = parent;
    access->versions = parent->versions;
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

static bool check_form(const char *path, Error *error) {
    if (!path_is_local(path)) {
        return backend_kind(path, error) != NULL;
    }
    return path_authority(path).length == 0 ||
           fail(error, ERROR_BAD_ARGUMENT,
                "The path '%s' names a host; write a local one as file:/folder/name", path);
}

bool access_route(const StorageAccess *access, Arena *arena, const char *path, bool writing,
                  Route *route, Error *error) {
    *route = (Route){.path = path_normalise(arena, path, error)};
    if (!route->path || !check_form(route->path, error)) {
        return false;
    }
    const Mount *mount = route->mount = mounts_find(access->storage->mounts, arena, route->path);
    const StorageRights *rights = &access->rights;
    if (mount && mount->location && rights->check &&
        !rights->check(rights->context, mount->location, writing, error)) {
        error_prefix(error, "Cannot %s '%s'", writing ? "change" : "read", route->path);
        return false;
    }
    route->backend =
        path_is_local(route->path) ? access->storage->local : mount_backend(mount, error);
    if (!route->backend) {
        error_prefix(error, "Cannot reach '%s'", route->path);
        return access_name_location(mount, error);
    }
    if (writing) {
        versions_forget_listings(access->versions);
    }
    return true;
}
