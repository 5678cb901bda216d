/* The operations on files and folders: each finds its back end, and adds what all share. */
#include "storage/ahead.h"
#include "storage/versions.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool check_path(StorageAccess *access, const char *path, bool writing, StorageTraits *traits,
                       Error *error) {
    Arena *arena = arena_create();
    Route route;
    bool ok = access_route(access, arena, path, writing, &route, error) &&
              (!route.backend->methods->check ||
               route.backend->methods->check(route.backend, route.path, error) ||
               access_name_location(route.mount, error));
    if (ok && traits) {
        *traits = route.backend->traits;
    }
    arena_destroy(arena);
    return ok;
}

bool storage_check(StorageAccess *access, const char *path, Error *error) {
    return check_path(access, path, false, NULL, error);
}

bool storage_check_write(StorageAccess *access, const char *path, Error *error) {
    return check_path(access, path, true, NULL, error);
}

bool storage_traits(StorageAccess *access, const char *path, StorageTraits *traits, Error *error) {
    StorageAccess server = {.storage = access->storage};
    return check_path(&server, path, false, traits, error);
}

bool storage_stat(StorageAccess *access, Arena *arena, const char *path, StorageEntry *entry,
                  Error *error) {
    Route route;
    bool routed = access_route(access, arena, path, false, &route, error);
    *entry = (StorageEntry){.path = route.path ? route.path : path};
    /* A cancelled statement still looks at what it has to clean up. */
    Error ignored = {0};
    const Cancel *cancel = cancel_check(access->cancel, &ignored) ? access->cancel : NULL;
    return routed && (route.backend->methods->stat(route.backend, cancel, arena, entry, error) ||
                      access_name_location(route.mount, error));
}

static int compare_entries(const void *a, const void *b) {
    return strcmp(((const StorageEntry *)a)->path, ((const StorageEntry *)b)->path);
}

bool storage_list(StorageAccess *access, Arena *arena, const char *folder, StorageEntries *entries,
                  bool *found, Error *error) {
    size_t first = entries->count;
    bool exists = true;
    Route route;
    if (!cancel_check(access->cancel, error) ||
        !access_route(access, arena, folder, false, &route, error)) {
        return false;
    }
    bool taken = false;
    if (!ahead_take_listing(access, arena, route.path, entries, &exists, &taken, error) ||
        (!taken && !route.backend->methods->list(route.backend, access->cancel, arena, route.path,
                                                 entries, &exists, error))) {
        return access_name_location(route.mount, error);
    }
    if (found) {
        *found = exists;
    } else if (!exists) {
        bool on_hdfs = text_starts_with(route.path, "hdfs:");
        error_set(error, on_hdfs ? ERROR_HDFS_MISSING_PATH : ERROR_UNREADABLE_FILE,
                  "The folder '%s' does not exist", route.path);
        return access_name_location(route.mount, error);
    }
    if (entries->count > first) {
        qsort(entries->items + first, entries->count - first, sizeof(StorageEntry),
              compare_entries);
        if (route.backend->opens_by_version) {
            storage_declare_listed(access, entries->items + first, entries->count - first);
        }
    }
    return true;
}

void storage_declare_listed(StorageAccess *access, const StorageEntry *entries, size_t count) {
    /* The server's own access may outlast a statement, and so any listing. */
    if (access->rights.check) {
        versions_note_listing(access->versions, entries, count);
    }
}

StorageFile *access_open(StorageAccess *access, Arena *arena, const char *path, Error *error) {
    Route route;
    if (!cancel_check(access->cancel, error) ||
        !access_route(access, arena, path, false, &route, error)) {
        return NULL;
    }
    StorageFile *file = versions_open(access, arena, &route, error);
    if (!file) {
        access_name_location(route.mount, error);
        return NULL;
    }
    file->backend = route.backend;
    file->mount = route.mount;
    file->access = access;
    file->cancel = access->cancel;
    file->path = route.path;
    file->identity =
        arena_printf(arena, "%s %" PRIu64 " %s %s", route.mount ? route.mount->identity : "",
                     file->size, file->version, file->path);
    if (route.backend->uses_block_cache) {
        file->cached = blocks_open(access->storage->blocks, arena, file, error);
        return file->cached ? file : NULL;
    }
    return file;
}

StorageFile *storage_open(StorageAccess *access, Arena *arena, const char *path, Error *error) {
    StorageFile *file = access_open(access, arena, path, error);
    access_count(access, FIGURE_FILES_OPENED, file != NULL);
    return file;
}

const char *storage_file_path(const StorageFile *file) {
    return file->path;
}

