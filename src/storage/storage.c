/* What all kinds of storage share: choosing the back end, cancelling and caching. */
#include "storage/backend.h"
#include "storage/cache.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_CACHE_BYTES = 256 << 20
};

struct Storage {
    Arena *arena;
    const Backend *local;
    Cache *cache;
};

struct StorageAccess {
    Storage *storage;
    const Cancel *cancel;
};

Storage *storage_create(const StorageOptions *options, Error *error) {
    Arena *arena = arena_create();
    Storage *storage = arena_new(arena, Storage);
    storage->arena = arena;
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

StorageAccess *storage_access(Arena *arena, Storage *storage, const Cancel *cancel) {
    StorageAccess *access = arena_new(arena, StorageAccess);
    access->storage = storage;
    access->cancel = cancel;
    return access;
}

const Cancel *storage_cancel(const StorageAccess *access) {
    return access->cancel;
}

/* Normalises the path, and finds what serves it. */
static const Backend *route(const StorageAccess *access, Arena *arena, const char **path,
                            Error *error) {
    const char *normal = path_normalise(arena, *path, error);
    if (!normal) {
        return NULL;
    }
    *path = normal;
    if (!text_starts_with(normal, LOCAL_SCHEME)) {
        error_set(error, ERROR_NOT_SUPPORTED,
                  "Cannot reach '%s': Tarn does not support %.*s storage yet, only file: paths",
                  normal, (int)strcspn(normal, ":"), normal);
        return NULL;
    }
    if (text_starts_with(normal, LOCAL_SCHEME "//")) {
        error_set(error, ERROR_BAD_ARGUMENT,
                  "The path '%s' names a host; write a local one as file:/folder/name", normal);
        return NULL;
    }
    return access->storage->local;
}

/* Changes skip this check, so that a cancelled statement can still clean up. */
static const Backend *route_unless_cancelled(const StorageAccess *access, Arena *arena,
                                             const char **path, Error *error) {
    return cancel_check(access->cancel, error) ? route(access, arena, path, error) : NULL;
}

bool storage_check(StorageAccess *access, const char *path, Error *error) {
    Arena *arena = arena_create();
    const Backend *backend = route(access, arena, &path, error);
    bool ok = backend && backend->methods->check(backend, path, error);
    arena_destroy(arena);
    return ok;
}

bool storage_stat(StorageAccess *access, Arena *arena, const char *path, StorageEntry *entry,
                  Error *error) {
    const Backend *backend = route(access, arena, &path, error);
    *entry = (StorageEntry){.path = path};
    return backend && backend->methods->stat(backend, entry, error);
}

static int compare_entries(const void *a, const void *b) {
    return strcmp(((const StorageEntry *)a)->path, ((const StorageEntry *)b)->path);
}

bool storage_list(StorageAccess *access, Arena *arena, const char *folder, StorageEntries *entries,
                  bool *found, Error *error) {
    size_t first = entries->count;
    bool exists = true;
    const Backend *backend = route_unless_cancelled(access, arena, &folder, error);
    if (!backend || !backend->methods->list(backend, arena, folder, entries, &exists, error)) {
        return false;
    }
    if (found) {
        *found = exists;
    } else if (!exists) {
        return fail(error, ERROR_UNREADABLE_FILE, "The folder '%s' does not exist", folder);
    }
    if (entries->count > first) {
        qsort(entries->items + first, entries->count - first, sizeof(StorageEntry),
              compare_entries);
    }
    return true;
}

StorageFile *storage_open(StorageAccess *access, Arena *arena, const char *path, Error *error) {
    const Backend *backend = route_unless_cancelled(access, arena, &path, error);
    StorageFile *file = backend ? backend->methods->open(backend, arena, path, error) : NULL;
    if (file) {
        file->backend = backend;
        file->access = access;
        file->path = path;
    }
    return file;
}

const char *storage_file_path(const StorageFile *file) {
    return file->path;
}

uint64_t storage_file_size(const StorageFile *file) {
    return file->size;
}

bool storage_fail_damaged(const StorageFile *file, Error *error, const char *format, ...) {
    char cause[ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return fail(error, ERROR_UNREADABLE_FILE, "Cannot read '%s': %s", file->path, cause);
}

static bool check_range(const StorageFile *file, uint64_t offset, uint64_t size, Error *error) {
    if (offset > file->size || size > file->size - offset) {
        return storage_fail_damaged(file, error,
                                    "it is truncated or damaged: it has %" PRIu64
                                    " bytes, but refers to %" PRIu64 " at offset %" PRIu64,
                                    file->size, size, offset);
    }
    return true;
}

bool storage_read(StorageFile *file, uint64_t offset, void *bytes, size_t size, Error *error) {
    if (!cancel_check(file->access->cancel, error) || !check_range(file, offset, size, error)) {
        return false;
    }
    return file->backend->methods->read(file, offset, bytes, size, error);
}

bool storage_read_slice(StorageFile *file, Arena *arena, uint64_t offset, uint64_t size,
                        Slice *bytes, Error *error) {
    if (!check_range(file, offset, size, error)) {
        return false;
    }
    char *data = arena_array(arena, char, size + 1);
    *bytes = (Slice){data, size};
    return storage_read(file, offset, data, size, error);
}

/* Only an open file has a key, so the cache serves none that the statement may not read. */
const void *storage_cached(StorageFile *file, Arena *arena, StorageDecoder decode, void *context,
                           Error *error) {
    Cache *cache = file->access->storage->cache;
    const char *key = arena_printf(arena, "%" PRIxPTR " %" PRIu64 " %s %s", (uintptr_t)decode,
                                   file->size, file->version, file->path);
    const void *object = cache_find(cache, arena, key);
    if (object) {
        return object;
    }
    Arena *home = arena_create();
    size_t extra_bytes = 0;
    object = decode(context, file, home, &extra_bytes, error);
    if (!object) {
        arena_destroy(home);
        return NULL;
    }
    cache_add(cache, arena, key, object, home, extra_bytes);
    return object;
}

StorageWriter *storage_create_file(StorageAccess *access, Arena *arena, const char *path,
                                   Error *error) {
    const Backend *backend = route_unless_cancelled(access, arena, &path, error);
    StorageWriter *writer = backend ? backend->methods->create(backend, arena, path, error) : NULL;
    if (writer) {
        writer->backend = backend;
    }
    return writer;
}

bool storage_write(StorageWriter *writer, Slice bytes, Error *error) {
    return writer->backend->methods->write(writer, bytes, error);
}

bool storage_finish(StorageWriter *writer, Error *error) {
    return writer->backend->methods->finish(writer, error);
}

bool storage_make_folder(StorageAccess *access, const char *path, Error *error) {
    Arena *arena = arena_create();
    const Backend *backend = route(access, arena, &path, error);
    bool ok = backend && backend->methods->make_folder(backend, path, error);
    arena_destroy(arena);
    return ok;
}

bool storage_rename(StorageAccess *access, const char *from, const char *to, Error *error) {
    Arena *arena = arena_create();
    const Backend *backend = route(access, arena, &from, error);
    bool ok = backend && route(access, arena, &to, error) &&
              backend->methods->rename(backend, from, to, error);
    arena_destroy(arena);
    return ok;
}

bool storage_delete(StorageAccess *access, const char *path, Error *error) {
    Arena *arena = arena_create();
    const Backend *backend = route(access, arena, &path, error);
    bool ok = backend && backend->methods->remove(backend, path, error);
    arena_destroy(arena);
    return ok;
}
