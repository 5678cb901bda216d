/* The C side of the bridges: from names and numbers to storage/ and scans. */
#include "db/files.h"

#include "db/batch.h"
#include "db/bridge/bridge.h"

#include <inttypes.h>

/* What a name stands for: a path, or an open file. */
typedef struct Named {
    StorageAccess *access;
    const char *path;
    DbReader read;
    void *context;
    uint64_t size;
    bool is_output;
    StorageWriter *output;
} Named;

struct BridgeFile {
    Arena *arena;
    const Named *reading;
    StorageWriter *writing;
    bool borrowed; /* `writing` is the caller's to finish, and may be NULL */
    uint64_t size;
};

typedef struct Registration {
    duckdb_connection connection;
    uint64_t id;
} Registration;

bool db_install_bridge(DbDatabase *database, Error *error) {
    DbConnection *connection = db_connect(database, NULL, error);
    /* The first would keep an entry for every name. The second only passes footers to the bridge.
     */
    static const char caches[] = "SET enable_external_file_cache = false;"
                                 "SET GLOBAL parquet_metadata_cache = true";
    bool ok = connection && db_run(connection, caches, error) &&
              bridge_install_files(db_database_handle(database), error) &&
              bridge_mend_sum(db_database_handle(database), error) &&
              bridge_install_sink(db_database_handle(database), error) &&
              bridge_install_scan(db_database_handle(database), error);
    db_disconnect(connection);
    return ok;
}

static void unregister(void *object) {
    const Registration *registration = object;
    bridge_remove_object(registration->connection, registration->id);
}

static uint64_t register_object(DbConnection *connection, Arena *arena, void *object) {
    Registration *registration = arena_new(arena, Registration);
    registration->connection = db_connection_handle(connection);
    registration->id = bridge_add_object(registration->connection, object);
    arena_defer(arena, unregister, registration);
    return registration->id;
}

const char *db_file_name(DbConnection *connection, Arena *arena, StorageAccess *access,
                         const char *path) {
    Named *named = arena_new(arena, Named);
    *named = (Named){.access = access, .path = arena_text(arena, path)};
    return arena_printf(arena, BRIDGE_SCHEME "%" PRIu64, register_object(connection, arena, named));
}

void *db_readable_view(Arena *arena, uint64_t size, DbReader read, void *context) {
    return arena_copy(arena, &(Named){.read = read, .context = context, .size = size},
                      sizeof(Named));
}

static bool read_stored(void *file, uint64_t offset, void *bytes, size_t size, Error *error) {
    return storage_read(file, offset, bytes, size, error);
}

const char *db_output_name(DbConnection *connection, Arena *arena, StorageWriter *output) {
    Named *named = arena_copy(arena, &(Named){.is_output = true, .output = output}, sizeof *named);
    return arena_printf(arena, BRIDGE_SCHEME "%" PRIu64, register_object(connection, arena, named));
}

uint64_t db_sink_number(DbConnection *connection, Arena *arena, DbSink *sink) {
    return register_object(connection, arena, sink);
}

void *db_readable_file(Arena *arena, StorageFile *file) {
    return db_readable_view(arena, storage_file_size(file), read_stored, file);
}

const char *db_scan_sql(DbConnection *connection, Arena *arena, DbScan *scan) {
    return arena_printf(arena, "tarn_scan(%" PRIu64 ")", register_object(connection, arena, scan));
}

static void destroy_type(void *object) {
    duckdb_logical_type type = object;
    duckdb_destroy_logical_type(&type);
}

DbScanColumn db_scan_column(Arena *arena, const char *name, Type type) {
    DbScanColumn column = {.name = name, .type = db_logical_type(type)};
    arena_defer(arena, destroy_type, column.type);
    return column;
}

static void destroy_value(void *object) {
    duckdb_value value = object;
    duckdb_destroy_value(&value);
}

duckdb_value db_arena_value(Arena *arena, Value value) {
    if (value.kind == VALUE_NULL) {
        return NULL;
    }
    duckdb_value result = db_value(value);
    arena_defer(arena, destroy_value, result);
    return result;
}

duckdb_value db_arena_first_value(Arena *arena, duckdb_vector vector) {
    duckdb_value result = db_vector_first_value(vector);
    arena_defer(arena, destroy_value, result);
    return result;
}

static StorageAccess *access_of(BridgePath path) {
    return ((const Named *)path.object)->access;
}

static const char *real_path(Arena *arena, BridgePath path) {
    return arena_printf(arena, "%s%s", ((const Named *)path.object)->path, path.rest);
}

BridgeFile *bridge_open(BridgePath path, bool for_writing, Error *error) {
    Arena *arena = arena_create();
    BridgeFile *file = arena_new(arena, BridgeFile);
    file->arena = arena;
    if (((const Named *)path.object)->is_output) {
        file->writing = ((const Named *)path.object)->output;
        file->borrowed = true;
        return file;
    }
    if (for_writing) {
        file->writing = storage_create_file(access_of(path), arena, real_path(arena, path), error);
    } else if (((const Named *)path.object)->read) {
        file->reading = path.object;
        file->size = file->reading->size;
    } else {
        error_set(error, ERROR_INTERNAL, "'%s' was named for writing", real_path(arena, path));
    }
    if (!file->reading && !file->writing) {
        arena_destroy(arena);
        return NULL;
    }
    return file;
}

uint64_t bridge_size(const BridgeFile *file) {
    return file->size;
}

bool bridge_read(BridgeFile *file, uint64_t offset, void *bytes, size_t size, Error *error) {
    return file->reading->read(file->reading->context, offset, bytes, size, error);
}

bool bridge_write(BridgeFile *file, const void *bytes, size_t size, Error *error) {
    file->size += size;
    return !file->writing || storage_write(file->writing, (Slice){bytes, size}, error);
}

bool bridge_finish(BridgeFile *file, Error *error) {
    return !file->writing || file->borrowed || storage_finish(file->writing, error);
}

void bridge_close(BridgeFile *file) {
    arena_destroy(file->arena);
}

bool bridge_exists(BridgePath path, bool as_folder, bool *exists, Error *error) {
    /* DuckDB leaves alone what it believes to have been there before. */
    if (((const Named *)path.object)->is_output) {
        *exists = !as_folder;
        return true;
    }
    Arena *arena = arena_create();
    StorageEntry entry;
    bool ok = storage_stat(access_of(path), arena, real_path(arena, path), &entry, error);
    *exists = entry.kind == (as_folder ? ENTRY_FOLDER : ENTRY_FILE);
    arena_destroy(arena);
    return ok;
}

bool bridge_list(BridgePath path, BridgeEntryVisitor visit, void *context, Error *error) {
    Arena *arena = arena_create();
    StorageEntries entries = {0};
    bool found = false;
    bool ok = storage_list(access_of(path), arena, real_path(arena, path), &entries, &found, error);
    for (size_t i = 0; ok && i < entries.count; i++) {
        visit(context, path_name(entries.items[i].path), entries.items[i].kind == ENTRY_FOLDER);
    }
    arena_destroy(arena);
    return ok;
}

bool bridge_make_folder(BridgePath path, Error *error) {
    Arena *arena = arena_create();
    bool ok = storage_make_folder(access_of(path), real_path(arena, path), error);
    arena_destroy(arena);
    return ok;
}

bool bridge_delete(BridgePath path, Error *error) {
    Arena *arena = arena_create();
    bool ok = storage_delete(access_of(path), real_path(arena, path), error);
    arena_destroy(arena);
    return ok;
}
