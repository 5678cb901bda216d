/* DuckDB's Parquet encoder, one row group at a time. */
#pragma once

#include "db/bridge/block.h"

typedef struct DbParquetOption {
    const char *name; /* as in COPY */
    duckdb_value value;
} DbParquetOption;

typedef struct DbParquetShape {
    const char *const *names; /* the columns' types are those of the first block */
    const bool *required;
    size_t column_count;
    const DbParquetOption *options;
    size_t option_count;
    const char *nowhere; /* a file name whose bytes are dropped */
} DbParquetShape;

/* Any thread may use an encoder, which outlives its row groups and outputs. */
typedef struct DbParquetEncoder DbParquetEncoder;
typedef struct DbParquetPiece DbParquetPiece;
typedef struct DbParquetOutput DbParquetOutput;

DbParquetEncoder *db_parquet_encoder_create(duckdb_connection connection,
                                            const DbParquetShape *shape, Error *error);
void db_parquet_encoder_free(void *encoder);

/* Empties the block. */
DbParquetPiece *db_parquet_encode(DbParquetEncoder *encoder, DbBlock *block, Error *error);
void db_parquet_piece_free(void *group);

/* After some block has been encoded. */
DbParquetOutput *db_parquet_output_open(DbParquetEncoder *encoder, const char *name, Error *error);
MUST_USE bool db_parquet_output_append(DbParquetOutput *output, DbParquetPiece *group,
                                       Error *error);
MUST_USE bool db_parquet_output_close(DbParquetOutput *output, Error *error);
uint64_t db_parquet_output_size(const DbParquetOutput *output);
/* After closing; 0 if unknown. */
uint64_t db_parquet_output_column_size(const DbParquetOutput *output, const char *const *path,
                                       size_t depth);
void db_parquet_output_free(void *output);
