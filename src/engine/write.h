/* Writes a query's rows as Parquet files of a Hive table. */
#pragma once

#include "plan/bind.h"
#include "table/hive/commit.h"

/* Where one of the table's columns comes from. */
typedef struct WrittenColumn {
    bool from_query;
    size_t output;  /* the query's column, already of the right type */
    Value constant; /* otherwise */
} WrittenColumn;

typedef struct WriteRequest {
    const HiveTable *hive;
    Query *query;
    const WrittenColumn *columns; /* one for each of the table's */
    const char *folder;           /* exists, and is empty */
} WriteRequest;

/* Appends the files that hold rows, each of one partition. */
MUST_USE bool engine_write(Binder *binder, const WriteRequest *request, StagedFiles *files,
                           uint64_t *row_count, Error *error);
