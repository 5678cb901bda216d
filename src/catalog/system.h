/* The server's own tables. They share the DuckDB file of the local tables, so that both can change
 * in one transaction, but lie in a schema that no statement can name. Each module creates its own
 * at open, with CREATE TABLE IF NOT EXISTS. */
#pragma once

#include "db/database.h"

#define SYSTEM_SCHEMA "tarn_system"

/* Raised by any change of a stored form that an older server would misread. */
enum {
    SYSTEM_FORMAT_VERSION = 1
};

/* Creates the schema on first start, and refuses a newer format. */
MUST_USE bool system_open(DbConnection *connection, Error *error);

/* Small facts that last, such as identifiers drawn once. `*value` is NULL if there is none. */
MUST_USE bool system_get(DbConnection *connection, Arena *arena, const char *key,
                         const char **value, Error *error);
MUST_USE bool system_put(DbConnection *connection, const char *key, const char *value,
                         Error *error);

/* Ends a transaction begun with BEGIN: commits it if `succeeded`, else rolls it back and leaves
 * the error alone. Returns whether it committed. */
MUST_USE bool system_finish(DbConnection *connection, bool succeeded, Error *error);
