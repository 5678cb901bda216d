/* What a metastore holds, as plain structs in the caller's arena. Text that a metastore left out
 * is NULL; a NUL inside text, such as a delimiter, is the two bytes C0 80. `original` is the struct
 * as it was read, in Thrift's encoding: whatever Tarn does not model is written back from there, so
 * that an ALTER loses nothing. It is empty in a new one. */
#pragma once

#include "algebra/value.h"
#include "base/properties.h"

typedef struct MetaDatabase {
    const char *name;
    const char *comment;
    const char *location; /* NULL in a new one: under the warehouse */
    Properties parameters;
} MetaDatabase;

typedef struct MetaColumn {
    const char *name;
    const char *type; /* in Hive's spelling: see hive_type.h */
    const char *comment;
} MetaColumn;
typedef VECTOR(MetaColumn) MetaColumns;

typedef struct MetaStorage {
    MetaColumns columns;
    const char *location; /* NULL in a new one: the metastore picks it */
    const char *input_format;
    const char *output_format;
    const char *serde;
    Properties serde_parameters;
    int32_t bucket_count; /* 0 if not bucketed */
    TextList bucket_columns;
    bool sorted;         /* read only */
    bool skewed_folders; /* read only: STORED AS DIRECTORIES */
    Slice original;
} MetaStorage;

#define META_MANAGED_TABLE "MANAGED_TABLE"
#define META_EXTERNAL_TABLE "EXTERNAL_TABLE" /* needs the parameter EXTERNAL=TRUE as well */
#define META_VIEW "VIRTUAL_VIEW"

/* The parameter that marks an Iceberg table. */
#define META_METADATA_LOCATION "metadata_location"

typedef struct MetaTable {
    const char *database; /* these three are never NULL */
    const char *name;
    const char *kind; /* META_MANAGED_TABLE, ... */
    const char *owner;
    int32_t create_time; /* seconds since 1970 */
    MetaStorage storage;
    MetaColumns partition_keys;
    Properties parameters; /* also `comment`, and statistics: numRows, totalSize, numFiles */
    const char *view_text;
    Slice original;
} MetaTable;
typedef VECTOR(MetaTable) MetaTables;

/* The value that stands for NULL in a partition key. */
#define META_NULL_PARTITION "__HIVE_DEFAULT_PARTITION__"

typedef struct MetaPartition {
    TextList values; /* unescaped, one for each partition key */
    MetaStorage storage;
    Properties parameters;
    Slice original;
} MetaPartition;
typedef VECTOR(MetaPartition) MetaPartitions;

/* Counts and lengths are -1, and bounds NULL, where unknown. */
typedef struct MetaColumnStatistics {
    const char *column;
    const char *partition; /* its name; NULL for the whole table */
    int64_t null_count;
    int64_t distinct_count;
    Value least; /* VALUE_INTEGER, _DOUBLE, _DECIMAL or _DATE */
    Value greatest;
    double average_length;
    int64_t maximum_length;
    int64_t true_count; /* these two only of a boolean */
    int64_t false_count;
} MetaColumnStatistics;
typedef VECTOR(MetaColumnStatistics) MetaStatistics;

/* It has a class or a definition. */
typedef struct MetaFunction {
    const char *database;
    const char *name;
    const char *class_name; /* of a Java function */
    const char *definition; /* the CREATE FUNCTION statement of a SQL one */
    const char *owner;
    int32_t create_time;
} MetaFunction;

typedef VECTOR(int64_t) MetaIds;

/* Which writes to a transactional table are committed: those up to the watermark that are not in
 * `invalid`. Before Hive 3 these are transaction ids, and aborted ones count as open. */
typedef struct MetaWriteIds {
    int64_t high_watermark;
    int64_t least_open; /* INT64_MAX if none is open */
    MetaIds invalid;
    /* The transactions behind them, by which compactors name their folders. */
    int64_t transaction_watermark;
    MetaIds invalid_transactions; /* open or aborted */
} MetaWriteIds;
