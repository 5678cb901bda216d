/* What DuckDB's C API lacks: streaming a statement that was not prepared first. A prepared one is
 * bound twice, and its errors have no type. Private to db/. */
#pragma once

#include <duckdb.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Starts one statement. Whatever happens, `result` is set, errors included, and the caller
 * destroys it. */
void db_submit(duckdb_connection connection, const char *sql, const duckdb_value *parameters,
               size_t parameter_count, duckdb_result *result);
/* As duckdb_fetch_chunk, without keeping a processor busy while it waits. */
duckdb_data_chunk db_fetch(duckdb_result *result);
/* Makes duckdb_query_progress work, without the two SET statements that would slow each login. */
void db_track_progress(duckdb_connection connection);

#ifdef __cplusplus
}
#endif
