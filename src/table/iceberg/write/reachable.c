#include "table/iceberg/write/reachable.h"

#include "base/log.h"
#include "base/map.h"

typedef struct Reach {
    IcebergTarget *target;
    Map seen; /* by iceberg_path_key */
    TextList paths;
} Reach;

static bool add_path(Reach *reach, const char *path) {
    Arena *arena = reach->target->call.arena;
    if (!path || map_get(&reach->seen, iceberg_path_key(slice_of(path)))) {
        return false;
    }
    map_put(arena, &reach->seen, iceberg_path_key(slice_of(path)), reach);
    vector_push(arena, &reach->paths, path);
    return true;
}

static bool add_snapshot(Reach *reach, const IcebergSnapshot *snapshot, Error *error) {
    const IcebergFiles *files = &reach->target->files;
    Arena *arena = reach->target->call.arena;
    IcebergManifestList list = {0};
    add_path(reach, snapshot->manifest_list);
    if (!iceberg_read_manifest_list(files, arena, snapshot, &list, error)) {
        return false;
    }
    for (size_t i = 0; i < list.count; i++) {
        IcebergManifest manifest = {0};
        if (add_path(reach, list.items[i].path) &&
            !iceberg_read_manifest(files, arena, &list.items[i], &manifest, error)) {
            return false;
        }
        for (size_t j = 0; j < manifest.count; j++) {
            if (manifest.entries[j].status != ICEBERG_DELETED) {
                add_path(reach, manifest.entries[j].path);
            }
        }
    }
    return true;
}

static bool has_expired(const IcebergMetadata *metadata, const IcebergSnapshot *snapshot,
                        int64_t cutoff_ms) {
    for (size_t i = 0; i < metadata->refs.count; i++) {
        if (metadata->refs.items[i].snapshot_id == snapshot->id) {
            return false;
        }
    }
    for (size_t i = 0; snapshot != metadata->snapshot && i < metadata->snapshots.count; i++) {
        const IcebergSnapshot *other = &metadata->snapshots.items[i];
        if (other->parent_id == snapshot->id && other->timestamp_ms < cutoff_ms) {
            return true;
        }
    }
    return false;
}

bool iceberg_propose_expiry(IcebergTarget *target, int64_t cutoff_ms, json_t *updates,
                            TextList *garbage, Error *error) {
    const IcebergMetadata *metadata = target->files.metadata;
    Arena *arena = target->call.arena;
    bool *expired = arena_array(arena, bool, metadata->snapshots.count);
    json_t *ids = json_own(arena, json_array());
    *garbage = (TextList){0};
    for (size_t i = 0; i < metadata->snapshots.count; i++) {
        expired[i] = has_expired(metadata, &metadata->snapshots.items[i], cutoff_ms);
        if (expired[i]) {
            json_array_append_new(ids, json_integer(metadata->snapshots.items[i].id));
        }
    }
    if (json_array_size(ids) == 0) {
        return true;
    }
    /* Those that stay go first, so that the second round finds only garbage. */
    Reach reach = {.target = target};
    for (int round = 0; round <= 1; round++) {
        reach.paths = (TextList){0};
        for (size_t i = 0; i < metadata->snapshots.count; i++) {
            if (expired[i] == round &&
                !add_snapshot(&reach, &metadata->snapshots.items[i], error)) {
                return false;
            }
        }
    }
    *garbage = reach.paths;
    iceberg_add_update(updates, "remove-snapshots", "{s:O}", "snapshot-ids", ids);
    return true;
}

TextList iceberg_list_all_files(IcebergTarget *target) {
    static const Property lists[] = {
        {"metadata-log", "metadata-file"},
        {"statistics", "statistics-path"},
        {"partition-statistics", "statistics-path"},
    };
    const IcebergMetadata *metadata = target->files.metadata;
    Reach reach = {.target = target};
    for (size_t i = 0; i < metadata->snapshots.count; i++) {
        Error error = {0};
        if (!add_snapshot(&reach, &metadata->snapshots.items[i], &error)) {
            log_event(LOG_WARNING, "Some files of table '%s' are left behind: %s", target->name,
                      error.message);
        }
    }
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const json_t *items = json_object_get(metadata->json, lists[i].key);
        for (size_t j = 0; j < json_array_size(items); j++) {
            add_path(&reach, json_text_at(json_array_get(items, j), lists[i].value));
        }
    }
    add_path(&reach, target->metadata_location);
    return reach.paths;
}

/* Hadoop's local file system keeps a checksum beside each file. */
static bool is_checksum(const StorageEntry *entry) {
    return entry->kind == ENTRY_FILE && *path_name(entry->path) == '.' &&
           text_ends_with(entry->path, ".crc");
}

static bool remove_if_empty(StorageAccess *access, Arena *arena, const char *folder, int depth) {
    StorageEntries entries = {0};
    bool found = false;
    bool empty = storage_list(access, arena, folder, &entries, &found, &(Error){0});
    for (size_t i = 0; i < entries.count; i++) {
        const StorageEntry *entry = &entries.items[i];
        bool gone = is_checksum(entry) || (entry->kind == ENTRY_FOLDER && depth > 0 &&
                                           remove_if_empty(access, arena, entry->path, depth - 1));
        empty = empty && gone;
    }
    return empty && storage_delete(access, folder, &(Error){0});
}

void iceberg_remove_empty_folders(IcebergTarget *target) {
    enum {
        MAX_PARTITION_DEPTH = 16
    };
    Arena *arena = target->call.arena;
    StorageAccess *access = storage_access_child(arena, target->files.access, NULL);
    const char *location = target->files.metadata->location;
    remove_if_empty(access, arena, path_join(arena, location, "data"), MAX_PARTITION_DEPTH);
    remove_if_empty(access, arena, path_join(arena, location, "metadata"), 0);
    remove_if_empty(access, arena, location, 0);
}
