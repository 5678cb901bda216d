#include "metastore/file_tree.h"

#include <inttypes.h>
#include <string.h>

#define VERSION_HINT "version-hint.text"

enum {
    HINT_LIMIT = 1024
};

static const char *const endings[] = {".metadata.json", ".gz.metadata.json", ".metadata.json.gz"};

typedef struct FileTree {
    Metastore base;
    Storage *storage;
    const char *warehouse;
} FileTree;

/* One call's means. */
typedef struct Walk {
    StorageAccess *access;
    Arena *arena;
    const char *warehouse;
} Walk;

static Walk walk_of(const MetaCall *call) {
    const FileTree *tree = (const FileTree *)call->store;
    return (Walk){storage_access(call->arena, tree->storage, call->cancel), call->arena,
                  tree->warehouse};
}

static bool is_visible(const char *name) {
    return name[0] != '\0' && name[0] != '.' && !strchr(name, '/') && utf8_is_valid(slice_of(name));
}

/* The child's path if it is of that kind, else NULL. */
static bool find_child(const Walk *walk, const char *folder, const char *name, EntryKind kind,
                       const char **path, Error *error) {
    StorageEntry entry = {0};
    bool ok = storage_stat(walk->access, walk->arena, path_join(walk->arena, folder, name), &entry,
                           error);
    *path = entry.kind == kind ? entry.path : NULL;
    return ok;
}

static bool list_folders(const Walk *walk, const char *folder, TextList *paths, Error *error) {
    StorageEntries entries = {0};
    bool ok = storage_list(walk->access, walk->arena, folder, &entries, NULL, error);
    for (size_t i = 0; i < entries.count; i++) {
        if (entries.items[i].kind == ENTRY_FOLDER && is_visible(path_name(entries.items[i].path))) {
            vector_push(walk->arena, paths, entries.items[i].path);
        }
    }
    return ok;
}

/* As it is spelled, or else in any case. NULL if absent. */
static bool find_folder(const Walk *walk, const char *parent, const char *name, const char **path,
                        Error *error) {
    TextList all = {0};
    *path = NULL;
    bool ok = !is_visible(name) || (find_child(walk, parent, name, ENTRY_FOLDER, path, error) &&
                                    (*path || list_folders(walk, parent, &all, error)));
    for (size_t i = 0; !*path && i < all.count; i++) {
        *path = name_equals(path_name(all.items[i]), name) ? all.items[i] : NULL;
    }
    return ok;
}

static bool read_hint(const Walk *walk, const char *folder, Slice *hint, Error *error) {
    const char *path = NULL;
    *hint = slice_of("");
    if (!find_child(walk, folder, VERSION_HINT, ENTRY_FILE, &path, error)) {
        return false;
    }
    StorageFile *file = path ? storage_open(walk->access, walk->arena, path, error) : NULL;
    bool ok = !path || (file && storage_read_slice(file, walk->arena, 0,
                                                   MINIMUM(storage_file_size(file), HINT_LIMIT),
                                                   hint, error));
    *hint = slice_trim(*hint);
    return ok;
}

static bool find_stem(const Walk *walk, const char *folder, const char *stem, const char **path,
                      Error *error) {
    *path = NULL;
    for (size_t i = 0; !*path && i < COUNT_OF(endings); i++) {
        const char *name = arena_printf(walk->arena, "%s%s", stem, endings[i]);
        if (!find_child(walk, folder, name, ENTRY_FILE, path, error)) {
            return false;
        }
    }
    return true;
}

/* Writers update the hint after they commit, so it may be behind. */
static bool follow_versions(const Walk *walk, const char *folder, int64_t version,
                            const char **path, Error *error) {
    for (const char *next = ""; next && version < INT64_MAX; version++) {
        if (!find_stem(walk, folder, arena_printf(walk->arena, "v%" PRId64, version), &next,
                       error)) {
            return false;
        }
        *path = next ? next : *path;
    }
    return true;
}

/* Of v3.metadata.json or 00003-UUID.metadata.json, gzipped or not; else -1. */
static int64_t version_of(const char *name) {
    const char *digits = name + (name[0] == 'v');
    size_t length = strspn(digits, "0123456789");
    int64_t version = -1;
    return (text_ends_with(name, endings[0]) || text_ends_with(name, endings[2])) &&
                   digits[length] == (name[0] == 'v' ? '.' : '-') &&
                   slice_to_integer((Slice){digits, length}, &version)
               ? version
               : -1;
}

