/* Bound INSERT, DELETE, UPDATE and MERGE statements on Iceberg tables. */
#pragma once

#include "catalog/resolve.h"
#include "plan/modify.h"

/* The columns of a LakeChange's rows. A DELETE has only the first two. */
enum {
    LAKE_CHANGE_FILE, /* these two: of the row that goes; NULL if none does */
    LAKE_CHANGE_POSITION,
    LAKE_CHANGE_WRITES, /* whether a row comes */
    LAKE_CHANGE_VALUES, /* its value for each of the table's columns, then maybe its _row_id */
};

typedef struct LakeChange {
    const Source *target; /* a SOURCE_LAKE */
    Query *rows;
    bool updates; /* some row may come in place of one that goes */
    bool keeps_row_ids;
} LakeChange;

/* The table that an Update or a Delete, or a With over one, changes. */
MUST_USE bool bind_change_target(Binder *binder, const Node *node, ObjectName *name, Error *error);
/* An Update, a Delete or a Merge, or a With over one, whose target is in an external catalog. */
MUST_USE bool bind_lake_change(Binder *binder, const Node *node, LakeChange *change, Error *error);

/* An Iceberg table's columns, with their write defaults. */
MUST_USE bool lake_columns_of(Arena *arena, const Table *table, LocalColumns *columns,
                              Error *error);
/* Every column of an Iceberg table, and in V3 its row lineage. The query's `from` is the table. */
Query *bind_lake_rows(Binder *binder, TableName name, Error *error);
/* Keeps such a query to the rows of these data files. */
void bind_only_files(Binder *binder, Query *rows, const TextList *paths);
