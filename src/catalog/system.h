/* The server's own tables. They share the DuckDB file of the local tables, so that both can change
 * in one transaction, but lie in a schema that no statement can name. Each module creates its own
 * at open, with CREATE TABLE IF NOT EXISTS. Their format version is the folder's: see folder.h. */
#pragma once

#include "db/database.h"

#define SYSTEM_SCHEMA "tarn_system"

/* Creates the schema on first start. */
MUST_USE bool system_open(DbConnection *connection, Error *error);

/* Small facts that last, such as identifiers drawn once. `*value` is NULL if there is none. */
MUST_USE bool system_get(DbConnection *connection, Arena *arena, const char *key,
                         const char **value, Error *error);
MUST_USE bool system_put(DbConnection *connection, const char *key, const char *value,
                         Error *error);

/* Ends a transaction begun with BEGIN: commits it if `succeeded`, else rolls it back and leaves
 * the error alone. Returns whether it committed. */
MUST_USE bool system_finish(DbConnection *connection, bool succeeded, Error *error);