static bool find_highest(const Walk *walk, const char *folder, int64_t least, const char **path,
                         Error *error) {
    StorageEntries entries = {0};
    if (!storage_list(walk->access, walk->arena, folder, &entries, NULL, error)) {
        return false;
    }
    int64_t highest = -1;
    const char *rival = NULL;
    for (size_t i = 0; i < entries.count; i++) {
        int64_t version = version_of(path_name(entries.items[i].path));
        if (version >= 0 && version >= highest) {
            rival = version == highest ? *path : NULL;
            *path = entries.items[i].path;
            highest = version;
        }
    }
    if (highest < least) {
        return fail(error, ERROR_UNREADABLE_FILE,
                    "Cannot read '%s': v%" PRId64 ".metadata.json, which its " VERSION_HINT
                    " names, is missing",
                    folder, least);
    }
    return !rival || fail(error, ERROR_UNREADABLE_FILE,
                          "Cannot tell whether '%s' or '%s' is current; write the name of the "
                          "right one into " VERSION_HINT " beside them",
                          rival, path_name(*path));
}

/* The hint is a version or a file's name. NULL if the folder has no metadata file. */
static bool find_current(const Walk *walk, const char *folder, const char **path, Error *error) {
    Slice hint = {0};
    int64_t version = -1;
    *path = NULL;
    if (!read_hint(walk, folder, &hint, error)) {
        return false;
    }
    const char *name = arena_slice_text(walk->arena, hint);
    bool ok = true;
    if (slice_to_integer(hint, &version)) {
        ok = follow_versions(walk, folder, version, path, error);
    } else if (is_visible(name)) {
        version = -1;
        ok = find_stem(walk, folder, name, path, error) &&
             (*path || find_child(walk, folder, name, ENTRY_FILE, path, error));
    }
    return ok && (*path || find_highest(walk, folder, version, path, error));
}

static bool list_databases(MetaCall *call, TextList *names, Error *error) {
    Walk walk = walk_of(call);
    TextList paths = {0};
    bool ok = list_folders(&walk, walk.warehouse, &paths, error);
    for (size_t i = 0; i < paths.count; i++) {
        vector_push(call->arena, names, path_name(paths.items[i]));
    }
    return ok;
}

static bool find_database(MetaCall *call, const char *name, MetaDatabase **database, Error *error) {
    Walk walk = walk_of(call);
    const char *path = NULL;
    bool ok = find_folder(&walk, walk.warehouse, name, &path, error);
    *database = path ? arena_new(call->arena, MetaDatabase) : NULL;
    if (path) {
        **database = (MetaDatabase){.name = path_name(path), .location = path};
    }
    return ok;
}

static bool list_tables(MetaCall *call, const char *database, TextList *names, Error *error) {
    Walk walk = walk_of(call);
    const char *folder = NULL;
    TextList paths = {0};
    bool ok = find_folder(&walk, walk.warehouse, database, &folder, error) &&
              (folder || fail(error, ERROR_UNKNOWN_DATABASE, "Unknown database '%s.%s'",
                              call->store->catalog, database)) &&
              list_folders(&walk, folder, &paths, error);
    for (size_t i = 0; ok && i < paths.count; i++) {
        const char *metadata = NULL;
        ok = find_child(&walk, paths.items[i], "metadata", ENTRY_FOLDER, &metadata, error);
        if (metadata) {
            vector_push(call->arena, names, path_name(paths.items[i]));
        }
    }
    return ok;
}

static bool find_table(MetaCall *call, const char *database, const char *name, MetaTable **table,
                       Error *error) {
    Arena *arena = call->arena;
    Walk walk = walk_of(call);
    const char *parent = NULL;
    const char *folder = NULL;
    const char *metadata = NULL;
    const char *current = NULL;
    bool ok = find_folder(&walk, walk.warehouse, database, &parent, error) &&
              (!parent || find_folder(&walk, parent, name, &folder, error)) &&
              (!folder || find_child(&walk, folder, "metadata", ENTRY_FOLDER, &metadata, error)) &&
              (!metadata || find_current(&walk, metadata, &current, error));
    *table = NULL;
    if (!ok || !metadata) {
        return ok;
    }
    if (!current) {
        return fail(error, ERROR_UNREADABLE_FILE, "Cannot read '%s': it has no metadata file",
                    metadata);
    }
    *table = arena_new(arena, MetaTable);
    **table = (MetaTable){.database = path_name(parent),
                          .name = path_name(folder),
                          .kind = META_EXTERNAL_TABLE,
                          .storage.location = folder};
    properties_set(arena, &(*table)->parameters, "table_type", "ICEBERG");
    properties_set(arena, &(*table)->parameters, "metadata_location", current);
    properties_set(arena, &(*table)->parameters, "tarn.relocate", "true");
    return true;
}

static const MetastoreMethods methods = {
    .type = "FILESYSTEM",
    .list_databases = list_databases,
    .find_database = find_database,
    .list_tables = list_tables,
    .find_table = find_table,
};

Metastore *file_tree_open(Arena *arena, Storage *storage, const char *warehouse) {
    FileTree *tree = arena_new(arena, FileTree);
    *tree = (FileTree){
        .base = {.methods = &methods, .read_only = true},
        .storage = storage,
        .warehouse = warehouse,
    };
    return &tree->base;
}
