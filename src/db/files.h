/* The lake as DuckDB sees it: opaque tarn:// names that lead to storage/, and numbered scans. */
#pragma once

#include "db/bridge/block.h"
#include "db/bridge/scan.h"
#include "db/database.h"
#include "storage/storage.h"

/* Lets the database use such names and scan lake tables. Call it once, after db_open. */
MUST_USE bool db_install_bridge(DbDatabase *database, Error *error);

/* A name under which DuckDB writes to a file that the caller has made and will finish. With NULL,
 * the bytes are dropped. */
const char *db_output_name(DbConnection *connection, Arena *arena, StorageWriter *output);
/* The number by which COPY's option SINK names the sink, for as long as the arena lasts. */
uint64_t db_sink_number(DbConnection *connection, Arena *arena, DbSink *sink);
/* An open file, for the Parquet decoder. */
void *db_readable_file(Arena *arena, StorageFile *file);
/* The same, for bytes that `read` supplies. */
typedef bool (*DbReader)(void *context, uint64_t offset, void *bytes, size_t size, Error *error);
void *db_readable_view(Arena *arena, uint64_t size, DbReader read, void *context);

/* A FROM item that reads the scan, for as long as the arena lasts. */
const char *db_scan_sql(DbConnection *connection, Arena *arena, DbScan *scan);
/* With a type that the arena destroys. */
DbScanColumn db_scan_column(Arena *arena, const char *name, Type type);
/* One that the arena destroys; for NULL, a NULL pointer. */
duckdb_value db_arena_value(Arena *arena, Value value);
/* A copy of the vector's first row, of any type. */
duckdb_value db_arena_first_value(Arena *arena, duckdb_vector vector);
