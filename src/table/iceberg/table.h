/* An Iceberg table at one snapshot. */
#pragma once

#include "table/iceberg/plan.h"
#include "table/table.h"

#define ICEBERG_METADATA_LOCATION "metadata_location"
#define ICEBERG_RELOCATE "tarn.relocate"

typedef struct IcebergTable {
    Table base;
    const char *metadata_location;
    IcebergFiles files;              /* with the metadata */
    const IcebergSnapshot *snapshot; /* NULL if it has none */
    const IcebergSchema *schema;     /* its fields are the table's columns */
    FieldIds ids;
    struct IcebergDeletes *deletes; /* deletes.h */
} IcebergTable;

/* Whether a metastore's entry is an Iceberg table's. */
bool iceberg_is_table(const MetaTable *definition);
/* At the current snapshot. Reads only the metadata file. */
Table *iceberg_table_open(Arena *arena, const TableContext *context, const MetaTable *definition,
                          Error *error);
/* NULL for a table of another kind. */
const IcebergTable *iceberg_table_of(const Table *table);

/* VERSION AS OF a snapshot's id, a branch or a tag; or, with a VALUE_TIMESTAMP, TIMESTAMP AS OF.
 * Takes a table of any kind, and leaves it as it is. ERROR_UNKNOWN_SNAPSHOT. */
Table *iceberg_table_as_of(Arena *arena, const Table *table, Value when, Error *error);
