/* Lake files as DuckDB sees them: opaque tarn:// names that lead to storage/. */
#pragma once

#include "db/database.h"
#include "storage/storage.h"

/* Lets the database use such names and scan lake tables. Call it once, after db_open. */
MUST_USE bool db_install_bridge(DbDatabase *database, Error *error);

/* A name for `path` that lasts as long as the arena, for COPY ... TO. For a folder, whatever DuckDB
 * appends to the name ("/a/b.parquet") is appended to the path. Errors name the real path. */
const char *db_file_name(DbConnection *connection, Arena *arena, StorageAccess *access,
                         const char *path);
