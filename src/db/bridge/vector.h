/* What DuckDB's C API lacks for vectors, and the filters that it pushes into a scan. */
#pragma once

#include "base/error.h"

#include <duckdb.h>

/* Makes a dictionary or a constant flat. A nested vector's children need a call of their own. */
void db_vector_flatten(duckdb_vector vector);
/* `value` is cast to the vector's type; a NULL pointer means NULL. */
void db_vector_set_constant(duckdb_vector vector, duckdb_value value, size_t count);
/* The caller destroys it. */
duckdb_value db_vector_first_value(duckdb_vector vector);
/* Between numeric types, or between instants and UTC. False if some value does not fit. */
MUST_USE bool db_vector_cast(duckdb_vector from, duckdb_vector to, size_t count);

/* A condition on one column: from WHERE, or from the keys that a join has seen. */
typedef struct DbFilter DbFilter;

/* False only if no row with this value passes. A NULL pointer means NULL. */
bool db_filter_may_pass(const DbFilter *filter, duckdb_value value);

typedef enum DbComparison {
    DB_IN,
    DB_LESS,
    DB_LESS_OR_EQUAL,
    DB_GREATER,
    DB_GREATER_OR_EQUAL,
} DbComparison;

/* Reports comparisons that every row that passes must satisfy. `values` is flat and in the
 * column's type, and lasts for the call. */
typedef void (*DbComparisonVisitor)(void *context, DbComparison comparison, duckdb_vector values,
                                    size_t count);
void db_filter_comparisons(const DbFilter *filter, DbComparisonVisitor visit, void *context);
