#include "catalog/system.h"

bool system_open(DbConnection *connection, Error *error) {
    return db_run(connection,
                  "CREATE SCHEMA IF NOT EXISTS " SYSTEM_SCHEMA ";"
                  "CREATE TABLE IF NOT EXISTS " SYSTEM_SCHEMA ".facts"
                  " (key VARCHAR PRIMARY KEY, value VARCHAR NOT NULL)",
                  error);
}

bool system_get(DbConnection *connection, Arena *arena, const char *key, const char **value,
                Error *error) {
    DbRows rows = {0};
    if (!db_query(connection, arena, "SELECT value FROM " SYSTEM_SCHEMA ".facts WHERE key = ?",
                  DB_PARAMETERS(value_text(key)), &rows, error)) {
        return false;
    }
    *value = rows.count == 0 ? NULL : arena_slice_text(arena, rows.items[0][0].bytes);
    return true;
}

bool system_put(DbConnection *connection, const char *key, const char *value, Error *error) {
    return db_execute(connection, "INSERT OR REPLACE INTO " SYSTEM_SCHEMA ".facts VALUES (?, ?)",
                      DB_PARAMETERS(value_text(key), value_text(value)), NULL, error);
}

bool system_finish(DbConnection *connection, bool succeeded, Error *error) {
    if (succeeded && db_run(connection, "COMMIT", error)) {
        return true;
    }
    /* A failed COMMIT has mostly rolled back already, and then this fails too. */
    bool rolled_back = db_run(connection, "ROLLBACK", &(Error){0});
    (void)rolled_back;
    return false;
}