const char *storage_file_identity(const StorageFile *file) {
    return file->identity;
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

bool storage_read_on(StorageFile *file, uint64_t offset, void *bytes, size_t size,
                     uint64_t following, Error *error) {
    if (!cancel_check(file->access->cancel, error) || !check_range(file, offset, size, error)) {
        return false;
    }
    access_count(file->access, FIGURE_BYTES_READ, size);
    return size == 0 ||
           (file->cached
                ? blocks_read(file->cached, offset, bytes, size, error)
                : file->backend->methods->read(file, offset, bytes, size, following, error)) ||
           access_name_location(file->mount, error);
}

bool storage_read(StorageFile *file, uint64_t offset, void *bytes, size_t size, Error *error) {
    return storage_read_on(file, offset, bytes, size, 0, error);
}

void storage_prefetch(StorageFile *file, uint64_t offset, uint64_t size) {
    if (file->cached && offset < file->size && size > 0) {
        blocks_prefetch(file->cached, offset, MINIMUM(size, file->size - offset));
    }
}

void storage_declare_immutable(StorageAccess *access, const char *path, uint64_t size) {
    Arena *arena = arena_create();
    const char *normal = path_normalise(arena, path, &(Error){0});
    if (normal && !path_is_local(normal)) {
        versions_note_immutable(access->versions, normal, size);
    }
    arena_destroy(arena);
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
    const char *key = arena_printf(arena, "%" PRIxPTR " %s", (uintptr_t)decode, file->identity);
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
    Route route;
    if (!cancel_check(access->cancel, error) ||
        !access_route(access, arena, path, true, &route, error)) {
        return NULL;
    }
    StorageWriter *writer =
        route.backend->methods->create(route.backend, access->cancel, arena, route.path, error);
    if (!writer) {
        access_name_location(route.mount, error);
        return NULL;
    }
    *writer = (StorageWriter){.backend = route.backend, .mount = route.mount, .access = access};
    return writer;
}

bool storage_write(StorageWriter *writer, Slice bytes, Error *error) {
    access_count(writer->access, FIGURE_BYTES_WRITTEN, bytes.length);
    return writer->backend->methods->write(writer, bytes, error) ||
           access_name_location(writer->mount, error);
}

bool storage_finish(StorageWriter *writer, Error *error) {
    bool finished = writer->backend->methods->finish(writer, error);
    writer->access->storage->changes++;
    return finished || access_name_location(writer->mount, error);
}

typedef enum Change {
    CHANGE_MAKE_FOLDER,
    CHANGE_DELETE,
    CHANGE_TRASH,
    CHANGE_PREPARE_TRASH,
} Change;

static bool apply(const Route *route, Change change, Error *error) {
    const BackendMethods *methods = route->backend->methods;
    if (change == CHANGE_MAKE_FOLDER) {
        return methods->make_folder(route->backend, route->path, error);
    }
    if (change == CHANGE_PREPARE_TRASH) {
        return !methods->prepare_trash ||
               methods->prepare_trash(route->backend, route->path, error);
    }
    return change == CHANGE_TRASH && methods->trash
               ? methods->trash(route->backend, route->path, error)
               : methods->remove(route->backend, route->path, error);
}

/* Changes do not heed the Cancel, so that a cancelled statement can still clean up. */
static bool change_path(StorageAccess *access, const char *path, Change change, Error *error) {
    Arena *arena = arena_create();
    Route route;
    bool ok = access_route(access, arena, path, true, &route, error) &&
              (apply(&route, change, error) || access_name_location(route.mount, error));
    access->storage->changes++;
    arena_destroy(arena);
    return ok;
}

bool storage_make_folder(StorageAccess *access, const char *path, Error *error) {
    return change_path(access, path, CHANGE_MAKE_FOLDER, error);
}

bool storage_delete(StorageAccess *access, const char *path, Error *error) {
    return change_path(access, path, CHANGE_DELETE, error);
}

bool storage_trash(StorageAccess *access, const char *path, Error *error) {
    return change_path(access, path, CHANGE_TRASH, error);
}

bool storage_prepare_trash(StorageAccess *access, const char *folder, Error *error) {
    return change_path(access, folder, CHANGE_PREPARE_TRASH, error);
}

static bool move(const Route *from, const Route *to, Error *error) {
    if (from->backend != to->backend) {
        return fail(error, ERROR_NOT_SUPPORTED,
                    "Cannot move '%s' to '%s': they lie in different storage or locations",
                    from->path, to->path);
    }
    return from->backend->methods->rename(from->backend, from->path, to->path, error) ||
           access_name_location(from->mount, error);
}

bool storage_rename(StorageAccess *access, const char *from, const char *to, Error *error) {
    Arena *arena = arena_create();
    Route source;
    Route target;
    bool ok = access_route(access, arena, from, true, &source, error) &&
              access_route(access, arena, to, true, &target, error) &&
              move(&source, &target, error);
    access->storage->changes++;
    arena_destroy(arena);
    return ok;
}
