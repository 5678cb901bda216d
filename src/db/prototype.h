/* What DuckDB's C API lacks for a scalar function whose result type differs from call to call. */
#pragma once

#include <duckdb.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each call of the function then has the type of its first argument. Before it is registered. */
void db_return_type_of_first_argument(duckdb_scalar_function function);

#ifdef __cplusplus
}
#endif
