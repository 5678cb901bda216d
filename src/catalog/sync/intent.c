#include "catalog/sync/intent.h"

#include "base/random.h"
#include "catalog/system.h"
#include "db/quote.h"
#include "metastore/hive_type.h"

#include <inttypes.h>

#define INTENTS SYSTEM_SCHEMA ".sync_intents"
#define DROPPED_DATABASES SYSTEM_SCHEMA ".sync_dropped_databases"

bool intents_prepare(DbConnection *connection, Error *error) {
    return db_run(connection,
                  "CREATE TABLE IF NOT EXISTS " INTENTS
                  " (id BIGINT, kind BIGINT, state BIGINT, created BIGINT, database_name VARCHAR,"
                  " table_name VARCHAR, table_id BIGINT, schema_version BIGINT, store_key VARCHAR,"
                  " target BLOB, old_definition BLOB);"
                  "CREATE TABLE IF NOT EXISTS " DROPPED_DATABASES " (name VARCHAR PRIMARY KEY)",
                  error);
}

Intent intent_make(SyncWork *work, IntentKind kind, const char *database, const char *table) {
    return (Intent){
        .id = random_id(),
        .kind = kind,
        .state = INTENT_OPEN,
        .created = clock_wall(),
        .database = hive_name_fold(work->arena, database),
        .table = table ? hive_name_fold(work->arena, table) : NULL,
        .store_key = work->target->store_key,
        .target = work->target->stored,
        .old_definition = slice_of(""),
    };
}

/* Every synced DDL statement runs these two, and literals cost DuckDB less than parameters. */
bool intent_write_hook(void *context, DbConnection *connection, Error *error) {
    const Intent *intent = context;
    Buffer sql = {0};
    buffer_printf(&sql, "INSERT INTO " INTENTS " VALUES (%" PRId64 ",%d,%d,%" PRId64 ",",
                  intent->id, intent->kind, intent->state, intent->created);
    sql_append_string(&sql, slice_of(intent->database));
    buffer_append_byte(&sql, ',');
    sql_append_string(&sql, slice_of(intent->table ? intent->table : ""));
    buffer_printf(&sql, ",%" PRId64 ",%" PRId64 ",", intent->table_id, intent->schema_version);
    sql_append_string(&sql, slice_of(intent->store_key));
    buffer_append_byte(&sql, ',');
    sql_append_value(&sql, value_bytes(intent->target), type_of(TYPE_BLOB));
    buffer_append_byte(&sql, ',');
    sql_append_value(&sql, value_bytes(intent->old_definition), type_of(TYPE_BLOB));
    buffer_append_byte(&sql, ')');
    bool written = db_run(connection, buffer_text(&sql), error);
    buffer_release(&sql);
    return written;
}

bool intent_erase_hook(void *context, DbConnection *connection, Error *error) {
    const Intent *intent = context;
    Buffer sql = {0};
    buffer_printf(&sql, "DELETE FROM " INTENTS " WHERE id = %" PRId64, intent->id);
    bool erased = db_run(connection, buffer_text(&sql), error);
    buffer_release(&sql);
    return erased;
}

static bool run_alone(Sync *sync, bool (*hook)(void *, DbConnection *, Error *), Intent intent,
                      Error *error) {
    pthread_mutex_lock(&sync->connection_lock);
    bool done = hook(&intent, sync->connection, error);
    pthread_mutex_unlock(&sync->connection_lock);
    return done;
}

bool intent_write(Sync *sync, const Intent *intent, Error *error) {
    return run_alone(sync, intent_write_hook, *intent, error);
}

bool intent_erase(Sync *sync, const Intent *intent, Error *error) {
    return run_alone(sync, intent_erase_hook, *intent, error);
}

static bool query(Sync *sync, Arena *arena, const char *sql, DbParameters parameters, DbRows *rows,
                  Error *error) {
    pthread_mutex_lock(&sync->connection_lock);
    bool done = db_query(sync->connection, arena, sql, parameters, rows, error);
    pthread_mutex_unlock(&sync->connection_lock);
    return done;
}

static bool write_state(void *context, DbConnection *connection, Error *error) {
    const Intent *intent = context;
    return db_execute(connection, "UPDATE " INTENTS " SET state = ? WHERE id = ?",
                      DB_PARAMETERS(value_integer(intent->state), value_integer(intent->id)), NULL,
                      error);
}

bool intent_set_state(Sync *sync, Intent *intent, IntentState state, Error *error) {
    intent->state = state;
    return run_alone(sync, write_state, *intent, error);
}

static Intent read_intent(Arena *arena, const Value *row) {
    return (Intent){
        .id = row[0].integer,
        .kind = (IntentKind)row[1].integer,
        .state = (IntentState)row[2].integer,
        .created = row[3].integer,
        .database = arena_slice_text(arena, row[4].bytes),
        .table = row[5].bytes.length > 0 ? arena_slice_text(arena, row[5].bytes) : NULL,
        .table_id = row[6].integer,
        .schema_version = row[7].integer,
        .store_key = arena_slice_text(arena, row[8].bytes),
        .target = row[9].bytes,
        .old_definition = row[10].bytes,
    };
}

bool intents_load(Sync *sync, Arena *arena, const char *database, const char *table,
                  Intents *intents, Error *error) {
    /* There are seldom any, and DuckDB plans a bare scan fastest. It keeps the order of writing. */
    DbRows rows = {0};
    if (!query(sync, arena, "FROM " INTENTS, DB_NO_PARAMETERS, &rows, error)) {
        return false;
    }
    for (size_t i = 0; i < rows.count; i++) {
        Intent intent = read_intent(arena, rows.items[i]);
        if (!database || (name_equals(intent.database, database) &&
                          name_equals(intent.table ? intent.table : "", table ? table : ""))) {
            vector_push(arena, intents, intent);
        }
    }
    return true;
}

bool dropped_databases_add(DbConnection *connection, const char *name, Error *error) {
    return db_execute(connection, "INSERT OR IGNORE INTO " DROPPED_DATABASES " VALUES (?)",
                      DB_PARAMETERS(value_text(name)), NULL, error);
}

bool dropped_databases_load(Sync *sync, Arena *arena, TextList *names, Error *error) {
    DbRows rows = {0};
    if (!query(sync, arena, "FROM " DROPPED_DATABASES, DB_NO_PARAMETERS, &rows, error)) {
        return false;
    }
    for (size_t i = 0; i < rows.count; i++) {
        vector_push(arena, names, arena_slice_text(arena, rows.items[i][0].bytes));
    }
    return true;
}
