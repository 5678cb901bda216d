/* The embedded DuckDB: the database, its connections, and running SQL that Tarn wrote.
 * A connection serves one thread at a time. */
#pragma once

#include "algebra/value.h"
#include "base/cancel.h"

#include <duckdb.h>

typedef struct DbDatabase DbDatabase;
typedef struct DbConnection DbConnection;

typedef struct DbOptions {
    const char *path;
    const char *spill_folder;
    uint64_t memory_limit; /* bytes; 0 for DuckDB's default, 80% of the machine's */
} DbOptions;

/* DuckDB then loads no extension, and orders NULL and divides by zero as MySQL does. */
DbDatabase *db_open(const DbOptions *options, Error *error);
MUST_USE bool db_limit_spill(DbDatabase *database, uint64_t bytes, Error *error);
/* Before any user's statement: DuckDB then works in UTC, and reaches no file but its own and
 * tarn:// names. Their file system must be installed, or it takes them for relative paths. */
MUST_USE bool db_lock_down(DbDatabase *database, Error *error);
/* After all of its connections. Takes NULL. */
void db_close(DbDatabase *database);
duckdb_database db_database_handle(const DbDatabase *database);

/* Statements on the connection end early when `cancel` says so. It may be NULL, and must outlive
 * the connection. */
DbConnection *db_connect(DbDatabase *database, const Cancel *cancel, Error *error);
/* Rolls back an open transaction. Takes NULL. */
void db_disconnect(DbConnection *connection);
duckdb_connection db_connection_handle(const DbConnection *connection);
/* How much of its running statement is done, from 0 to 100; negative if that is not known. Any
 * thread may ask. */
double db_progress(const DbConnection *connection);
/* The Cancel of the connection that runs a function, given that connection's DuckDB id. */
const Cancel *db_cancel_of(DbDatabase *database, uint64_t connection_id);

/* The values of `?` or `$n`, for the calls below: DB_PARAMETERS(value_text(name), ...) */
typedef struct DbParameters {
    const Value *values;
    size_t count;
} DbParameters;
#define DB_PARAMETERS(...)                                                                         \
    ((DbParameters){(const Value[]){__VA_ARGS__}, COUNT_OF(((const Value[]){__VA_ARGS__}))})
#define DB_NO_PARAMETERS ((DbParameters){0})

/* Runs one or more statements, and drops their rows. */
MUST_USE bool db_run(DbConnection *connection, const char *sql, Error *error);

/* Runs one statement. `changed` may be NULL; it gets the rows that DML touched. */
MUST_USE bool db_execute(DbConnection *connection, const char *sql, DbParameters parameters,
                         uint64_t *changed, Error *error);

/* Runs one statement and copies all of its rows into the arena: for small results. */
typedef VECTOR(Value *) DbRows;
MUST_USE bool db_query(DbConnection *connection, Arena *arena, const char *sql,
                       DbParameters parameters, DbRows *rows, Error *error);

/* Runs one statement and hands over each batch as it is produced; the batch is valid during the
 * call. The consumer must not use the connection, and stops the statement by failing. */
typedef bool (*DbConsumer)(void *context, duckdb_data_chunk batch, Error *error);
MUST_USE bool db_stream(DbConnection *connection, const char *sql, DbParameters parameters,
                        DbConsumer consume, void *context, Error *error);
