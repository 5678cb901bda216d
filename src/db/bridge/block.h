/* Blocks of a query's rows, which DuckDB's threads hand to a sink as they fill. */
#pragma once

#include "base/error.h"

#include <duckdb.h>

/* Rows in memory that DuckDB accounts for, and may spill. One thread at a time uses a block. */
typedef struct DbBlock DbBlock;

/* Hands over the rows in order, in flat batches that are valid during the call. */
typedef bool (*DbBlockVisitor)(void *context, duckdb_data_chunk batch, Error *error);
MUST_USE bool db_block_visit(DbBlock *block, DbBlockVisitor visit, void *context, Error *error);

/* An empty block with the first `width` columns of `model`. The caller frees it. */
DbBlock *db_block_create(const DbBlock *model, size_t width, Error *error);
/* Copies a range of a batch's rows. */
MUST_USE bool db_block_append(DbBlock *block, duckdb_data_chunk batch, size_t first, size_t count,
                              Error *error);
void db_block_free(void *block);

typedef struct DbSink {
    void *context;
    /* On several threads at once. Takes over the block, and returns something for `append`, or
     * NULL on failure. */
    void *(*prepare)(void *context, DbBlock *block, Error *error);
    /* One call at a time, and in the query's order if it has one. */
    bool (*append)(void *context, void *prepared, Error *error);
    /* After the last `append` of a query that succeeds. */
    bool (*finish)(void *context, Error *error);
    /* For everything that was prepared, appended or not. */
    void (*release)(void *prepared);
} DbSink;

/* Registers the COPY format tarn_sink, whose option SINK is the number of a DbSink. */
MUST_USE bool bridge_install_sink(duckdb_database database, Error *error);
