/* Values in and out of DuckDB's vectors, one at a time. Hot loops use `data` directly. */
#pragma once

#include "algebra/value.h"

#include <duckdb.h>

/* The most rows in a batch. */
enum {
    BATCH_CAPACITY = 2048
};

/* A view of a flat vector. It is stale once a list's child has been grown. */
typedef struct BatchColumn {
    duckdb_vector vector;
    duckdb_type storage; /* for a decimal, the integer that holds it */
    ValueKind kind;      /* VALUE_NULL for a nested vector */
    uint8_t scale;
    void *data;
    uint64_t *validity; /* NULL when no row is NULL */
} BatchColumn;

/* Takes the kind and scale of its values from the vector's DuckDB type. */
BatchColumn batch_column(duckdb_vector vector);
/* Takes them from `type`, which tells TIME from BIGINT. False if the vector is not in that
 * type's form. */
MUST_USE bool batch_column_as(duckdb_vector vector, Type type, BatchColumn *column);

static inline bool batch_is_null(const BatchColumn *column, size_t row) {
    return column->validity && !(column->validity[row / 64] >> (row % 64) & 1);
}

/* Text is a view into the vector. */
Value batch_get(const BatchColumn *column, size_t row);
/* The value is NULL, or of the column's kind and scale and within its range. Text is copied.
 * For a NULL struct, DuckDB wants the row NULL in each child too: that is done here. */
void batch_set(BatchColumn *column, size_t row, Value value);

/* An empty batch, which the arena destroys. */
duckdb_data_chunk batch_create(Arena *arena, const Field *columns, size_t count);

/* The caller destroys these. */
duckdb_logical_type db_logical_type(Type type);
duckdb_value db_value(Value value);
