/* DuckDB's Parquet decoder, one row group at a time. It gives values as they are stored: what they
 * mean is format/parquet/'s business. `file` is from db_readable_file. */
#pragma once

#include "db/bridge/vector.h"

typedef enum DbParquetTime {
    DB_PARQUET_PLAIN,
    DB_PARQUET_INT96,
    DB_PARQUET_TIME_OF_DAY, /* a BIGINT of microseconds */
    DB_PARQUET_NANOS,       /* the vector holds nanoseconds, whatever its type says */
} DbParquetTime;

typedef struct DbParquetColumn DbParquetColumn;
struct DbParquetColumn {
    const char *name;
    const char *type_name;
    duckdb_type type;
    int32_t field_id; /* of a struct's field; else 0 */
    bool is_uuid;     /* a BLOB */
    bool always_null;
    bool takes_no_filter; /* the decoder would apply it wrongly */
    bool has_lone_field;  /* a list of one-field records, decoded as a list of that field */
    uint8_t precision;
    uint8_t scale;
    DbParquetTime time;
    const DbParquetColumn *children; /* of a list, its element; of a map, its key and value */
    size_t child_count;
    size_t first_leaf; /* the file's leaves that it spans */
    size_t leaf_end;
};

/* Never changes, and belongs to no connection. What it returns lasts as long as it does. */
typedef struct DbParquetFooter DbParquetFooter;

DbParquetFooter *db_parquet_read_footer(duckdb_connection connection, void *file, Error *error);
void db_parquet_free_footer(void *footer);
size_t db_parquet_footer_bytes(const DbParquetFooter *footer);
/* A struct of the file's columns. INT96 is TIMESTAMP_TZ unless Impala, which has no zones, wrote
 * it. */
const DbParquetColumn *db_parquet_schema(const DbParquetFooter *footer);
/* NULL if absent. */
const char *db_parquet_property(const DbParquetFooter *footer, const char *key);
/* The name of a codec that the file uses and the decoder lacks, or NULL. */
const char *db_parquet_missing_codec(const DbParquetFooter *footer);
int64_t db_parquet_row_count(const DbParquetFooter *footer);
size_t db_parquet_group_count(const DbParquetFooter *footer);
int64_t db_parquet_group_rows(const DbParquetFooter *footer, size_t group);

/* The range is given only for types that are stored as integers of 16 to 64 bits. */
typedef struct DbParquetRange {
    bool known;
    bool no_nulls;
    int64_t least;
    int64_t greatest;
} DbParquetRange;
DbParquetRange db_parquet_range(const DbParquetFooter *footer, size_t group, size_t column);

/* Where one leaf's pages lie in one group. */
typedef struct DbParquetChunk {
    uint64_t offset;
    uint64_t size;
    /* The rest is for BYTE_STREAM_SPLIT of fixed-length values, which the decoder lacks. It looks
     * for such a chunk, uncompressed and PLAIN, in this range instead. */
    uint64_t recoded_offset;
    uint64_t recoded_size; /* more than it needs; 0 for any other chunk */
    int codec;             /* by Parquet's number */
    size_t width;
    bool is_repeated; /* it, or something above it */
    bool is_optional;
} DbParquetChunk;
#define DB_PARQUET_RECODED_START (UINT64_C(1) << 50)
const DbParquetChunk *db_parquet_chunk(const DbParquetFooter *footer, size_t group, size_t leaf);

typedef struct DbParquetRequest {
    void *file;
    const DbParquetFooter *footer;
    size_t group;
    const size_t *columns;
    size_t column_count;            /* at least one */
    const DbFilter *const *filters; /* for each column, or NULL: all are applied. */
    int64_t *positions; /* or NULL: gets the number in the file of each row of a batch */
} DbParquetRequest;

typedef struct DbParquetGroup DbParquetGroup;

/* A failure that the file caused is ERROR_UNREADABLE_FILE, and may mention a tarn:// name. */
DbParquetGroup *db_parquet_open_group(duckdb_connection connection, const DbParquetRequest *request,
                                      Error *error);
MUST_USE bool db_parquet_next(DbParquetGroup *group, const duckdb_vector *vectors, size_t *count,
                              Error *error);
void db_parquet_close_group(void *group);
