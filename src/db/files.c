/* The C side of the bridges: from names and numbers to storage/ and scans. */
#include "db/files.h"

#include "db/batch.h"
#include "db/bridge/bridge.h"

#include <inttypes.h>

struct BridgeFile {
    DbReader read; /* NULL for an output */
    void *context;
    uint64_t size;
    StorageWriter *output; /* or NULL, to drop the bytes */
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

void *db_readable_view(Arena *arena, uint64_t size, DbReader read, void *context) {
    return arena_copy(arena, &(BridgeFile){.read = read, .context = context, .size = size},
                      sizeof(BridgeFile));
}

static bool read_stored(void *file, uint64_t offset, void *bytes, size_t size, Error *error) {
    return storage_read(file, offset, bytes, size, error);
}

const char *db_output_name(DbConnection *connection, Arena *arena, StorageWriter *output) {
    BridgeFile *file = arena_copy(arena, &(BridgeFile){.output = output}, sizeof *file);
    return arena_printf(arena, BRIDGE_SCHEME "%" PRIu64, register_object(connection, arena, file));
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

uint64_t bridge_size(const BridgeFile *file) {
    return file->size;
}

bool bridge_read(const BridgeFile *file, uint64_t offset, void *bytes, size_t size, Error *error) {
    return file->read(file->context, offset, bytes, size, error);
}

bool bridge_write(const BridgeFile *file, const void *bytes, size_t size, Error *error) {
    return !file->output || storage_write(file->output, (Slice){bytes, size}, error);
}
