/* Whether DuckDB still works. After a fatal error, such as a checkpoint that found the disk full,
 * it refuses every statement until the database is opened anew. */
#pragma once

#include <duckdb.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Any thread may ask. */
bool db_has_stopped(duckdb_database database);

#ifdef __cplusplus
}
#endif
