/* Decoded columns that are kept between statements. They count towards DuckDB's memory limit, and
 * it drops them when it runs short. Any thread may call these. */
#pragma once

#include "base/error.h"

#include <duckdb.h>

/* The most bytes that all kept columns take; the least recently used go first. */
uint64_t db_columns_capacity(duckdb_connection connection);

typedef enum DbColumnState {
    DB_COLUMN_NEW,
    DB_COLUMN_SEEN,
    DB_COLUMN_CLAIMED, /* being filled, or found unfit to keep */
    DB_COLUMN_KEPT,
} DbColumnState;

/* A handle on what is known under a key. Its rows outlast their eviction, until it is released. */
typedef struct DbColumn DbColumn;

DbColumn *db_column_find(duckdb_connection connection, const char *key);
void db_column_release(void *column);
DbColumnState db_column_state(const DbColumn *column);
/* Takes one that is new to DB_COLUMN_SEEN. */
void db_column_mark_seen(DbColumn *column);
/* Takes one that is seen to DB_COLUMN_CLAIMED, unless another handle has. This one may then fill
 * it. */
MUST_USE bool db_column_claim(DbColumn *column);
/* Lets a later reader claim it again. */
void db_column_unclaim(DbColumn *column);

/* Copies a batch that is not nested, and adds its size to `bytes`. These two fail only for want of
 * memory. */
MUST_USE bool db_column_append(DbColumn *column, duckdb_vector batch, size_t count,
                               uint64_t *bytes);
MUST_USE bool db_column_keep(DbColumn *column, uint64_t first_position);

/* The rest are for one that is kept. */
uint64_t db_column_row_count(const DbColumn *column);
uint64_t db_column_first_position(const DbColumn *column);
/* Gives some rows to an empty vector of the same type. Unless they are `copied`, it shares them
 * with other statements, and nothing may write to it. */
MUST_USE bool db_column_read(const DbColumn *column, uint64_t first, size_t count, bool copied,
                             duckdb_vector vector, Error *error);
